"""The inner loop of `l2`, which spares a population an array of residuals."""

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.jit import REORDER, kernel


@kernel(fastmath=REORDER)
def squared_distances(curves: Floats, target: Floats) -> Floats:
    totals = np.empty(len(curves))
    for n in range(len(curves)):
        total = 0.0
        for g in range(len(target)):
            total += (curves[n, g] - target[g]) ** 2
        totals[n] = total
    return totals
