"""Mixtures to fit to a histogram."""

from thframe.models.gaussian import Gaussian
from thframe.models.ggd import GeneralizedGaussian

MODELS = (Gaussian, GeneralizedGaussian)
