"""Run one recipe on one input, seed by seed, and score it."""

import math
import sys
import time
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import attrs

from thframe.core.arrays import Array, Mask
from thframe.core.errors import PluginError, ThframeError
from thframe.core.histogram import Histogram
from thframe.core.image import Image
from thframe.core.metric import Metric, Run
from thframe.core.selection import Selector
from thframe.experiment.items import Item
from thframe.experiment.record import Record, convergence
from thframe.pipeline.result import Result
from thframe.pipeline.segmentation import Segmentation, apply_thresholds
from thframe.pipeline.thresholding import prepare, select, threshold_histogram, threshold_image
from thframe.recipe import Recipe
from thframe.registry import registry
from thframe.registry.declaration import describe_error

ROUNDING = 1e-12  # a gap below this share of the optimum is the order of summation


class Subject:
    """An opened input, with what its runs can share."""

    def __init__(self, item: Item) -> None:
        self.item = item
        self.data, self.truth, self.crossings = item.open()
        self.cache: dict[Any, Any] = {}
        self.optima: dict[str, float | None] = {}

    @cached_property
    def gray(self) -> Image | None:
        """The input in gray, unless it has none until a step picks a channel."""
        image = self.data
        if isinstance(image, Histogram) or (image.axes[-1] == "C" and image.pixels.shape[-1] > 1):
            return None
        return image.gray().finite()


class Trial:
    def __init__(self, subject: Subject, recipe: Recipe, metrics: Sequence[Metric] = ()) -> None:
        if (foreground := subject.item.foreground or recipe.foreground) != recipe.foreground:
            recipe = attrs.evolve(recipe, foreground=foreground)
        self.subject, self.recipe, self.metrics = subject, recipe, metrics
        self._is_timed = any(metric.needs == "time" for metric in metrics)
        self._scores: dict[tuple[float, ...], dict[str, float | None]] = {}

    def run(self, seed: int) -> Record:
        """Return a run's record, which notes whatever went wrong, a plugin's bug included."""
        try:
            modules = len(sys.modules)
            result, seconds = self._threshold(seed)
            if self._is_timed and len(sys.modules) > modules:  # that timed an import
                vars(self).pop("_prepared", None)
                result, seconds = self._threshold(seed)
            scores = self._score(result, seconds)
        except (Exception, SystemExit) as error:
            return failure(seed, error)
        components = result.fit.components if result.fit else ()
        return Record(
            seed if result.used_seed else None,
            result.status,
            [t if isinstance(t, int) else float(t) for t in result.thresholds],
            result.reason,
            scores,
            seconds,
            result.solutions[0].evaluations if result.solutions else 0,
            [float(component.mean) for component in components],
            [float(component.scale) for component in components],
            convergence(result.solutions[0]) if result.solutions else (),
        )

    def replay(self, record: Record) -> Segmentation:
        """Return the segmentation of a finished run, without searching again."""
        histogram, thresholds = self._prepared[0].histogram(), tuple(record.thresholds)
        result = Result(thresholds, "ok", "", histogram, self.recipe, 0, "", None, (), {}, False)
        return self._segment(result)

    @cached_property
    def _prepared(self) -> tuple[Image, float]:
        assert isinstance(self.subject.data, Image)
        start = time.perf_counter()
        return prepare(self.subject.data, self.recipe), time.perf_counter() - start

    def _threshold(self, seed: int) -> tuple[Result, float]:
        if isinstance(data := self.subject.data, Histogram):
            start = time.perf_counter()
            return threshold_histogram(data, self.recipe, seed), time.perf_counter() - start
        prepared, preparing = self._prepared
        start = time.perf_counter() - preparing
        return threshold_image(prepared, self.recipe, seed), time.perf_counter() - start

    def _segment(self, result: Result) -> Segmentation:
        assert isinstance(self.subject.data, Image)
        return apply_thresholds(result, self._prepared[0], self.subject.data)

    def _score(self, result: Result, seconds: float) -> dict[str, float | None]:
        def segment() -> tuple[Mask, Array]:
            segmentation = self._segment(result)
            return segmentation.mask, segmentation.labels

        subject, has_pixels = self.subject, isinstance(self.subject.data, Image)
        run = Run(
            thresholds=result.thresholds,
            histogram=result.histogram,
            seconds=seconds,
            evaluations=result.evaluations,
            fit=result.fit,
            gap=lambda: self._gap(result),
            gray=(subject.gray or self._prepared[0].finite()) if has_pixels else None,
            segment=segment if has_pixels else None,
            has_steps=bool(self.recipe.prepare or self.recipe.refine),
            truth=subject.truth,
            crossings=subject.crossings,
            cache=subject.cache if subject.gray or not has_pixels else {},
        )
        known = self._scores.setdefault(result.thresholds, {})
        for metric in self.metrics:
            if not (metric.follows_thresholds and metric.name in known):
                known[metric.name] = _checked_score(metric, run)
        return dict(known)

    def _gap(self, result: Result) -> float | None:
        cost, recipe = result.details.get("cost"), self.recipe
        criterion = getattr(recipe.selector, "criterion", None)
        if cost is None or criterion is None:
            return None
        classes, optima = len(result.thresholds) + 1, self.subject.optima
        if (key := repr((recipe.prepare, criterion, classes))) not in optima:
            exact = registry.find(Selector, "exact")(criterion=criterion)  # type: ignore[call-arg]
            best = select(result.histogram, Recipe(selector=exact, classes=classes), 0)
            optima[key] = best.details.get("cost")
        if (optimum := optima[key]) is None:
            return None
        return 0.0 if math.isclose(cost, optimum, rel_tol=ROUNDING) else cost - optimum


def failure(seed: int, error: BaseException) -> Record:
    message = str(error) if isinstance(error, ThframeError) else describe_error(error)
    return Record(seed, "error", message=message)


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
