"""The exact Euclidean distance transform, by Felzenszwalb and Huttenlocher's lower envelopes."""

import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.jit import kernel


@kernel()
def along_runs(
    squares: Floats, step: float, rows: Integers, starts: Integers, stops: Integers
) -> None:
    """Write each pixel's squared distance from the ends of its run. The border is no end."""
    for run in range(len(rows)):
        before = starts[run] - 1.0 if starts[run] else -np.inf
        after = float(stops[run]) if stops[run] < squares.shape[1] else np.inf
        for x in range(starts[run], stops[run]):
            squares[rows[run], x] = (min(x - before, after - x) * step) ** 2


@kernel()
def across(squares: Floats, step: float) -> None:
    """Let squared distances reach along the middle one of three axes too."""
    length = squares.shape[1]
    apexes, heights, takeovers = np.empty(length), np.empty(length), np.empty(length)
    opened = np.empty(squares.shape[2], np.int64)
    for plane in squares:
        opened[:] = -1
        for stop in range(length + 1):  # row by row, so that the background is read in order
            for x in range(plane.shape[1]):
                if stop < length and plane[stop, x]:
                    if opened[x] < 0:
                        opened[x] = stop
                elif opened[x] >= 0:
                    line = plane[max(opened[x] - 1, 0) : stop + 1, x]
                    _lower(line, step**2, apexes, heights, takeovers)
                    opened[x] = -1


@kernel()
def _lower(line: Floats, weight: float, apexes: Floats, heights: Floats, takeovers: Floats) -> None:
    """Lower each value to the least of the parabolas that stand on the others."""
    count = 0
    for at in range(len(line)):
        if line[at] == np.inf:
            continue
        start = -np.inf
        while count:
            apex = apexes[count - 1]
            start = ((line[at] - heights[count - 1]) / weight / (at - apex) + at + apex) / 2
            if start > takeovers[count - 1]:
                break
            count -= 1
        apexes[count], heights[count], takeovers[count] = at, line[at], start
        count += 1
    lowest = 0
    for at in range(len(line) if count else 0):
        while lowest + 1 < count and takeovers[lowest + 1] < at:
            lowest += 1
        line[at] = heights[lowest] + weight * (at - apexes[lowest]) ** 2
