"""The two papers' objectives."""

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.compiling import kernels
from thframe.core.mixture import LeastSquaresObjective


@attrs.frozen(kw_only=True)
class L2(LeastSquaresObjective):
    """Squared error relative to the histogram's own size, ‖h − f‖² / ‖h‖².

    Munoz-Minjares et al. 2021, eq. 17, but for the constant divisor. Tall peaks dominate it.
    """

    name = "l2"

    def residuals(self, curves: Floats, target: Floats) -> Floats:
        return curves - target

    def slopes(self, curves: Floats, target: Floats) -> None:
        return None

    def total(self, squares: Floats, target: Floats) -> Floats:
        return squares / np.square(target).sum()

    def cost(self, curves: Floats, target: Floats) -> Floats:
        return self.total(kernels("objectives.distance").squared_distances(curves, target), target)


@attrs.frozen(kw_only=True)
class Hellinger(LeastSquaresObjective):
    """‖√h − √f‖ for a histogram that sums to 1 (Cai, Liu and Wang, eq. 3). It heeds low peaks."""

    name = "hellinger"

    def residuals(self, curves: Floats, target: Floats) -> Floats:
        return np.sqrt(curves) - np.sqrt(target)

    def slopes(self, curves: Floats, target: Floats) -> Floats:
        return 0.5 / np.sqrt(np.maximum(curves, 1e-30))

    def total(self, squares: Floats, target: Floats) -> Floats:
        return np.sqrt(squares / target.sum())
