"""SSIM in one pass over the rows."""

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.jit import REORDER, kernel


@kernel(fastmath=REORDER)
def mean_similarity(first: Floats, second: Floats, span: float, side: int) -> float:
    """Return the mean SSIM of all square windows that lie inside two planes."""
    height, width = first.shape
    across, area = width - side + 1, side * side
    c1, c2 = (0.01 * span) ** 2, (0.03 * span) ** 2
    columns, windows = np.zeros((4, width)), np.empty((4, across))
    total = 0.0
    for row in range(height):
        _add_row(columns, first[row], second[row], 1.0)
        if row < side - 1:
            continue
        windows[:] = 0
        for moment in range(4):
            for shift in range(side):
                sums, shifted = windows[moment], columns[moment, shift:]
                for i in range(across):
                    sums[i] += shifted[i]
        for i in range(across):
            x, y = windows[0, i] / area, windows[1, i] / area
            variances = (windows[2, i] - area * (x * x + y * y)) / (area - 1)
            covariance = (windows[3, i] - area * x * y) / (area - 1)
            total += (
                (2 * x * y + c1) * (2 * covariance + c2) / ((x * x + y * y + c1) * (variances + c2))
            )
        _add_row(columns, first[row - side + 1], second[row - side + 1], -1.0)
    return total / (across * (height - side + 1))


@kernel(fastmath=REORDER)
def _add_row(columns: Floats, first: Floats, second: Floats, sign: float) -> None:
    for i in range(len(first)):
        x, y = first[i], second[i]
        columns[0, i] += sign * x
        columns[1, i] += sign * y
        columns[2, i] += sign * (x * x + y * y)
        columns[3, i] += sign * x * y
