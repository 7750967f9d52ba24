"""The faster recurrence, for costs that obey the quadrangle inequality.

There the best last cut never moves down when a level or a class is added, so each search is
confined between the cuts found for its neighbours.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba.extending import register_jitable

from thframe.core.arrays import Floats, Integers
from thframe.core.jit import kernel


def fill_monge_tables(
    cost: Callable[[Any, Any], Any], prefix: tuple[Floats, Floats], best: Floats, last_cut: Integers
) -> None:
    """Fill every layer of the tables after the first."""
    fill_layer = _compile(cost)
    sums, errors = prefix
    for layer in range(1, len(best)):
        fill_layer(sums[0], errors[0], sums[1], layer, best, last_cut)


@cache
def _compile(cost: Callable[[Any, Any], Any]) -> Callable[..., None]:
    register_jitable(error_model="numpy")(cost)
    # Numba keys its cache on what a kernel closes over, and a function counts only by its name.
    formula = hashlib.sha256(
        cost.__code__.co_code + repr(cost.__code__.co_consts).encode()
    ).digest()[0:7]
    version = int.from_bytes(formula)

    @kernel()
    def fill_layer(
        weights: Floats,
        errors: Floats,
        moments: Floats,
        layer: int,
        best: Floats,
        last_cut: Integers,
    ) -> int:
        before, here, floor, cuts = (
            best[layer - 1],
            best[layer],
            last_cut[layer - 1],
            last_cut[layer],
        )
        levels = len(here)
        stride = 1
        while 2 * stride + layer < levels:
            stride *= 2
        while stride:
            for end in range(layer + stride, levels, 2 * stride):
                low = max(cuts[end - stride], floor[end], layer)
                high = min(cuts[end + stride] if end + stride < levels else levels, end - 1)
                least, cut = np.inf, min(low, high)
                for start in range(np.uint64(min(low, high)), np.uint64(high + 1)):
                    weight = (weights[end] - weights[start]) + (errors[end] - errors[start])
                    total = before[start] + cost(weight, moments[end] - moments[start])
                    if total < least:
                        least, cut = total, np.int64(start)
                here[end], cuts[end] = least, cut
            stride //= 2
        return version

    return fill_layer  # type: ignore[return-value]
