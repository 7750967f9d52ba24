"""How each recipe fares on each image, over its seeds."""

import warnings
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.experiment.ranking import Ranking, Standing, losses
from thframe.experiment.statistics import Verdict, rank_sum


class OverSeeds(NamedTuple):
    """One metric of a ranking. Arrays are (images, recipes), with NaN for no value.

    Attributes:
        scores: Every run's, as (images, recipes, seeds).
        best_run: The position of the first seed that has the best score.
        tests: By image and rival, the p-value of the rank-sum test and the reference's verdict.
    """

    standing: Standing
    scores: Floats
    std: Floats
    best: Floats
    worst: Floats
    best_run: Integers
    tests: dict[tuple[int, int], tuple[float, Verdict]]

    @property
    def mean(self) -> Floats:
        return self.standing.by_image


def over_seeds(ranking: Ranking) -> list[OverSeeds]:
    """Return the figures of each metric that has any value."""
    return [_of_metric(ranking, standing) for standing in ranking.scored]


def _of_metric(ranking: Ranking, standing: Standing) -> OverSeeds:
    metric, reference = standing.metric, ranking.group.reference
    scores = ranking.scores(metric)
    turned = losses(metric, scores)
    least, most = np.fmin.reduce(turned, axis=2), np.fmax.reduce(turned, axis=2)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # one seed, or none
        std = np.nanstd(scores, axis=2, ddof=1) * (least != most)
    tests = {
        (image, rival): test
        for image, rival in np.ndindex(least.shape)
        if standing.is_comparable
        and rival != reference
        and (test := rank_sum(turned[image, reference], turned[image, rival]))
    }
    best_run = (turned == least[..., None]).argmax(axis=2)
    return OverSeeds(
        standing, scores, std, losses(metric, least), losses(metric, most), best_run, tests
    )
