"""Compiled loops for a watershed. Arrays are flat, with a margin of 0 all round."""

from typing import TYPE_CHECKING

import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.jit import at, kernel

if TYPE_CHECKING:
    from thframe.objects.watershed import Rule


@kernel()
def smooth(
    heights: Floats, move: int, weight: float, starts: Integers, stops: Integers, spare: Floats
) -> None:
    """Give the neighbours along one axis that weight. The background stays 0."""
    side, middle, done = np.float32(weight), np.float32(1 - 2 * weight), 0
    for run in range(len(starts)):
        start, length = starts[run], stops[run] - starts[run]
        for n in range(length):
            around = heights[at(start + n - move)] + heights[at(start + n + move)]
            spare[at(done + n)] = middle * heights[at(start + n)] + side * around
        done += length
    done = 0
    for run in range(len(starts)):
        for pixel in range(starts[run], stops[run]):
            heights[at(pixel)] = spare[at(done)]
            done += 1


@kernel()
def climb(
    heights: Floats, moves: Integers, starts: Integers, stops: Integers, basins: Integers
) -> tuple[Floats, Floats]:
    """Number each pixel by the peak that it climbs to. Return each basin's height and size.

    Of equal heights the first in `moves` wins, so that a plateau is not all peaks.
    """
    peaks = [0.0]
    for run in range(len(starts)):
        for pixel in range(starts[run], stops[run]):
            best, highest = 0, np.float32(-1)
            for n in range(len(moves)):
                height = heights[at(pixel + moves[n])]
                best, highest = n if height > highest else best, max(height, highest)
            basins[at(pixel)] = -best if moves[best] else len(peaks)
            if not moves[best]:
                peaks.append(float(highest))
    sizes = np.zeros(len(peaks))
    for run in range(len(starts)):
        for pixel in range(starts[run], stops[run]):
            top = pixel
            while basins[at(top)] <= 0:  # which is a move, and not yet a basin
                top += moves[at(-basins[at(top)])]
            own, step = basins[at(top)], pixel
            while step != top:
                move = moves[at(-basins[at(step)])]
                basins[at(step)] = own
                step += move
            sizes[at(own)] += 1
    return np.array(peaks), sizes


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
        for move in moves:
            for pixel in range(starts[run], stops[run]):
                own, other = int(basins[at(pixel)]), int(basins[at(pixel + move)])
                if other == own or not other:
                    continue
                level = float(min(heights[pixel], heights[pixel + move]))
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
    peaks: Floats, sizes: Floats, ones: Integers, others: Integers, levels: Floats, rule: "Rule"
) -> Integers:
    """Join basins, pass by pass, unless a neck parts them. Return each one's group.

    A size is the square, or in a volume the cube, of the radius of a round basin as large.
    """
    parents, root = np.arange(len(peaks)), 1 / rule.dimensions
    for n in range(len(levels)):
        one, other = _root(parents, ones[n]), _root(parents, others[n])
        if one == other:
            continue
        radii = sizes[one] ** root, sizes[other] ** root
        if_small = max(min(min(radii) / rule.typical_radius, 1) ** rule.power, rule.for_specks)
        if_long = min(rule.longest * max(peaks[one] / radii[0], peaks[other] / radii[1]), 1)
        peak = min(peaks[one], peaks[other])
        if levels[n] >= min(rule.neck * if_small * if_long * peak, peak - rule.least_depth):
            parents[other], peaks[one] = one, max(peaks[one], peaks[other])
            sizes[one] += sizes[other]
    for basin in range(len(parents)):
        parents[basin] = _root(parents, basin)
    return parents
