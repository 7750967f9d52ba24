"""Scores for experiments."""

from thframe.metrics.fidelity import Fsim, Psnr, Ssim
from thframe.metrics.method import Evaluations, FitError, Gap, ThresholdError, Time, TotalVariance
from thframe.metrics.overlap import Dice, FalseNegative, FalsePositive, Jaccard, Misclassification

METRICS = (
    *(Jaccard, Dice, FalseNegative, FalsePositive, Misclassification),
    *(Psnr, Ssim, Fsim),
    *(FitError, TotalVariance, ThresholdError, Gap, Evaluations, Time),
)
