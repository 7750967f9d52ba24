"""Compiled loops for a watershed. Arrays are flat, with a margin of 0 all round."""

import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.jit import kernel


@kernel()
def climb(
    heights: Floats, moves: Integers, starts: Integers, stops: Integers, basins: Integers
) -> tuple[Floats, Floats]:
    """Number each pixel by the peak that it climbs to. Return each basin's height and size."""
    peaks, sizes, path = [0.0], [0.0], [0]
    for run in range(len(starts)):
        for first in range(starts[run], stops[run]):
            at = first
            path.clear()
            while not basins[at]:
                path.append(at)
                best, highest = at, heights[at]
                for move in moves:  # the first of equals wins, so a plateau is not all peaks
                    height = heights[at + move]
                    if height > highest or (height == highest and at + move < best):
                        best, highest = at + move, height
                if best == at:
                    basins[at] = len(peaks)
                    peaks.append(highest)
                    sizes.append(0.0)
                at = best
            for passed in path:
                basins[passed] = basins[at]
            sizes[basins[at]] += len(path)
    return np.array(peaks), np.array(sizes)


@kernel()
def passes(
    heights: Floats,
    moves: Integers,
    starts: Integers,
    stops: Integers,
    basins: Integers,
    count: int,
) -> tuple[Integers, Integers, Floats]:
    """Return pairs of basins that touch, and how high they do. A pair may come more than once."""
    ones, others, levels, latest = [0], [0], [0.0], np.zeros(count, np.int64)
    for run in range(len(starts)):
        for at in range(starts[run], stops[run]):
            own = int(basins[at])
            for move in moves:
                other = int(basins[at + move])
                if other != own and other:
                    level = float(min(heights[at], heights[at + move]))
                    if others[latest[own]] == other:
                        levels[latest[own]] = max(levels[latest[own]], level)
                    else:
                        latest[own] = len(ones)
                        ones.append(own)
                        others.append(other)
                        levels.append(level)
    return np.array(ones), np.array(others), np.array(levels)


@kernel()
def _root(parents: Integers, basin: int) -> int:
    while parents[basin] != basin:
        parents[basin] = parents[parents[basin]]
        basin = parents[basin]
    return basin


@kernel()
def merge(
    peaks: Floats,
    sizes: Floats,
    ones: Integers,
    others: Integers,
    levels: Floats,
    least_depth: float,
    necks: tuple[float, float],
    power: float,
) -> Integers:
    """Join basins, pass by pass, unless a neck parts them. Return each one's group.

    `sizes` are fractions of the typical one. Of the two `necks`, the first holds for a speck and
    the second from that size on.
    """
    parents = np.arange(len(peaks))
    for n in range(len(levels)):
        one, other = _root(parents, ones[n]), _root(parents, others[n])
        if one == other:
            continue
        peak, size = min(peaks[one], peaks[other]), min(sizes[one], sizes[other])
        neck = max(necks[0], necks[1] * min(size, 1) ** power)
        if levels[n] >= min(neck * peak, peak - least_depth):
            parents[other], peaks[one] = one, max(peaks[one], peaks[other])
            sizes[one] += sizes[other]
    for basin in range(len(parents)):
        parents[basin] = _root(parents, basin)
    return parents
