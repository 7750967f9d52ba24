"""Run a recipe on any source: whole or piece by piece, by slices, or pooled with others."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from thframe.core.arrays import Floats
from thframe.core.errors import InputError, RecipeError
from thframe.core.histogram import Histogram
from thframe.core.image import PATCHES, Image, Window, patch_windows
from thframe.core.selection import Selector
from thframe.pipeline.result import Result
from thframe.pipeline.segmentation import Segmentation, segment_image
from thframe.pipeline.sources import Pixels, Source
from thframe.pipeline.thresholding import prepare, select, threshold_histogram, threshold_image
from thframe.recipe import Recipe

if TYPE_CHECKING:
    from thframe.pipeline.large_image import LargeImage


class Survey(NamedTuple):
    """What one input adds to thresholds that many share."""

    histogram: Histogram
    patches: list[Floats]
    units: str


class Method(NamedTuple):
    recipe: Recipe
    seed: int = 0
    interval: float | None = None

    def threshold(self, source: Source) -> Result:
        if isinstance(source, Histogram):
            return self._finished(threshold_histogram(source, self.recipe, self.seed))
        if isinstance(image := self._loaded_if_needed(source, masks=False), Image):
            prepared = prepare(image, self.recipe)
            return self._finished(threshold_image(prepared, self.recipe, self.seed))
        histogram, units = self._count(image)
        patches = partial(self._patches, image, PATCHES)
        return self._finished(select(histogram, self.recipe, self.seed, units, None, patches))

    def segment(self, source: Pixels) -> Segmentation:
        if isinstance(source := self._loaded_if_needed(source, masks=True), Image):
            segmentation = segment_image(source, self.recipe, self.seed)
            segmentation.result = self._finished(segmentation.result)
            return segmentation
        return self.apply(self.threshold(source), source)

    def apply(self, result: Result, source: Pixels) -> Segmentation:
        from thframe.pipeline.piecewise import LargeSegmentation, applied

        if isinstance(source := self._loaded_if_needed(source, masks=True), Image):
            return applied(result, source)
        return LargeSegmentation(result, source)

    def segment_slices(self, source: Pixels) -> Segmentation:
        from thframe.pipeline.piecewise import SlicedSegmentation, plane_windows

        if len(planes := plane_windows(source)) == 1:
            return self.segment(source)
        if isinstance(source, Image):
            kept = [self.segment(source.window(where)) for where in planes]
            return SlicedSegmentation(source, [part.result for part in kept], kept)
        results = list(source.map(self._threshold_slice, planes))
        return SlicedSegmentation(source, results, [])

    def survey(self, source: Source, number: int, inputs: int) -> Survey:
        """Count one of several inputs. Together they bring a bounded sample of patches."""
        if part := self._selector_needing_image():
            raise RecipeError(f"{part.title} needs one whole image, so inputs cannot be pooled")
        if isinstance(source, Histogram):
            return Survey(threshold_histogram(source, self.recipe, self.seed).histogram, [], "")
        share = (number + 1) * PATCHES // inputs - number * PATCHES // inputs
        if not isinstance(source := self._loaded_if_needed(source, masks=False), Image):
            histogram, units = self._count(source)
            return Survey(histogram, self._patches(source, share), units)
        prepared = prepare(source, self.recipe)
        windows = _spread(patch_windows(prepared.shape, prepared.axes), share)
        patches = [prepared.window(where).patch() for where in windows]
        return Survey(prepared.histogram(), patches, prepared.units)

    def threshold_together(self, surveys: Iterable[Survey]) -> Result:
        histogram, patches, units = Histogram([0]).occupied(), [], ""
        for survey in surveys:
            if survey.histogram.total and histogram.total and survey.units != units:
                raise InputError(
                    f"the inputs cannot be pooled: a step put one in {units!r} "
                    f"and another in {survey.units!r}; use a recipe without it"
                )
            histogram = histogram + survey.histogram
            units = survey.units if survey.histogram.total else units
            patches += survey.patches
        return self._finished(select(histogram, self.recipe, self.seed, units, None, patches.copy))

    def _threshold_slice(self, plane: Image) -> Result:
        result = self.threshold(plane)
        result.patches = []  # or the results of a stack would hold a copy of it
        return result

    def _finished(self, result: Result) -> Result:
        if self.interval is None:
            return result
        from thframe.pipeline.interval import with_interval

        return with_interval(result, self.interval)

    def _count(self, image: "LargeImage") -> tuple[Histogram, str]:
        """Return the histogram and its units, meeting any wrong choice on the first pixel."""
        units = prepare(image.window((slice(0, 1),) * len(image.shape)), self.recipe).units
        return image.count(partial(_histogram, self.recipe)), units

    def _patches(self, image: "LargeImage", most: int) -> list[Floats]:
        windows = _spread(patch_windows(image.shape, image.axes), most)
        return list(image.map(partial(_patch, self.recipe), windows))

    def _selector_needing_image(self) -> Selector | None:
        parts = self.recipe.selector.parts()
        return next((p for p in parts if isinstance(p, Selector) and p.needs_image()), None)

    def _loaded_if_needed(self, source: Pixels, masks: bool) -> Pixels:
        if isinstance(source, Image):
            return source
        whole = [step for step in self.recipe.prepare if not step.pointwise]
        needy = [*whole, self._selector_needing_image(), *(self.recipe.refine if masks else ())]
        if (part := next(filter(None, needy), None)) is None:
            return source
        return source.loaded_for(part.title, "use a recipe without it, or go slice by slice")


def with_pixels(source: Source) -> Pixels:
    if isinstance(source, Histogram):
        raise InputError("a histogram has no pixels to segment; use thframe.threshold")
    return source


def _spread(windows: list[Window], most: int) -> list[Window]:
    most = min(most, len(windows))
    return [windows[(2 * n + 1) * len(windows) // (2 * most)] for n in range(most)]


def _histogram(recipe: Recipe, piece: Image) -> Histogram:
    return prepare(piece, recipe).histogram()


def _patch(recipe: Recipe, piece: Image) -> Floats:
    return prepare(piece, recipe).patch()
