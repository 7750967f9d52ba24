"""The recipes that are ranked against each other, on one data set."""

import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from thframe.core.arrays import Array, Floats
from thframe.core.metric import Metric
from thframe.experiment.plan.items import DatasetItem
from thframe.experiment.plan.loading import Plan
from thframe.experiment.plan.variants import Variant
from thframe.experiment.statistics import PairTest, Test, friedman, mean_ranks, pair_tests


class Standing(NamedTuple):
    """How the recipes fare by one metric. NaN stands for no value.

    Attributes:
        by_image: The mean over seeds, as (images, recipes). All the rest is computed from it.
        std: The standard deviation between images.
        seed_std: The standard deviation between seeds, averaged over images.
        images: How many images have a score from every recipe that has any; only they are ranked.
    """

    metric: Metric
    by_image: Floats
    mean: Floats
    std: Floats
    seed_std: Floats
    rank: Floats
    images: int
    friedman: Test | None
    pairs: list[PairTest]


class Ranking:
    """Some variants on one data set. `records` is an array of (items, variants, seeds)."""

    def __init__(
        self,
        items: list[DatasetItem],
        variants: list[Variant],
        records: Array,
        metrics: tuple[Metric, ...],
        classes: int | str | None,
    ) -> None:
        self.items, self.variants, self.records, self.classes = items, variants, records, classes
        self.dataset = items[0].dataset
        self.standings = [_standing(metric, self.scores(metric)) for metric in metrics]
        self.statuses = self.gather(lambda record: record.status, "U12")
        #: The standing that orders the recipes: the first with a value.
        self.lead = next((s for s in self.standings if not np.isnan(s.mean).all()), None)

    @property
    def title(self) -> str:
        return self.dataset if self.classes is None else f"{self.dataset}, {self.classes} classes"

    def gather(self, field: Callable[[Any], Any], dtype: Any = float) -> Array:
        values = [field(record) for record in self.records.flat]
        return np.array(values, dtype).reshape(self.records.shape)

    def scores(self, metric: Metric) -> Floats:
        return self.gather(lambda record: record.scores.get(metric.name))

    def count(self, status: str) -> list[int]:
        """Return how many of each variant's runs ended with a status."""
        return (self.statuses == status).sum(axis=(0, 2)).tolist()

    def order(self) -> list[int]:
        """Return the positions of the variants, the best first."""
        if self.lead is None:
            return list(range(len(self.variants)))
        return np.lexsort((losses(self.lead.metric, self.lead.mean), self.lead.rank)).tolist()


def rank_recipes(plan: Plan, records: Array) -> Iterator[Ranking]:
    """Yield a ranking for each data set and, where each has rivals, each number of classes."""
    groups: dict[int | str | None, list[int]] = {}
    for index, variant in enumerate(plan.variants):
        groups.setdefault(variant.recipe.classes, []).append(index)
    if len(groups) == 1 or min(map(len, groups.values())) == 1:
        groups = {None: list(range(len(plan.variants)))}
    for _, members in itertools.groupby(enumerate(plan.items), lambda pair: pair[1].dataset):
        rows, items = map(list, zip(*members, strict=True))
        for classes, columns in groups.items():
            variants = [plan.variants[column] for column in columns]
            yield Ranking(items, variants, records[np.ix_(rows, columns)], plan.metrics, classes)


def losses(metric: Metric, scores: Floats) -> Floats:
    """Return scores turned so that lower is better."""
    return -scores if metric.higher_is_better else scores


def _standing(metric: Metric, scores: Floats) -> Standing:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty or infinite
        # Seeds that agree must give their value exactly, or rounding would break ties.
        lowest = np.nanmin(scores, axis=2)
        agree = lowest == np.nanmax(scores, axis=2)
        by_image = np.where(agree, lowest, np.nanmean(scores, axis=2))
        mean, std = np.nanmean(by_image, axis=0), np.nanstd(by_image, axis=0, ddof=1)
        seed_std = np.nanmean(np.nanstd(scores, axis=2, ddof=1) * ~agree, axis=0)
    scored = np.flatnonzero(~np.isnan(by_image).all(axis=0))
    table = losses(metric, by_image[:, scored])
    table = table[~np.isnan(table).any(axis=1)]
    rank = np.full_like(mean, np.nan)
    if not table.size:
        return Standing(metric, by_image, mean, std, seed_std, rank, 0, None, [])
    rank[scored] = mean_ranks(table)
    pairs = [
        pair._replace(first=int(scored[pair.first]), second=int(scored[pair.second]))
        for pair in pair_tests(table, int(rank[scored].argmin()))
    ]
    return Standing(metric, by_image, mean, std, seed_std, rank, len(table), friedman(table), pairs)
