"""Bring stored runs to today's scores from their thresholds, with no new search.

Under `scoring` 1, `gap` was a difference of costs, costs had each criterion's inner units, and
fidelity was to the luma whichever channel a recipe picked.
"""

import math
from collections.abc import Sequence

from thframe.core.criterion import ClassCosts
from thframe.core.histogram import Histogram
from thframe.core.metric import Metric
from thframe.experiment.runs.record import SCORING, RunRecord
from thframe.metrics.fidelity import Fidelity
from thframe.recipe import Recipe
from thframe.selectors.search import Search
from thframe.workers.scoring import Example, Scorer, score


def is_outdated(record: RunRecord, recipe: Recipe, metrics: Sequence[Metric]) -> bool:
    if record.scoring >= SCORING:
        return False
    return bool(_searches(recipe) or record.scores.get("gap") or _off_plane(recipe, metrics))


def upgraded(
    record: RunRecord, recipe: Recipe, example: Example, metrics: Sequence[Metric]
) -> RunRecord | None:
    """Return the record that the run would leave today, or None if it takes a new run to tell."""
    search = recipe.selector if isinstance(recipe.selector, Search) else None
    if not search and (_searches(recipe) or record.scores.get("gap")):
        return None
    changed = _off_plane(recipe, metrics) + [m for m in metrics if search and m.name == "gap"]
    scorer = Scorer(recipe, example, changed)
    result, curve = scorer.replay(record.thresholds), record.curve
    if search and curve:
        levels = result.histogram.occupied()
        seen = Histogram.from_levels(levels.values.astype(float), levels.counts, levels.width)
        costs = ClassCosts(search.criterion, seen)
        curve = [c if c in (None, math.inf) else float(costs.reported(c)) for c in curve]
        result.details = {"cost": curve[-1]} if record.thresholds else {}
    scores = record.scores | score(changed, [scorer.as_run(result)], {})
    optimum = scorer.optimum(result)
    return record._replace(scores=scores, curve=curve, optimum=optimum, scoring=SCORING)


def _searches(recipe: Recipe) -> bool:
    return any(isinstance(part, Search) for part in recipe.selector.parts())


def _off_plane(recipe: Recipe, metrics: Sequence[Metric]) -> list[Metric]:
    picks_plane = recipe.needs_colour or recipe.leave_out
    return [metric for metric in metrics if picks_plane and isinstance(metric, Fidelity)]
