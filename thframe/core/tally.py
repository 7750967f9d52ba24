"""Moments and extremes that can be pooled: runs into the pieces in a tile, pieces into objects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Array, Floats, Integers


class Groups:
    """Members that share a number. Arrays have the members, or the groups, on their last axis."""

    def __init__(self, numbers: Integers) -> None:
        """Take the members' numbers, in ascending order and above 0."""
        self.firsts = np.flatnonzero(np.diff(numbers, prepend=0))
        self.bounds = np.append(self.firsts, len(numbers))
        self.numbers, self.sizes = numbers[self.firsts], np.diff(self.bounds)

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        return operation.reduceat(values, self.firsts, axis=-1)


class Tally(NamedTuple):
    """Of some variables, over the pixels of each member. `products` are about the means."""

    counts: Floats
    sums: Floats
    products: Floats
    least: Floats
    greatest: Floats

    @classmethod
    def concatenate(cls, some: Sequence["Tally"], order: Integers) -> "Tally":
        return cls(
            *(np.concatenate(parts, axis=-1)[..., order] for parts in zip(*some, strict=True))
        )

    @property
    def means(self) -> Floats:
        return self._per_pixel(self.sums)

    @property
    def covariances(self) -> Floats:
        return self._per_pixel(self.products)

    def pooled(self, groups: Groups) -> "Tally":
        """Return each group's, by Chan's formula, which a large offset does not upset."""
        counts, sums = (groups.reduce(np.add, each) for each in (self.counts, self.sums))
        means = (sums / np.maximum(counts, 1)).repeat(groups.sizes, axis=-1)
        offsets = self.sums / np.maximum(self.counts, 1) - means
        products = groups.reduce(np.add, self.products + self.counts * offsets * offsets[:, None])
        least, greatest = groups.reduce(np.fmin, self.least), groups.reduce(np.fmax, self.greatest)
        return Tally(counts, sums, products, least, greatest)

    def _per_pixel(self, totals: Floats) -> Floats:
        return totals / np.where(self.counts, self.counts, np.nan)
