"""Criteria on a 2D histogram, whose classes are blocks along its diagonal."""

from typing import Any

import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.criterion import Criterion
from thframe.core.histogram import Histogram
from thframe.criteria.clustering import Otsu, variance_cost


class BlockCosts:
    """The cost of any partition of `counts`, whose rows and columns both stand for `bins`."""

    def __init__(self, criterion: Criterion, bins: Histogram, counts: Floats) -> None:
        self.criterion, self.bins = criterion, bins
        if isinstance(criterion, Otsu):
            fractions, values = counts / counts.sum(), bins.values - bins.values[0]
            rows, columns = (values - values @ fractions.sum(axis=other) for other in (1, 0))
            terms = np.array([counts, fractions, fractions * rows[:, None], fractions * columns])
        else:  # an entropy reads the counts alone, wherever they are
            occupied = counts[counts > 0]
            own = criterion.terms(np.zeros(len(occupied)), occupied)
            terms = np.zeros((1 + len(own), *counts.shape))
            terms[:, counts > 0] = [occupied, *own]
        # From both corners, so that a light class at either end is no difference of heavy sums.
        self.below = _from_corner(terms)
        self.above = _from_corner(terms[:, ::-1, ::-1])[:, ::-1, ::-1]

    def of_partitions(self, rows: Integers, columns: Integers) -> Floats:
        """Return the costs of ascending cuts along the last axis. A cut counts the bins below."""
        below = self.below
        corners = below[:, rows, columns]
        sides = (
            below[:, rows[..., 1:], columns[..., :-1]] + below[:, rows[..., :-1], columns[..., 1:]]
        )
        middle = corners[..., 1:] + corners[..., :-1] - sides
        last = self.above[:, rows[..., -1:], columns[..., -1:]]
        pixels, *sums = np.concatenate([corners[..., :1], middle, last], axis=-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            if isinstance(self.criterion, Otsu):
                costs = variance_cost(sums[0], sums[1]) + variance_cost(sums[0], sums[2])
            else:
                costs = self.criterion.cost(*sums)
        return np.where((pixels > 0) & np.isfinite(costs), costs, np.inf).sum(axis=-1)

    def reported(self, cost: Any) -> Any:
        """Return minus the fitness: the trace of the scatter between classes, or their entropy."""
        return (
            cost if isinstance(self.criterion, Otsu) else -self.criterion.fitness(cost, self.bins)
        )


def _from_corner(terms: Floats) -> Floats:
    return np.pad(terms.cumsum(axis=1).cumsum(axis=2), [(0, 0), (1, 0), (1, 0)])
