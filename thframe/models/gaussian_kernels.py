"""The Jacobian of a Gaussian mixture, compiled. With many components it is most of a descent."""

import math

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.jit import REORDER, kernel


@kernel()
def _density(mean: float, sigma: float, floor: float, out: Floats) -> None:
    """Go outward from the peak. The ratio of neighbours is itself geometric, which spares `exp`."""
    peak, precision = min(max(round(mean), 0), len(out) - 1), 1 / sigma**2
    top = math.exp(-((peak - mean) ** 2) * precision / 2) / (sigma * math.sqrt(2 * math.pi))
    shrink = math.exp(-precision)
    out[:] = floor
    for step, stop in ((1, len(out)), (-1, -1)):
        value, ratio = top, math.exp(-(step * (peak - mean) + 0.5) * precision)
        for g in range(peak, stop, step):
            if value < floor:
                break
            out[g] = value
            value *= ratio
            ratio *= shrink


@kernel(fastmath=REORDER)
def derivatives(parameters: Floats, bins: int, floor: float) -> tuple[Floats, Floats]:
    count, components = parameters.shape[:2]
    mixtures, jacobians = np.zeros((count, bins)), np.empty((count, 3 * components, bins))
    for n in range(count):
        mixture, per_total = mixtures[n], 1 / parameters[n, :, 0].sum()
        for k in range(components):
            weight, mean, sigma = parameters[n, k]
            weight, precision = weight * per_total, 1 / sigma
            density, by_mean, by_sigma = (
                jacobians[n, 3 * k],
                jacobians[n, 3 * k + 1],
                jacobians[n, 3 * k + 2],
            )
            _density(mean, sigma, floor, density)
            for g in range(bins):
                z, part = (g - mean) * precision, weight * density[g]
                mixture[g] += part
                by_mean[g] = part * precision * z
                by_sigma[g] = part * precision * (z * z - 1)
        for k in range(components):
            by_weight = jacobians[n, 3 * k]
            for g in range(bins):
                by_weight[g] = (by_weight[g] - mixture[g]) * per_total
    return mixtures, jacobians
