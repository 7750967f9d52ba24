"""Selectors that give each level a degree of membership in its class."""

from collections.abc import Callable

import attrs
import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.grid import dense
from thframe.core.selection import Selector, Task
from thframe.selectors.statistics import on_each_side

MOST_BINS = 4096  # every cut weighs every bin
CUTS_AT_ONCE = 64


@attrs.frozen(kw_only=True)
class Huang(Selector):
    """Least fuzziness, where nearness to the class mean is membership (Huang and Wang 1995)."""

    name = "huang"

    def select(self, task: Task) -> list[float]:
        bins = dense(task.histogram, MOST_BINS)
        levels = bins.counts.nonzero()[0]
        counts = bins.counts[levels]
        membership = 1 / (1 + np.arange(1, levels[-1] + 1) / levels[-1])
        entropy = -membership * np.log(membership) - (1 - membership) * np.log1p(-membership)
        fuzziness = np.concatenate([[0], entropy])
        low, high = np.floor(
            np.divide(on_each_side(counts * levels), on_each_side(counts)) + 0.5
        ).astype(np.intp)

        def lower_class(levels: Integers, counts: Floats, means: Integers) -> Floats:
            return _sum_below(
                counts, lambda cuts, n: fuzziness[np.abs(levels[:n] - means[cuts, None])]
            )

        total = lower_class(levels, counts, low)
        total += lower_class(levels[::-1], counts[::-1], high[::-1])[::-1]
        return [bins.cut_after(int(levels[total.argmin()]))]


@attrs.frozen(kw_only=True)
class Shanbhag(Selector):
    """The cut at which both classes carry equal fuzzy information (Shanbhag 1994)."""

    name = "shanbhag"

    def select(self, task: Task) -> list[float]:
        bins = dense(task.histogram, MOST_BINS).occupied()
        imbalance = _information(bins.counts) - _information(bins.counts[::-1])[::-1]
        return [bins.cut_after(int(np.abs(imbalance).argmin()))]


def _information(counts: Floats) -> Floats:
    """Return the lower class's mean of −log(membership), for each cut."""
    through = counts.cumsum()
    before = through - counts

    def surprise(cuts: slice, levels: int) -> Floats:
        return -np.log(np.maximum(1 - before[:levels] * (0.5 / through[cuts, None]), 0.5))

    return _sum_below(counts, surprise) / through[:-1]


def _sum_below(counts: Floats, weigh: Callable[[slice, int], Floats]) -> Floats:
    """Sum count × weight over the levels under each cut. `weigh` covers the first n levels."""
    sums = np.empty(len(counts) - 1)
    for first in range(0, len(sums), CUTS_AT_ONCE):
        cuts = slice(first, min(first + CUTS_AT_ONCE, len(sums)))
        weights = weigh(cuts, cuts.stop)
        weights[:, first:] = np.tril(weights[:, first:])
        sums[cuts] = np.einsum("cl,l->c", weights, counts[: cuts.stop])
    return sums
