"""A criterion scores each class from sums over its levels; a partition costs their total."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np

from thframe.core.arrays import Array, Floats, Integers
from thframe.core.component import Component
from thframe.core.errors import PluginError
from thframe.core.grid import discrete
from thframe.core.histogram import Histogram

LIGHTEST_FRACTION = 1e-22  # of their total, of which compensated running sums keep ten digits
#: A search looks its classes up in a table, once it has asked for so many batches of so few levels.
BATCHES_BEFORE_TABLE, MOST_TABULATED = 100, 256

Ranges = tuple[Integers, Integers]  # the lowest and the highest, both included


@attrs.frozen(kw_only=True)
class Criterion(Component):
    """A cost per class, to be summed over classes and minimised."""

    kind: ClassVar[str] = "criterion"

    #: Whether the formula reads bin heights, so that continuous data must be binned first.
    needs_bins: ClassVar[bool] = True

    #: The cost as a plain function of two sums that Numba can compile. Give it only if the cost is
    #: proven to obey the quadrangle inequality; `exact` then takes L log L steps instead of L².
    monge_cost: ClassVar[Callable[[Any, Any], Any] | None] = None

    #: Whether a higher `fitness` is better.
    is_maximised: ClassVar[bool] = False

    def terms(self, position: Floats, counts: Floats) -> tuple[Floats, ...]:
        """Return what to sum over a class. `position` runs from 0 to 1 over the occupied levels."""
        raise NotImplementedError

    def cost(self, *sums: Floats) -> Floats:
        """Return the cost of classes from their sums, element by element; infinity forbids one."""
        raise NotImplementedError

    def least_cost(self, inner: Floats, outer: Floats, spare: Integers) -> Floats:
        """Return a lower bound on the cost of any class between two nested runs of levels.

        `inner` and `outer` stack their sums, and `spare` is how many more levels the outer has.
        An empty inner run has sums of 0. With this, `exact` skips most cuts of a deep histogram.
        """
        return np.full(spare.shape, -np.inf)

    @property
    def has_bound(self) -> bool:
        return type(self).least_cost is not Criterion.least_cost

    def fitness(self, cost: Any, histogram: Histogram) -> Any:
        """Return the criterion as its paper defines it, from the total cost of partitions.

        The order of partitions must stay, or be reversed if it `is_maximised`.
        """
        return -cost if self.is_maximised else cost


class ClassCosts:
    """A criterion's cost for any run of levels of one histogram, in constant time."""

    def __init__(self, criterion: Criterion, histogram: Histogram) -> None:
        self.criterion = criterion
        self.histogram = discrete(histogram) if criterion.needs_bins else histogram
        position = self.histogram.values - self.histogram.values[0]
        self.levels = len(position)
        terms = criterion.terms(position / position[-1], self.histogram.counts.astype(float))
        try:
            self.terms = np.array(terms, float).reshape(len(terms), self.levels)
        except ValueError as error:
            raise PluginError(
                f"{criterion.title} must give terms shaped like its counts"
            ) from error
        self._prefix: tuple[Floats, Floats] | None = None
        self._batches = 0

    def prefix(self) -> tuple[Floats, Floats]:
        """Return running sums and their rounding errors, which keep a light class exact."""
        if self._prefix is None:
            sums, errors = np.zeros((2, len(self.terms), self.levels + 1))
            np.cumsum(self.terms, axis=1, out=sums[:, 1:])
            np.cumsum(self.terms - np.diff(sums, axis=1), axis=1, out=errors[:, 1:])
            self._prefix = sums, errors
        return self._prefix

    def of_halves(self) -> Floats:
        """Return the cost of two classes, for a cut after each level but the last."""
        below = self.terms[:, :-1].cumsum(axis=1)
        above = self.terms[:, :0:-1].cumsum(axis=1)
        return self._cost(below) + self._cost(above)[::-1]

    def of_runs(self, starts: Integers, ends: Integers) -> Floats:
        """Return the cost of the levels `starts` ≤ level < `ends`; infinity if there are none."""
        runs, empty = self._sums_of_runs(starts, ends), ends <= starts
        np.copyto(runs, self.prefix()[0][:, -1].reshape(-1, *[1] * empty.ndim), where=empty)
        costs = self._cost(runs)
        costs[empty] = np.inf
        return costs

    def least_of_runs(self, starts: Ranges, ends: Ranges) -> Floats:
        """Return a lower bound on `of_runs`, for starts and ends that are only known to ranges."""
        shortest, longest = np.maximum(ends[0] - starts[1], 0), ends[1] - starts[0]
        inner = self._sums_of_runs(starts[1], ends[0]) * (shortest > 0)
        outer = self._sums_of_runs(starts[0], ends[1])
        with np.errstate(divide="ignore", invalid="ignore"):
            least = self.criterion.least_cost(inner, outer, longest - shortest)
        return np.where(longest > 0, least, np.inf)

    def _sums_of_runs(self, starts: Integers, ends: Integers) -> Floats:
        """Return the sums of the terms over those levels. They mean nothing if there are none."""
        if (table := self._outward_sums) is None:
            sums, errors = self.prefix()
            runs = sums.take(ends, axis=1) - sums.take(starts, axis=1)
            runs += errors.take(ends, axis=1) - errors.take(starts, axis=1)
            return runs
        first, last = np.minimum(starts, self.levels - 1), np.maximum(ends - 1, 0)
        depth = np.frexp(first ^ last)[1]  # the highest bit in which they differ
        return table[:, depth, first] + table[:, depth, last]

    def of_partitions(self, cuts: Integers) -> Floats:
        """Return the cost of each row of ascending cuts, a cut being the number of levels below."""
        edges = np.empty((len(cuts), cuts.shape[1] + 2), np.intp)
        edges[:, 0], edges[:, 1:-1], edges[:, -1] = 0, cuts, self.levels
        self._batches += 1
        if self._batches > BATCHES_BEFORE_TABLE and self.levels <= MOST_TABULATED:
            return self._table[edges[:, :-1], edges[:, 1:]].sum(axis=1)
        return self.of_runs(edges[:, :-1], edges[:, 1:]).sum(axis=1)

    def reported(self, cost: Any) -> Any:
        """Return total costs in the units of the fitness. Lower stays better."""
        fitness = self.criterion.fitness(cost, self.histogram)
        return -fitness if self.criterion.is_maximised else fitness

    def details(self, reported: float) -> dict[str, float]:
        """Return what a selector says of the partition that it found."""
        cost = float(reported)
        return {"cost": cost, "fitness": -cost if self.criterion.is_maximised else cost}

    def thresholds(self, cuts: Array | list[int]) -> list[float]:
        return [self.histogram.cut_after(cut - 1) for cut in cuts]

    @cached_property
    def _table(self) -> Floats:
        edges = np.arange(self.levels + 1)
        return self.of_runs(edges[:, None], edges[None])

    @cached_property
    def _outward_sums(self) -> Floats | None:
        """Sums outward from the middle of blocks of 2^depth levels, if running sums would cancel.

        Any run is then two entries added, so the tiny terms behind a tall peak are kept.
        """
        least = self.terms.min(axis=1)
        if not ((least > 0) & (least < LIGHTEST_FRACTION * self.terms.sum(axis=1))).any():
            return None
        depths = (self.levels - 1).bit_length()
        padded = np.pad(self.terms, [(0, 0), (0, 2**depths - self.levels)])
        table = [padded / 2]
        for depth in range(depths):
            halves = padded.reshape(len(padded), -1, 2, 2**depth)
            left, right = halves[:, :, 0, ::-1].cumsum(axis=2), halves[:, :, 1].cumsum(axis=2)
            table.append(np.stack([left[..., ::-1], right], axis=2).reshape(padded.shape))
        return np.stack(table, axis=1)

    def _cost(self, sums: Floats) -> Floats:
        costs = self.criterion.cost(*sums)
        if np.shape(costs) != sums.shape[1:] or np.isnan(costs.min()):
            fault = "returned NaN or the wrong shape; to forbid a class, give it infinity"
            raise PluginError(f"{self.criterion.title} {fault}")
        return costs
