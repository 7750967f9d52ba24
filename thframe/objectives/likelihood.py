"""Maximum likelihood, as a sum of squares."""

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.mixture import LeastSquaresObjective

FLOOR = 1e-300
CLOSE = 1e-4  # nearer than this fraction, the slope's formula cancels and its limit is used


@attrs.frozen(kw_only=True)
class Likelihood(LeastSquaresObjective):
    """Σ (h·ln(h/f) + f − h) / Σ h: the log-likelihood lost to a perfect fit, in nats a pixel.

    For densities it is the Kullback–Leibler divergence. For free heights, as in `ggd`, it is the
    Poisson likelihood (Baker and Cousins 1984). Descents square its deviance residuals.
    """

    name = "likelihood"
    is_likelihood = True

    def residuals(self, curves: Floats, target: Floats) -> Floats:
        return np.copysign(np.sqrt(2 * _divergences(curves, target)), curves - target)

    def slopes(self, curves: Floats, target: Floats) -> Floats:
        curves = np.maximum(curves, FLOOR)
        excess, slopes = 1 - target / curves, 1 / np.sqrt(curves)
        is_far = np.abs(excess) > CLOSE
        return np.divide(excess, self.residuals(curves, target), out=slopes, where=is_far)

    def total(self, squares: Floats, target: Floats) -> Floats:
        return squares / (2 * target.sum())

    def cost(self, curves: Floats, target: Floats) -> Floats:
        return _divergences(curves, target).sum(axis=1) / target.sum()


def _divergences(curves: Floats, target: Floats) -> Floats:
    ratios = np.maximum(target, FLOOR) / np.maximum(curves, FLOOR)
    return np.maximum(target * np.log(ratios) + (curves - target), 0)
