"""Compare recipes over images. Each function takes one score per image and recipe, lower first."""

import itertools
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Floats

MOST_FOR_ALL_PAIRS = 20
MOST_ENUMERATED = 13  # SciPy's own limit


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


def pair_tests(losses: Floats, best: int) -> list[PairTest]:
    """Test every pair of recipes or, among very many, the best against each other one."""
    images, recipes = losses.shape
    if images < 2:
        return []
    pairs = list(itertools.combinations(range(recipes), 2))
    if recipes > MOST_FOR_ALL_PAIRS:
        pairs = [pair for pair in pairs if best in pair]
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
