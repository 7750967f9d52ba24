"""Dynamic programming over the cuts of a histogram."""

from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.compiling import kernels, worth_compiling
from thframe.core.criterion import ClassCosts

BLOCK_CELLS = 1 << 16
TIE = 1e-13


class Partition(NamedTuple):
    """A cut is the number of levels below it."""

    cuts: list[int]
    cost: float


def best_partitions(costs: ClassCosts, fewest: int, most: int) -> list[Partition]:
    """Return the cheapest partition for each number of classes from `fewest` to `most`."""
    if most == 2:
        totals = _halves(costs)
        cut = _first_least(totals)
        return [Partition([cut + 1], float(totals[cut]))]
    best, last_cut = _fill_tables(costs, most - 1)
    starts = np.arange(costs.levels)
    tails = costs.of_runs(starts, np.array([costs.levels]))
    partitions = []
    for classes in range(fewest, most + 1):
        totals = best[classes - 2] + tails
        cuts = [_first_least(totals)]
        for layer in range(classes - 2, 0, -1):
            cuts.insert(0, int(last_cut[layer, cuts[0]]))
        partitions.append(Partition(cuts, float(totals[cuts[-1]])))
    return partitions


def _halves(costs: ClassCosts) -> Floats:
    monge_cost = type(costs.criterion).monge_cost
    if monge_cost is None or not worth_compiling(costs.levels * 1e-8):
        return costs.of_halves()
    return kernels("selectors.partition").monge_halves(monge_cost, costs.terms)


def _first_least(totals: Floats) -> int:
    """Return the first of the least, so that rounding does not decide between equals."""
    least = float(totals[totals.argmin()])
    return int((totals <= least + TIE * abs(least)).argmax())


def _fill_tables(costs: ClassCosts, layers: int) -> tuple[Floats, Integers]:
    """Return the least cost of k + 1 classes on the first j levels at [k, j], and its last cut."""
    levels = np.arange(costs.levels)
    best = np.full((layers, costs.levels), np.inf)
    last_cut = np.zeros(best.shape, np.int32)
    best[0] = costs.of_runs(np.array([0]), levels)
    monge_cost = type(costs.criterion).monge_cost
    if monge_cost is not None and worth_compiling(costs.levels**2 * (4 + layers / 2) * 1e-9):
        kernels("selectors.partition").fill_monge_tables(monge_cost, costs.prefix(), best, last_cut)
        return best, last_cut
    rows = max(BLOCK_CELLS // costs.levels // 4, 4)
    for first in range(1, costs.levels, rows):
        ends = levels[first : first + rows]
        runs = costs.of_runs(levels[None, : ends[-1]], ends[:, None])
        for layer in range(1, layers):
            totals = runs + best[layer - 1, : ends[-1]]
            last_cut[layer, ends] = cuts = totals.argmin(axis=1)
            best[layer, ends] = totals[ends - first, cuts]
    return best, last_cut
