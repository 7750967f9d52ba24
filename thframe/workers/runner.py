"""The one way in which commands and experiments open an input and run a recipe on it."""

import time
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from thframe.core.errors import ThframeError
from thframe.core.histogram import Histogram
from thframe.core.image import Image
from thframe.pipeline.choosing import Choice
from thframe.pipeline.result import Result
from thframe.pipeline.running import Method, Survey
from thframe.pipeline.segmentation import Segmentation, apply_thresholds
from thframe.pipeline.sources import Source, open_lazily, open_source
from thframe.pipeline.thresholding import prepare, threshold_image
from thframe.recipe import Recipe
from thframe.registry.declaration import describe_error

__all__ = ["Opener", "Runner", "Survey", "in_memory", "message_of", "threshold_together", "to_plot"]


class Opener(NamedTuple):
    """How inputs are opened. The fields but the last are `thframe.segment`'s keywords."""

    channel: int | str | None = None
    roi: Any = None
    ignore: float | None = None
    axes: str | None = None
    needs_colour: bool = True

    def open(self, data: Any) -> Source:
        """Leave the pixels of a large file on disk."""
        return open_lazily(data, self.axes, self._choice())

    def load(self, data: Any) -> Image | Histogram:
        return open_source(data, self.axes, self._choice())

    def _choice(self) -> Choice:
        return Choice(self.channel, self.roi, self.ignore, self.needs_colour)


class Runner:
    """One recipe on one opened input."""

    def __init__(self, recipe: Recipe, source: Source, interval: float | None = None) -> None:
        self.recipe, self.source, self._interval = recipe, source, interval

    def run(self, seed: int, per: str = "file", shared: Result | None = None) -> Any:
        """Return an image's `Segmentation` or a histogram's `Result`, by `shared` if given."""
        method = Method(self.recipe, seed, self._interval)
        if isinstance(source := self.source, Histogram):
            return shared or method.threshold(source)
        if shared:
            return method.apply(shared, source)
        return method.segment_slices(source) if per == "slice" else method.segment(source)

    def results_in(self, made: Segmentation | Result, is_shared: bool) -> list[tuple[Result, Any]]:
        """Return each result in what `run` made, with this input's pixels in each class."""
        if isinstance(made, Result):
            assert isinstance(self.source, Histogram)
            return [(made, self.source.class_counts(made.thresholds))]
        if is_shared:
            return [(made.result, made.counts)]
        if not self.recipe.refine:
            return [(result, result.counts) for result in made.results]
        return [(part.result, part.counts) for _, part in made.parts()]

    def survey(self, seed: int, number: int, inputs: int) -> Survey:
        """Count one of several inputs, for `threshold_together`."""
        return Method(self.recipe, seed).survey(self.source, number, inputs)

    def threshold(self, seed: int) -> tuple[Result, float]:
        """Return the result of an input in memory, and its seconds. Seeds share the steps' work."""
        if isinstance(self.source, Histogram):
            start = time.perf_counter()
            return self.run(seed), time.perf_counter() - start
        prepared, preparing = self._prepared
        start = time.perf_counter() - preparing
        return threshold_image(prepared, self.recipe, seed), time.perf_counter() - start

    def apply(self, result: Result) -> Segmentation:
        """Return the segmentation for what `threshold` found."""
        assert isinstance(self.source, Image)
        return apply_thresholds(result, self.prepared, self.source)

    def replay(self, thresholds: Iterable[float]) -> Segmentation:
        """Return the segmentation of a finished run, without searching again."""
        histogram, found = self.prepared.histogram(), tuple(thresholds)
        return self.apply(
            Result(found, "ok", "", histogram, self.recipe, 0, "", None, (), {}, False)
        )

    @property
    def prepared(self) -> Image:
        return self._prepared[0]

    @cached_property
    def _prepared(self) -> tuple[Image, float]:
        assert isinstance(self.source, Image)
        start = time.perf_counter()
        return prepare(self.source, self.recipe), time.perf_counter() - start


def threshold_together(
    recipe: Recipe, seed: int, interval: float | None, surveys: Iterable[Survey]
) -> Result:
    return Method(recipe, seed, interval).threshold_together(surveys)


def in_memory(source: Source, purpose: str, advice: str) -> Source:
    """Load a large image if it fits, and otherwise say what needed it and what to do."""
    return source if isinstance(source, Image | Histogram) else source.loaded_for(purpose, advice)


def to_plot(made: Segmentation | Result) -> Segmentation | Result:
    """Return what a plot can hold: of slices the middle one, and of a large image its histogram."""
    from thframe.pipeline.piecewise import LargeSegmentation

    return made.preview() if isinstance(made, LargeSegmentation) else made


def message_of(error: BaseException) -> str:
    """Word a run's failure. One that thframe did not mean, such as a plugin's bug, has its type."""
    return str(error) if isinstance(error, ThframeError) else describe_error(error)
