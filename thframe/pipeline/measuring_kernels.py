"""Compiled loops that measure each run of an object. `rows` count through all planes."""

import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.jit import at, kernel


@kernel()
def value_tallies(values: Floats, rows: Integers, starts: Integers, stops: Integers) -> Floats:
    """Return the count, sum, squares about the mean, least and greatest of the finite values."""
    tallies = np.full((5, len(rows)), np.nan)
    for run in range(len(rows)):
        line = values[rows[run], starts[run] : stops[run]]
        count, total, squares, least, greatest = 0, 0.0, 0.0, np.inf, -np.inf
        for value in line:
            if np.isfinite(value):
                count, total = count + 1, total + value
                least, greatest = min(least, value), max(greatest, value)
        mean = total / count
        for value in line:
            if np.isfinite(value):
                squares += (value - mean) ** 2
        tallies[0, run], tallies[1, run], tallies[2, run] = count, total, squares
        if count:
            tallies[3, run], tallies[4, run] = least, greatest
    return tallies


@kernel()
def outline_steps(planes: Integers, rows: Integers, starts: Integers, stops: Integers) -> Floats:
    """Return the outline's steps along Y, along X and diagonally, as scikit-image counts them.

    The planes have a margin of two pixels.
    """
    steps, labels, width = np.zeros((3, len(rows))), planes.ravel(), planes.shape[2]
    height = planes.shape[1] - 4

    def is_on_outline(pixel: int, own: int) -> bool:
        differs = (labels[at(pixel - 1)] != own) | (labels[at(pixel + 1)] != own)
        differs |= (labels[at(pixel - width)] != own) | (labels[at(pixel + width)] != own)
        return differs & (labels[at(pixel)] == own)

    for run in range(len(rows)):
        first = (rows[run] + rows[run] // height * 4 + 2) * width + 2
        own = labels[first + starts[run]]
        for pixel in range(first + starts[run], first + stops[run]):
            if not is_on_outline(pixel, own):
                continue
            along_y = along_x = corners = 0
            for side in (-1, 1):
                along_y += is_on_outline(pixel + side * width, own)
                along_x += is_on_outline(pixel + side, own)
                corners += is_on_outline(pixel + side * width - 1, own)
                corners += is_on_outline(pixel + side * width + 1, own)
            sides, diagonal = along_y + along_x, 0.0
            if (sides == 0 and corners == 2) or (sides == 1 and corners == 3):
                steps[2, run] += 1
            elif (sides == 1 and 1 <= corners <= 2) or (2 <= sides <= 3 and corners < 3):
                diagonal = 0.5 if sides == 1 else 0.0
                steps[0, run] += (1 - diagonal) * along_y / sides
                steps[1, run] += (1 - diagonal) * along_x / sides
                steps[2, run] += diagonal
    return steps


@kernel()
def edge_gradients(
    planes: Integers, values: Floats, rows: Integers, starts: Integers, stops: Integers
) -> Floats:
    """Return the sum of the gradient beside other labels, and over how many pixels it is known."""
    sums, (_, height, width) = np.zeros((2, len(rows))), planes.shape
    for run in range(len(rows)):
        z, y = rows[run] // height, rows[run] % height
        own, up, down = planes[z, y, starts[run]], max(y - 1, 0), min(y + 1, height - 1)
        for x in range(starts[run], stops[run]):
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            is_inner = planes[z, up, x] == own and planes[z, down, x] == own
            if is_inner and planes[z, y, left] == own and planes[z, y, right] == own:
                continue
            along_y = (np.float64(values[z, down, x]) - values[z, up, x]) / max(down - up, 1)
            along_x = (np.float64(values[z, y, right]) - values[z, y, left]) / max(right - left, 1)
            gradient = np.sqrt(along_y**2 + along_x**2)
            if np.isfinite(gradient):
                sums[0, run] += gradient
                sums[1, run] += 1
    return sums


@kernel()
def exits(
    planes: Integers,
    depth: int,
    moves: Integers,
    weights: Floats,
    rows: Integers,
    starts: Integers,
    stops: Integers,
) -> Floats:
    """Sum the weights of the moves that lead from a voxel out of its object."""
    sums = np.zeros(len(rows))
    for run in range(len(rows)):
        z, y = rows[run] // planes.shape[1], rows[run] % planes.shape[1]
        own = planes[z, y, starts[run]]
        for move in range(len(moves)):
            count = stops[run] - starts[run]
            up, down, along = moves[move]
            if 0 <= z % depth + up < depth and 0 <= y + down < planes.shape[1]:
                line = planes[z + up, y + down]
                for x in range(max(starts[run] + along, 0), min(stops[run] + along, len(line))):
                    count -= line[at(x)] == own
            sums[run] += count * weights[move]
    return sums
