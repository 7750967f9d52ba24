"""Mean convergence curves, from the costs that runs stored."""

import warnings
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Array, Floats
from thframe.experiment.ranking import Ranking
from thframe.experiment.runs.record import MILESTONES
from thframe.metrics.optimality import relative_gap
from thframe.workers.scoring import ROUNDING, problem_of


class Curves(NamedTuple):
    """`lines` holds each variant's evaluations, and its mean `quantity` after so many."""

    quantity: str
    lines: dict[int, tuple[Array, Floats]]


def like_problems(ranking: Ranking, variants: list[int]) -> list[list[int]]:
    """Group the variants that have curves by the cost that they minimise, the largest first."""
    problems: dict[str, list[int]] = {}
    for variant in variants:
        if any(record.curve for record in ranking.records[:, variant].flat):
            recipe = ranking.variants[variant].recipe
            posed = recipe.model, recipe.objective, recipe.selector, recipe.classes
            problems.setdefault(repr((problem_of(recipe), posed)), []).append(variant)
    return sorted(problems.values(), key=len, reverse=True)


def mean_curves(all_records: Array, variants: list[int]) -> Curves:
    """Average over images and seeds. `all_records` is (images, variants, seeds)."""
    records = all_records[:, variants]
    costs = np.full((records.size, max(len(record.curve) for record in records.flat) or 1), np.nan)
    for row, record in zip(costs, records.flat, strict=True):
        if record.curve:  # a run that has stopped keeps its last cost
            row[: len(record.curve)], row[len(record.curve) :] = record.curve, record.curve[-1]
    costs[np.isinf(costs)] = np.nan
    optima = np.array([record.optimum or None for record in records.flat], float)[:, None]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # before any cost
        if has_optima := not np.isnan(optima).all():
            costs = relative_gap(costs, optima)
            costs[costs < ROUNDING] = 0
        costs = costs.reshape(*records.shape, -1)
        if not has_optima:
            costs -= np.nanmin(costs, axis=(1, 2, 3), keepdims=True)
        means = np.nanmean(costs, axis=(0, 2))
    lines = {}
    for column, variant in enumerate(variants):
        longest = max(records[:, column].flat, key=lambda record: record.evaluations)
        counts = np.minimum(MILESTONES[: len(longest.curve)], longest.evaluations)
        lines[variant] = counts, means[column, : len(counts)]
    return Curves("gap to the optimum" if has_optima else "cost above the best found", lines)
