"""Mixtures to fit to a histogram."""

from thframe.models.gaussian import Gaussian
from thframe.models.ggd import GeneralizedGaussian
from thframe.models.mixed import Mixed
from thframe.models.positive import Gamma, Lognormal
from thframe.models.skew_normal import SkewNormal
from thframe.models.student import StudentT

MODELS = (Gamma, Gaussian, GeneralizedGaussian, Lognormal, Mixed, SkewNormal, StudentT)
