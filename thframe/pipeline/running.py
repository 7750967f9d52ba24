"""Run a recipe on a source: whole, by slices or frames, or pooled with others."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple

from thframe.core.arrays import Floats
from thframe.core.component import Component
from thframe.core.errors import InputError, RecipeError
from thframe.core.histogram import Histogram
from thframe.core.image import PATCHES
from thframe.core.selection import Selector
from thframe.core.source import Source
from thframe.pipeline.label import Labelling, Layers, StackedLabelling
from thframe.pipeline.prepare import prepare
from thframe.pipeline.result import Result
from thframe.pipeline.segmentation import Segmentation
from thframe.pipeline.select import patches, select, threshold_histogram, threshold_image
from thframe.recipe import Recipe


class Contribution(NamedTuple):
    """What one input adds to thresholds that many share."""

    histogram: Histogram
    patches: list[Floats]
    units: str
    inverted: bool = False


class Pipeline(NamedTuple):
    """A recipe, with the rest of what decides its results."""

    recipe: Recipe
    seed: int = 0
    interval: float | None = None
    #: How many `prepare` steps its sources have been through already.
    steps_done: int = 0

    def threshold(self, source: Source | Histogram) -> Result:
        if isinstance(source, Histogram):
            return self._with_interval(threshold_histogram(source, self.recipe, self.seed))
        return self.select(self._prepare(self._loaded_if_needed(source, masks=False)))

    def segment(self, source: Source) -> Segmentation:
        source = self._loaded_if_needed(source, masks=True)
        result = self.select(prepared := self._prepare(source))
        return Segmentation(source, [result], Labelling(result, prepared, is_counted=True))

    def select(self, prepared: Source) -> Result:
        return self._with_interval(threshold_image(prepared, self.recipe, self.seed))

    def apply(self, result: Result, source: Source) -> Segmentation:
        """Segment an image by a result that need not be its own."""
        source = self._loaded_if_needed(source, masks=True)
        return Segmentation(source, [result], Labelling(result, self._prepare(source)))

    def segment_each(self, source: Source, per: Literal["slice", "frame"]) -> Segmentation:
        """Give each plane, or each time point, thresholds of its own."""
        axes = self._axes_of_part(source, per)
        if len(source.split(axes)) == 1:
            return self.segment(source)
        steps = self.recipe.prepare
        done = max((n + 1 for n, step in enumerate(steps) if step.spans_time), default=0)
        pipeline = self._replace(steps_done=done)
        parts = (prepare(source, self.recipe, steps[:done]) if done else source).split(axes)
        if parts.are_loaded:  # only the results are held, and each part is made again for use
            results = parts.each(pipeline._threshold_part)
            segmented = partial(_applied, pipeline, results)
        else:
            held = parts.each(pipeline.segment)
            results, segmented = [part.result for part in held], partial(_held, held)
        layers = StackedLabelling(parts, partial(_layers, segmented))
        return Segmentation(source, results, layers, parts, segmented)

    def contribution(self, source: Source | Histogram, number: int, inputs: int) -> Contribution:
        """Count one of several inputs. Together they bring a bounded sample of patches."""
        if part := self._selector_needing_image():
            raise RecipeError(f"{part.title} needs one whole image, so inputs cannot be pooled")
        if isinstance(source, Histogram):
            counted = threshold_histogram(source, self.recipe, self.seed).histogram
            return Contribution(counted, [], "")
        prepared = self._prepare(self._loaded_if_needed(source, masks=False))
        some = patches(prepared, (number + 1) * PATCHES // inputs - number * PATCHES // inputs)
        header = prepared.header
        return Contribution(prepared.histogram(), some, header.units, header.black is not None)

    def threshold_together(self, contributions: Iterable[Contribution]) -> Result:
        histogram, units, inverted = Histogram([0]).occupied(), "", False
        some: list[Floats] = []
        for added in contributions:
            if added.histogram.total:
                if histogram.total:
                    _check_alike(units, inverted, added)
                units, inverted = added.units, added.inverted
            histogram += added.histogram
            some += added.patches
        result = select(histogram, self.recipe, self.seed, units, inverted, None, some.copy)
        return self._with_interval(result)

    def _prepare(self, source: Source) -> Source:
        return prepare(source, self.recipe, self.recipe.prepare[self.steps_done :])

    def _axes_of_part(self, source: Source, per: str) -> str:
        if per == "slice":
            if self.recipe.dimensions == 3 and len(source.split("ZYX")) < len(source.split("YX")):
                raise RecipeError(
                    "a recipe with `dimensions: 3` spans the slices, so they cannot each have "
                    "their own thresholds; go by frame, or set dimensions to 2"
                )
            return "".join(axis for axis in source.axes if axis in "YX")
        if "T" not in source.axes and len(source.split("YX")) > 1:
            raise InputError(
                f"the image has the axes {source.axes}, and no time axis to take frames from; "
                "name it, as with --axes TYX, or go by slice"
            )
        return source.axes.replace("T", "")

    def _threshold_part(self, part: Source) -> Result:
        result = self.threshold(part)
        result.patches = []  # or the results of a stack would hold a copy of it
        return result

    def _with_interval(self, result: Result) -> Result:
        if self.interval is None:
            return result
        from thframe.pipeline.interval import with_interval

        return with_interval(result, self.interval)

    def _selector_needing_image(self) -> Selector | None:
        parts = self.recipe.selector.parts()
        return next((p for p in parts if isinstance(p, Selector) and p.needs_image()), None)

    def _loaded_if_needed(self, source: Source, masks: bool) -> Source:
        if source.in_memory:
            return source
        steps = [*self.recipe.prepare, *(self.recipe.refine if masks else ())]
        whole: list[Component | None] = [step for step in steps if not step.runs_in_tiles]
        if part := next(filter(None, [*whole, self._selector_needing_image()]), None):
            return source.loaded_for(part.title, "use a recipe without it, or go slice by slice")
        return source


def _applied(pipeline: Pipeline, results: list[Result], number: int, part: Source) -> Segmentation:
    return pipeline.apply(results[number], part)


def _layers(segmented: Callable[..., Segmentation], number: int, part: Source) -> Layers:
    return segmented(number, part).layers


def _held(held: list[Segmentation], number: int, part: Source) -> Segmentation:
    return held[number]


def _check_alike(units: str, inverted: bool, added: Contribution) -> None:
    if added.units != units:
        raise InputError(
            f"the inputs cannot be pooled: a step put one in {units!r} "
            f"and another in {added.units!r}; use a recipe without it"
        )
    if added.inverted != inverted:
        raise InputError("the inputs cannot be pooled: only some show high values as black")
