"""Score recipes on the cases. What their first steps computed is reused."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from thframe.core.arrays import Floats, Mask
from thframe.core.errors import InputError, RecipeError, ThframeError
from thframe.core.histogram import Histogram
from thframe.core.metric import Metric
from thframe.core.source import Source
from thframe.core.step import PrepareStep
from thframe.core.threads import thread_map
from thframe.pipeline.prepare import prepare
from thframe.pipeline.settle import settle
from thframe.recipe import Recipe
from thframe.steps.weighted_sum import WeightedSum
from thframe.tuning.cases import Case, small_windows, window_of
from thframe.tuning.space import shrunken
from thframe.workers.runner import Runner
from thframe.workers.scoring import Scorer

HELD_BYTES = 1 << 30


class _Held(Source):
    """An image that many recipes will threshold."""

    def histogram(self) -> Histogram:
        return self._histogram

    @cached_property
    def _histogram(self) -> Histogram:
        return super().histogram()


class Trials:
    """Scores are turned so that higher is better, and are minus infinity where a recipe fails.

    Attributes:
        held_out: For each learned step, the one that was learned without each fold. A case is
            always scored with that one.
        tried: The recipes that were scored at full size, with their scores.
        between: Is called before each recipe is scored.
        failure: Why a recipe last failed.
    """

    def __init__(self, cases: Sequence[Case], metric: Metric, seed: int) -> None:
        self.cases, self.metric, self.seed = list(cases), metric, seed
        self.between: Callable[[], None] = lambda: None
        self.held_out: dict[PrepareStep, Sequence[WeightedSum]] = {}
        self.tried: dict[str, tuple[Recipe, Floats]] = {}
        self.failure: ThframeError | None = None
        self._windows = small_windows(cases)
        self._small = [case.window(box) for case, box in zip(cases, self._windows, strict=True)]
        self.pixels = {small: sum(c.truth.size for c in self._of(small)) for small in (False, True)}
        self._small_scores: dict[str, Floats] = {}
        self._held: OrderedDict[Any, Source] = OrderedDict()
        self._lock = threading.Lock()

    def scores(self, recipe: Recipe, small: bool = False) -> Floats:
        """Return a recipe's score on each case, or on their small copies."""
        small, key = small and self.pixels[True] < self.pixels[False], repr(recipe)
        if small and key not in self._small_scores:
            self._small_scores[key] = self._scores(recipe, small)
        if not small and key not in self.tried:
            self.tried[key] = recipe, self._scores(recipe, small)
        return self._small_scores[key] if small else self.tried[key][1]

    def agreement(self, recipe: Recipe, number: int) -> float:
        """Return Cohen's kappa of a recipe's mask and a case's labels; NaN if those are all one."""
        case, mask = self.cases[number], self._mask(self.for_case(recipe, number), number)
        hits, extra = (np.count_nonzero(mask & m) for m in (case.is_object, case.is_background))
        found, total = hits + extra, case.area + np.count_nonzero(case.is_background)
        chance = found * case.area / total
        return (
            (hits - chance) / ((found + case.area) / 2 - chance)
            if 0 < case.area < total
            else math.nan
        )

    def for_case(self, recipe: Recipe, number: int) -> Recipe:
        """Return a recipe with the steps that were learned without a case."""
        fold = self.cases[number].fold
        steps = [
            self.held_out[step][fold] if self.is_learned(step) else step for step in recipe.prepare
        ]
        return attrs.evolve(recipe, prepare=tuple(steps))

    def is_learned(self, step: PrepareStep) -> bool:
        return isinstance(step, WeightedSum) and step in self.held_out

    def learned_steps(self, recipe: Recipe) -> int:
        """Return how many of a recipe's first steps are learned, or lead to one that is."""
        return max((n + 1 for n, s in enumerate(recipe.prepare) if self.is_learned(s)), default=0)

    def settled(self, recipe: Recipe, number: int) -> Source:
        image = self.cases[number].image
        return self._once((id(image), _settings(recipe)), lambda: settle(Source.of(image), recipe))

    def prepared(self, recipe: Recipe, number: int) -> Source:
        return self._prepared(self.for_case(recipe, number), number, len(recipe.prepare))

    def _of(self, small: bool) -> list[Case]:
        return self._small if small else self.cases

    def _scores(self, recipe: Recipe, small: bool) -> Floats:
        self.between()
        # Learned steps, and those on colour, are always run at full size.
        colour = sum(step.takes_channels for step in recipe.prepare)
        first = max(self.learned_steps(recipe), colour) if small else None
        run = recipe if first is None else shrunken(recipe, self._windows[0][-1].step, first)
        try:
            numbers = range(len(self.cases))
            return np.array(thread_map(lambda n: self._score(run, n, first), numbers))
        except (InputError, RecipeError) as error:
            self.failure = error
            return np.full(len(self.cases), -math.inf)

    def _score(self, recipe: Recipe, number: int, small_from: int | None) -> float:
        recipe, cases = self.for_case(recipe, number), self._of(small_from is not None)
        if not (
            case := cases[number]
        ).area:  # it loses what the fullest image's Jaccard index would
            extra = np.count_nonzero(self._mask(recipe, number, small_from) & case.is_background)
            return -extra / (extra + max(*(other.area for other in cases), 1))
        scorer = Scorer(
            recipe, case.example, [self.metric], self._runner(recipe, number, small_from)
        )
        score = scorer.run(self.seed)[1][self.metric.name]
        return -math.inf if score is None else score if self.metric.higher_is_better else -score

    def _runner(self, recipe: Recipe, number: int, small_from: int | None) -> Runner:
        prepared = self._prepared(recipe, number, len(recipe.prepare), small_from)
        return Runner(recipe, self._of(small_from is not None)[number].image, prepared=prepared)

    def _mask(self, recipe: Recipe, number: int, small_from: int | None = None) -> Mask:
        runner = self._runner(recipe, number, small_from)
        return runner.apply(runner.threshold(self.seed)[0]).mask

    def _prepared(
        self, recipe: Recipe, number: int, count: int, small_from: int | None = None
    ) -> Source:
        """Return a case after so many steps. From the step `small_from` on, it is a small copy."""
        steps = recipe.prepare[:count]

        def make() -> Source:
            if count == small_from:
                image = self._prepared(recipe, number, count).without_nan().load()
                return Source.of(window_of(image, self._windows[number]))
            if not steps or steps[-1].takes_channels:
                return prepare(self.settled(recipe, number), recipe, steps)
            return prepare(
                self._prepared(recipe, number, count - 1, small_from), recipe, steps[-1:]
            )

        whose = id(self.cases[number].image) if small_from is None else (number, small_from)
        return self._once((whose, _settings(recipe), repr(steps)), make)

    def _once(self, key: Any, make: Callable[[], Source]) -> Source:
        with self._lock:
            if key in self._held:
                self._held.move_to_end(key)
                return self._held[key]
        made = make()
        made = _Held(made.header, made.pixels, made.valid, made.nan_is_left_out)
        with self._lock:
            self._held[key] = made
            while sum(source.header.pixels.nbytes for source in self._held.values()) > HELD_BYTES:
                self._held.popitem(last=False)
        return made


def _settings(recipe: Recipe) -> str:
    """Return all that decides how an image is settled."""
    chooser = next((step for step in recipe.prepare if step.needs_channels), None)
    keeps_colour = any(step.takes_channels for step in recipe.prepare)
    return repr(
        (recipe.foreground, recipe.leave_out, recipe.gray, recipe.dimensions, chooser, keeps_colour)
    )
