"""Compiled statistics of a sliding window. They sum whole numbers, so nothing drifts or cancels."""

from typing import Any

import numpy as np

from thframe.core.arrays import Array, Floats, Integers
from thframe.core.jit import kernel


@kernel()
def _slide(columns: Integers, entering: Array, leaving: Array) -> None:
    whole = columns.dtype.type
    for x in range(len(columns)):
        columns[x] += whole(entering[x]) - whole(leaving[x])


@kernel()
def _slide_squares(columns: Integers, entering: Array, leaving: Array) -> None:
    whole = columns.dtype.type
    for x in range(len(columns)):
        new, old = whole(entering[x]), whole(leaving[x])
        columns[x] += whole(new - old) * whole(new + old)


@kernel()
def _accumulate(running: Integers, columns: Integers, radius: int) -> None:
    """Make the sum over the window of column x `running[x + 2 * radius + 1] - running[x]`.

    That holds even if the running sum wraps round. The border cuts a window short.
    """
    total, inside = 0, running[radius + 1 :]
    for x in range(len(columns)):
        total += columns[x]
        inside[x] = total
    inside[len(columns) :] = total


@kernel()
def _windows(out: Floats, before: Integers, after: Integers) -> None:
    for x in range(len(out)):
        out[x] = before.dtype.type(after[x] - before[x])


@kernel()
def _means(out: Floats, before: Integers, after: Integers, weights: Floats, origin: float) -> None:
    for x in range(len(out)):
        out[x] = origin + before.dtype.type(after[x] - before[x]) * weights[x]


@kernel()
def _small_means(out: Floats, before: Integers, after: Integers, numbers: Floats) -> None:
    for x in range(len(out)):
        out[x] = out.dtype.type(before.dtype.type(after[x] - before[x])) / numbers[x]


@kernel()
def _deviations(out: Floats, running: Any, numbers: Floats, weights: Floats) -> None:
    before, after, squares_before, squares_after = running
    whole = before.dtype.type
    for x in range(len(out)):
        total = np.float64(whole(after[x] - before[x]))
        squares = np.float64(whole(squares_after[x] - squares_before[x]))
        # In a flat window both products are one number, so they round alike.
        out[x] = max(numbers[x] * squares - total * total, 0.0)
    for x in range(len(out)):  # apart, as a vector holds twice as many of these
        out[x] = np.sqrt(out[x]) * weights[x]


@kernel()
def mean_and_deviation(
    means: Floats,
    deviations: Floats,
    columns: Integers,
    codes: Array,
    squares: Array | None,
    counts: Array | None,
    depth: int,
    corner: tuple[int, int],
    radii: tuple[int, int],
    scale: tuple[float, float, float],
    is_small: bool,
) -> None:
    """Fill in the mean, and unless it is empty the standard deviation, from a corner of a plane.

    Each element of `codes` is the sum of `depth` pixels, or of `counts` if that is given, and of
    `squares` the sum of their squares. A code stands for `origin + step * code`. A window with
    fewer than `fewest` pixels has NaN. `columns` is three rows of zeros, of a type for the sums.
    `is_small` says that codes are the values, and that single precision holds their sums.
    """
    (rows, width), (top, left), (high, wide) = codes.shape, corner, radii
    origin, step, fewest = scale
    running = np.zeros((3, width + 2 * wide + 1), columns.dtype)
    ends = [(running[n, left:], running[n, left + 2 * wide + 1 :]) for n in range(3)]
    numbers, weights, rows_before = np.empty(means.shape[1]), np.empty(means.shape[1]), 0
    narrow = np.empty((2, means.shape[1]), means.dtype)  # the weights and the numbers
    first, no_codes = max(top - high, 0), np.zeros_like(codes[0])
    for centre in range(first - high, top + len(means)):
        new, old = centre + high, centre - high - 1
        enters, leaves = new < rows, old >= first
        entering, leaving = codes[new] if enters else no_codes, codes[old] if leaves else no_codes
        _slide(columns[0], entering, leaving)
        if squares is not None:
            _slide(columns[1], _row(squares, new, enters), _row(squares, old, leaves))
        elif len(deviations):
            _slide_squares(columns[1], entering, leaving)
        if counts is not None:
            _slide(columns[2], _row(counts, new, enters), _row(counts, old, leaves))
        if centre < top:
            continue
        rows_now = min(new + 1, rows) - max(old + 1, 0)
        if counts is not None or rows_now != rows_before:
            if counts is None:
                columns[2], rows_before = depth * rows_now, rows_now
            _accumulate(running[2], columns[2], wide)
            _windows(numbers, *ends[2])
            for x in range(len(weights)):
                weights[x] = step / numbers[x] if numbers[x] >= fewest else np.nan
                narrow[0, x], narrow[1, x] = weights[x], step / weights[x]
        _accumulate(running[0], columns[0], wide)
        if is_small:
            _small_means(means[centre - top], ends[0][0], ends[0][1], narrow[1])
        else:
            _means(means[centre - top], ends[0][0], ends[0][1], weights, origin)
        if len(deviations):
            _accumulate(running[1], columns[1], wide)
            _deviations(deviations[centre - top], ends[0] + ends[1], numbers, narrow[0])


@kernel()
def _row(plane: Array, row: int, exists: bool) -> Array:
    return plane[row] if exists else np.zeros_like(plane[0])


@kernel()
def _count_column(counts: Any, column: Array, sign: int, at: int) -> tuple[int, int]:
    """Add or remove a column of the window. Return how many pixels it has, and has under `at`."""
    fine, coarse, shift = counts
    pixels = under = 0
    for y in range(len(column)):
        rank = column[y]
        if rank >= 0:
            fine[np.uint64(rank)] += sign
            coarse[np.uint64(rank >> shift)] += sign
            pixels += 1
            under += rank < at
    return sign * pixels, sign * under


@kernel()
def median(
    out: Integers, ranks: Array, levels: int, corner: tuple[int, ...], radii: tuple[int, ...]
) -> None:
    """Fill in the upper median of ranks, which are -1 where left out (Huang, Yang and Tang 1979).

    They come as (Z, X, Y), so that a column is contiguous. Blocks of ranks are counted too, so that
    the median can leap.
    """
    width = ranks.shape[1]
    shift = int(np.log2(levels) / 2)
    block = 1 << shift
    fine, coarse = np.zeros(levels + block, np.int32), np.zeros(levels // block + 1, np.int32)
    counts, at, reach = (fine, coarse, shift), 0, radii[2]
    for z, y in np.ndindex(out.shape[0], out.shape[1]):
        plane, row = corner[0] + z, corner[1] + y
        near = ranks[max(plane - radii[0], 0) : plane + radii[0] + 1]
        top, bottom = max(row - radii[1], 0), row + radii[1] + 1
        pixels = under = 0
        first, last = max(corner[2] - reach, 0), min(corner[2] + out.shape[2] + reach, width)
        for centre in range(first - reach, last + reach + 1):  # it ends empty, for the next row
            for x, sign in ((centre + reach, 1), (centre - reach - 1, -1)):
                for k in range(len(near) if first <= x < last else 0):
                    added, added_under = _count_column(counts, near[k, x, top:bottom], sign, at)
                    pixels, under = pixels + added, under + added_under
            if not 0 <= centre - corner[2] < out.shape[2]:
                continue
            half = pixels // 2
            while pixels and under > half:
                leaps = at % block == 0 and under - coarse[(at >> shift) - 1] > half
                under -= coarse[(at >> shift) - 1] if leaps else fine[at - 1]
                at -= block if leaps else 1
            while pixels and under + fine[at] <= half:
                leaps = at % block == 0 and under + coarse[at >> shift] <= half
                under += coarse[at >> shift] if leaps else fine[at]
                at += block if leaps else 1
            out[z, y, centre - corner[2]] = at
