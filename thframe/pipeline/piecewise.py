"""Segmentations that are made of parts: the pieces of a large image, or the slices of a stack."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.image import Image, Window
from thframe.core.raster import tile
from thframe.pipeline.large_image import LargeImage
from thframe.pipeline.result import Result
from thframe.pipeline.segmentation import Segmentation, apply_thresholds
from thframe.pipeline.thresholding import prepare

Parts = Iterator[tuple[tuple[slice, ...], Segmentation]]


class LargeSegmentation(Segmentation):
    """`save` and `counts` go piece by piece. The arrays are built when first asked for."""

    def __init__(self, result: Result, source: Any) -> None:
        self.result, self._source = result, source

    @property
    def source(self) -> Any:
        return self._source

    @cached_property
    def mask(self) -> Any:  # type: ignore[override]
        return self.source.assemble(partial(_attribute, "mask", self.result), np.bool_)

    @cached_property
    def labels(self) -> Any:
        return self.source.assemble(partial(_attribute, "labels", self.result), np.uint8)

    @cached_property
    def image(self) -> Image:  # type: ignore[override]
        if not isinstance(self.source, LargeImage):
            return self.source
        return self.source.loaded_for("an outline, a region table or an overlay", "crop it")

    @cached_property
    def prepared(self) -> Image:  # type: ignore[override]
        return prepare(self.image, self.result.recipe).finite()

    @cached_property
    def counts(self) -> tuple[int, ...]:
        totals = np.zeros(max(len(result.thresholds) for result in self.results) + 1, np.int64)
        for _, part in self.parts():
            totals[: len(part.counts)] += part.counts
        return tuple(totals.tolist())

    @cached_property
    def contours(self) -> list[Floats]:
        from thframe.pipeline.outlines import contours

        prepared = self.prepared
        return contours(np.asarray(self.mask), prepared)

    def preview(self) -> Segmentation | Result:
        """Return what a plot can hold: of a large image, the result alone."""
        return self.result

    def _repr_png_(self) -> bytes:
        return self.preview()._repr_png_()

    def parts(self, flat: bool = False) -> Parts:
        parts = self.source.map(partial(applied, self.result), self.source.pieces(flat))
        return zip(self.source.pieces(flat), parts, strict=True)


class SlicedSegmentation(LargeSegmentation):
    """Each plane has a result of its own. `result` is that of the middle one."""

    def __init__(self, source: Any, results: list[Result], kept: list[Segmentation]) -> None:
        super().__init__(results[len(results) // 2], source)
        self._results, self._kept = results, kept

    @property
    def results(self) -> list[Result]:
        return self._results

    @cached_property
    def mask(self) -> Any:  # type: ignore[override]
        return self._assemble("mask", np.bool_)

    @cached_property
    def labels(self) -> Any:
        return self._assemble("labels", np.uint8)

    def plane(self, number: int) -> Segmentation:
        """Return the segmentation of one plane, counted from 0."""
        if self._kept:
            return self._kept[number]
        return applied(self._results[number], self.source.window(self._planes[number]))

    def preview(self) -> Segmentation:
        return self.plane(len(self._results) // 2)

    def parts(self, flat: bool = False) -> Parts:
        return ((where, self.plane(n)) for n, where in enumerate(_plane_spans(self.source)))

    @cached_property
    def _planes(self) -> list[Window]:
        return plane_windows(self.source)

    def _assemble(self, name: str, dtype: Any) -> Any:
        if not hasattr(self.source, "stack"):
            whole = np.empty(self.source.shape, dtype)
            for number, where in enumerate(self._planes):
                whole[where] = getattr(self.plane(number), name)
            return whole
        works = [partial(_attribute, name, result) for result in self._results]
        return self.source.stack(works, self._planes, dtype)


def applied(result: Result, image: Image) -> Segmentation:
    return apply_thresholds(result, prepare(image, result.recipe), image)


def plane_windows(source: Image | LargeImage) -> list[Window]:
    return [
        tuple(
            span if a in "YX" else span.start for a, span in zip(source.axes, spans, strict=False)
        )
        for spans in _plane_spans(source)
    ]


def _plane_spans(source: Image | LargeImage) -> Iterator[tuple[slice, ...]]:
    sizes = zip(source.axes, source.shape, strict=False)
    return tile(source.shape, [size if axis in "YX" else 1 for axis, size in sizes])


def _attribute(name: str, result: Result, image: Image) -> Any:
    return getattr(applied(result, image), name)
