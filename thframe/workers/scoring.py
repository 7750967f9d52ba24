"""Run a recipe on an input in memory, seed by seed, and score it by some metrics."""

import math
import sys
from collections.abc import Sequence
from functools import cache, cached_property
from numbers import Real
from typing import Any

from thframe.core.arrays import Array, Mask
from thframe.core.errors import PluginError, ThframeError
from thframe.core.histogram import Histogram
from thframe.core.image import Image
from thframe.core.metric import Metric, Run
from thframe.core.selection import Selector
from thframe.pipeline.result import Result
from thframe.recipe import Recipe
from thframe.registry import registry
from thframe.registry.declaration import describe_error
from thframe.workers.runner import Runner

ROUNDING = 1e-12  # a gap below this fraction of the optimum is the order of summation

Scores = dict[str, float | None]


class Example:
    """An input with its truth or its true thresholds, if any, and what its runs can share.

    The truth is a boolean mask, or has a number for each object and 0 for the background.
    If only some pixels are `labelled`, what a recipe finds elsewhere is not scored.
    """

    def __init__(
        self,
        data: Image | Histogram,
        truth: Array | None = None,
        crossings: tuple[float, ...] = (),
        labelled: Mask | None = None,
    ) -> None:
        self.data, self.crossings, self.labelled = data, crossings, labelled
        self.truth: Mask | None = None if truth is None else truth.astype(bool, copy=False)
        self.true_objects = None if truth is None or truth.dtype == bool else truth
        self.cache: dict[Any, Any] = {}
        self.optima: dict[str, float | None] = {}

    def scored(self, found: Array) -> Array:
        return found if self.labelled is None else found * self.labelled

    @cached_property
    def gray(self) -> Image | None:
        """The input in gray, unless it has none until a step picks a channel."""
        image = self.data
        if isinstance(image, Histogram) or (image.axes[-1] == "C" and image.pixels.shape[-1] > 1):
            return None
        return image.gray().finite()


class Scorer:
    """One recipe on one example."""

    def __init__(
        self,
        recipe: Recipe,
        example: Example,
        metrics: Sequence[Metric],
        runner: Runner | None = None,
    ) -> None:
        self._recipe, self._example, self._metrics = recipe, example, metrics
        self._runner = runner or Runner(recipe, example.data)
        self._is_timed = any(metric.needs == "time" for metric in metrics)
        self._scores: dict[tuple[float, ...], Scores] = {}

    def run(self, seed: int) -> tuple[Result, Scores, float]:
        """Return the result, each metric's score by its name, and the seconds to the thresholds."""
        modules = len(sys.modules)
        result, seconds = self._runner.threshold(seed)
        if self._is_timed and len(sys.modules) > modules:  # that timed an import
            self._runner = Runner(self._recipe, self._example.data)
            result, seconds = self._runner.threshold(seed)
        return result, self._score(result, seconds), seconds

    def _score(self, result: Result, seconds: float) -> Scores:
        applied = cache(lambda: self._runner.apply(result))
        example, has_pixels = self._example, isinstance(self._example.data, Image)

        def segment() -> tuple[Mask, Array]:
            return example.scored(applied().mask), applied().labels

        run = Run(
            thresholds=result.thresholds,
            histogram=result.histogram,
            seconds=seconds,
            evaluations=result.evaluations,
            fit=result.fit,
            gap=lambda: self._gap(result),
            gray=(example.gray or self._runner.prepared.finite()) if has_pixels else None,
            segment=segment if has_pixels else None,
            number=lambda: example.scored(applied().objects),
            has_steps=bool(self._recipe.prepare or self._recipe.refine or result.local),
            truth=example.truth,
            true_objects=example.true_objects,
            crossings=example.crossings,
            cache=example.cache if example.gray or not has_pixels else {},
        )
        known = {} if result.local else self._scores.setdefault(result.thresholds, {})
        for metric in self._metrics:
            if not (metric.follows_thresholds and metric.name in known):
                known[metric.name] = _checked_score(metric, run)
        return dict(known)

    def _gap(self, result: Result) -> float | None:
        cost, recipe = result.details.get("cost"), self._recipe
        criterion = getattr(recipe.selector, "criterion", None)
        if cost is None or criterion is None:
            return None
        classes, optima = len(result.thresholds) + 1, self._example.optima
        if (key := repr((recipe.prepare, criterion, classes))) not in optima:
            exact = registry.find(Selector, "exact")(criterion=criterion)  # type: ignore[call-arg]
            best = Runner(Recipe(selector=exact, classes=classes), result.histogram).run(0)
            optima[key] = best.details.get("cost")
        if (optimum := optima[key]) is None:
            return None
        return 0.0 if math.isclose(cost, optimum, rel_tol=ROUNDING) else cost - optimum


def _checked_score(metric: Metric, run: Run) -> float | None:
    try:
        score = metric.score(run) if run.offers(metric.needs) else None
    except ThframeError:
        raise
    except Exception as error:
        raise PluginError(f"{metric.title} failed: {describe_error(error)}") from error
    if score is None or type(score) is int:
        return score
    if not isinstance(score, Real) or math.isnan(score):
        shown = "NaN" if isinstance(score, Real) else type(score).__name__
        raise PluginError(f"{metric.title} returned {shown}; return a number, or None")
    return float(score)
