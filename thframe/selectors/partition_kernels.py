"""The faster recurrence, for costs that obey the quadrangle inequality.

There the best last cut never moves down when a level or a class is added, so each search is
confined between the cuts found for its neighbours.
"""

import zlib
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numba.extending import register_jitable

from thframe.core.arrays import Floats, Integers
from thframe.core.jit import kernel
from thframe.core.threads import map_slices

WORK_PER_LEVEL = 64  # in the pixels that `map_slices` counts


def fill_monge_tables(
    cost: Callable[[Any, Any], Any], prefix: tuple[Floats, Floats], best: Floats, last_cut: Integers
) -> None:
    """Fill every layer of the tables after the first: its middle, then each half."""
    sums, errors = prefix
    levels = best.shape[1]
    fill = partial(_compile(cost)[1], sums[0], errors[0], sums[1], best, last_cut)

    def fill_halves(layer: int, edges: tuple[int, int, int], halves: slice) -> None:
        for half in range(halves.start, halves.stop):
            fill(layer, edges[half], edges[half + 1], 1)

    for layer in range(1, len(best)):
        stride = 1 << (levels - layer - 1).bit_length() - 1  # the coarsest, which fills one end
        fill(layer, layer, levels, stride)
        edges = layer, layer + stride, levels
        map_slices(partial(fill_halves, layer, edges), 2, levels * WORK_PER_LEVEL)


def monge_halves(cost: Callable[[Any, Any], Any], terms: Floats) -> Floats:
    """Return what `ClassCosts.of_halves` does, without its temporary arrays."""
    totals = np.empty(terms.shape[1] - 1)
    _compile(cost)[0](terms, totals)
    return totals


@cache
def _compile(cost: Callable[[Any, Any], Any]) -> tuple[Callable[..., int], Callable[..., int]]:
    register_jitable(error_model="numpy")(cost)
    # Numba keys its cache on what a kernel closes over, and a function counts only by its name.
    formula = zlib.crc32(cost.__code__.co_code + repr(cost.__code__.co_consts).encode())

    @kernel()
    def halves(terms: Floats, totals: Floats) -> int:
        weight = moment = 0.0
        for level in range(len(totals)):
            weight, moment = weight + terms[0, level], moment + terms[1, level]
            totals[level] = cost(weight, moment)
        weight = moment = 0.0
        for level in range(len(totals), 0, -1):
            weight, moment = weight + terms[0, level], moment + terms[1, level]
            totals[level - 1] += cost(weight, moment)
        return formula

    @kernel()
    def fill(
        weights: Floats,
        errors: Floats,
        moments: Floats,
        best: Floats,
        last_cut: Integers,
        layer: int,
        first: int,
        stop: int,
        finest: int,
    ) -> int:
        """Fill the ends from `first` to `stop`, coarse to fine, down to the stride `finest`."""
        before, floor = best[layer - 1], last_cut[layer - 1]
        here, cuts = best[layer], last_cut[layer]
        stride = 1
        while first + 2 * stride < stop:
            stride *= 2
        while stride >= finest:
            for end in range(first + stride, stop, 2 * stride):
                following = min(end + stride, stop)
                high = min(cuts[following] if following < len(cuts) else end, end - 1)
                low = min(max(cuts[end - stride], floor[end], layer), high)
                least, cut = np.inf, low
                for start in range(np.uint64(low), np.uint64(high + 1)):
                    weight = (weights[end] - weights[start]) + (errors[end] - errors[start])
                    total = before[start] + cost(weight, moments[end] - moments[start])
                    if total < least:
                        least, cut = total, np.int64(start)
                here[end], cuts[end] = least, cut
            stride //= 2
        return formula

    return halves, fill
