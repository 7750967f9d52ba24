"""The mixture of generalized Gaussians."""

import math

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.compiling import kernels
from thframe.core.mixture import Model


@attrs.frozen(kw_only=True)
class GeneralizedGaussian(Model):
    """Components G·exp(−|(g − μ)/σ|^α), fitted to a histogram scaled to a peak of 1.

    From Munoz-Minjares et al. 2021, eq. 19. Over 256 bins, G is within 0–2, μ 0–255, σ 0.5–128 and
    α 0.3–8. σ is a scale, not a standard deviation.
    """

    name = "ggd"

    def bounds(self, bins: int) -> tuple[Floats, Floats]:
        return np.array([0, 0, 0.5, 0.3]), np.array([2, bins - 1, bins / 2, 8])

    def start(self, area: Floats, mean: Floats, deviation: Floats, tails: Floats) -> Floats:
        scale = deviation * math.sqrt(2)
        height = area / (scale * math.sqrt(math.pi))
        return np.stack([height, mean, scale, 2 ** (1 - tails)], axis=-1)

    def curves(self, parameters: Floats, bins: int) -> Floats:
        return kernels("models.ggd").curves(np.ascontiguousarray(parameters, float), bins)

    def derivatives(self, parameters: Floats, bins: int) -> tuple[Floats, Floats]:
        return kernels("models.ggd").derivatives(np.ascontiguousarray(parameters, float), bins)
