"""Scores for experiments."""

from thframe.metrics.fidelity import Fsim, Psnr, Ssim
from thframe.metrics.method import Evaluations, FitError, ThresholdError, Time, TotalVariance
from thframe.metrics.objects import CountError, ObjectF1
from thframe.metrics.optimality import Fitness, Gap, Success
from thframe.metrics.overlap import Dice, FalseNegative, FalsePositive, Jaccard, Misclassification

METRICS = (
    *(Jaccard, Dice, FalseNegative, FalsePositive, Misclassification),
    *(ObjectF1, CountError),
    *(Psnr, Ssim, Fsim),
    *(FitError, TotalVariance, ThresholdError, Evaluations, Time),
    *(Fitness, Gap, Success),
)
