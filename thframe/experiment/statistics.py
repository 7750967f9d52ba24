"""Compare recipes by their losses: scores that are turned so that lower is better.

A table of losses has a row for each image and a column for each recipe.
"""

import itertools
import math
from typing import Literal, NamedTuple

import numpy as np

from thframe.core.arrays import Floats

LEVEL = 0.05
MOST_FOR_ALL_PAIRS = 20
MOST_ENUMERATED = 13  # SciPy's own limit

Verdict = Literal["win", "tie", "loss"]


class Test(NamedTuple):
    statistic: float
    p: float


class PairTest(NamedTuple):
    """Wilcoxon's test of two columns. `lead` is positive if the first tends to be better."""

    first: int
    second: int
    statistic: float
    p: float
    p_holm: float
    lead: float


def mean_ranks(losses: Floats) -> Floats:
    """Return each recipe's mean rank over the images. The best is 1, and ties share."""
    from scipy.stats import rankdata

    return rankdata(losses, axis=1).mean(axis=0)


def friedman(losses: Floats) -> Test | None:
    """Test whether any recipes differ. It takes three recipes and two images."""
    from scipy.stats import friedmanchisquare

    if losses.shape[0] < 2 or losses.shape[1] < 3:
        return None
    if (losses == losses[:, :1]).all():
        return Test(0.0, 1.0)
    return Test(*map(float, friedmanchisquare(*losses.T)))


def critical_difference(images: int, recipes: int) -> float:
    """Return how far apart two mean ranks must be to differ, by Nemenyi's test (Demšar 2006)."""
    from scipy.stats import studentized_range

    q = float(studentized_range.ppf(1 - LEVEL, recipes, np.inf)) / math.sqrt(2)
    return q * math.sqrt(recipes * (recipes + 1) / (6 * images))


def rank_sum(first: Floats, second: Floats) -> tuple[float, Verdict] | None:
    """Test two recipes' losses over the seeds of one image. The verdict is the first one's.

    This is Wilcoxon's rank-sum test with the correction for ties, of which optima bring many.
    """
    from scipy.stats import mannwhitneyu

    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    if min(len(first), len(second)) < 2:
        return None
    if (first == first[0]).all() and (second == first[0]).all():
        return 1.0, "tie"
    higher, p = mannwhitneyu(first, second)
    if p >= LEVEL:
        return float(p), "tie"
    return float(p), "win" if higher < len(first) * len(second) / 2 else "loss"


def pair_tests(losses: Floats, *controls: int) -> list[PairTest]:
    """Test every pair of recipes or, among very many, the controls against each other one."""
    images, recipes = losses.shape
    if images < 2:
        return []
    pairs = list(itertools.combinations(range(recipes), 2))
    if recipes > MOST_FOR_ALL_PAIRS:
        pairs = [pair for pair in pairs if set(pair) & set(controls)]
    outcomes = [_wilcoxon(losses[:, first], losses[:, second]) for first, second in pairs]
    corrected = holm(np.array([test.p for test, _ in outcomes])).tolist()
    return [
        PairTest(*pair, *test, p_holm, lead)
        for pair, (test, lead), p_holm in zip(pairs, outcomes, corrected, strict=True)
    ]


def holm(p_values: Floats) -> Floats:
    """Return p-values corrected for their number by Holm's step-down method."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty_like(p_values)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def _wilcoxon(first: Floats, second: Floats) -> tuple[Test, float]:
    from scipy.stats import rankdata, wilcoxon

    differs = first != second  # so that two infinite scores tie
    if not differs.any():
        return Test(0.0, 1.0), 0.0
    gains = np.subtract(second, first, out=np.zeros(len(first)), where=differs)
    ranks, wins = rankdata(np.abs(gains[differs])), gains[differs] > 0
    won, lost = float(ranks[wins].sum()), float(ranks[~wins].sum())
    if len(gains) <= MOST_ENUMERATED and len(set(ranks)) < len(gains):
        return _enumerated(ranks, min(won, lost)), won - lost
    return Test(*map(float, wilcoxon(gains))), won - lost


def _enumerated(ranks: Floats, statistic: float) -> Test:
    """Return what SciPy does for a few images with ties, where it takes up to a second a pair."""
    sums = np.zeros(1)
    for rank in ranks:
        sums = np.concatenate([sums, sums + rank])
    return Test(statistic, min(2 * float((sums <= statistic).mean()), 1.0))
