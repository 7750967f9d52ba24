"""From thresholds to labels and a mask."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from thframe.core.arrays import Array, Floats, Mask
from thframe.core.errors import PluginError
from thframe.core.histogram import Histogram
from thframe.core.image import Image
from thframe.pipeline.labelling import LEFT_OUT, classify, split
from thframe.pipeline.result import Result
from thframe.pipeline.thresholding import prepare, threshold_image
from thframe.recipe import Recipe


class Segmentation:
    """A result applied to an image.

    Attributes:
        mask: True for the foreground class, after any `refine` steps.
        image: The input, with the chosen channel and pixels.
        prepared: The gray image that was thresholded.
    """

    def __init__(
        self, result: Result, mask: Mask, labels: Array | None, prepared: Image, image: Image
    ) -> None:
        self.result, self.mask, self.prepared, self.image = result, mask, prepared, image
        if labels is not None:
            self.labels = labels

    @cached_property
    def labels(self) -> Array:
        """Each pixel's class from 0, as uint8, in step with the mask; 255 where left out."""
        is_dark = self.result.recipe.foreground == "dark" and bool(self.result.thresholds)
        return _mark_left_out((self.mask != is_dark).view(np.uint8), self.prepared)

    @cached_property
    def counts(self) -> tuple[int, ...]:
        """The pixels that carry each label."""
        counted, classes = Histogram.of(self.labels), len(self.result.thresholds) + 1
        by_label = dict(zip(counted.values.tolist(), counted.counts.tolist(), strict=True))
        return tuple(by_label.get(label, 0) for label in range(classes))

    @cached_property
    def contours(self) -> list[Floats]:
        """The mask's outlines, as closed polylines."""
        from thframe.pipeline.outlines import contours

        return contours(self.mask, self.prepared)

    @property
    def results(self) -> list[Result]:
        """The result of each slice, if each has its own, and else the one result."""
        return [self.result]

    @property
    def source(self) -> Any:
        """The input's `shape`, `axes` and `geometry`, without loading it."""
        return self.image

    def parts(self, flat: bool = False) -> Iterator[tuple[tuple[slice, ...], "Segmentation"]]:
        """Yield windows that cover the image, each with its segmentation in memory."""
        yield tuple(slice(0, size) for size in self.mask.shape), self

    def save(self, path: str | os.PathLike[str], *, labels: bool = False) -> None:
        """Write the mask, or the labels, with the source's geometry. The suffix sets the format."""
        from thframe.core.file_format import OutputImage, Pieces
        from thframe.core.geometry import Geometry
        from thframe.io.writing import write

        def pieces(flat: bool) -> Pieces:
            for window, part in self.parts(flat):
                values = part.labels if labels else part.mask
                yield window, values.reshape([span.stop - span.start for span in window])

        shape, axes = self.source.shape, self.source.axes
        geometry = self.source.geometry or Geometry()
        write(Path(path), OutputImage(shape, axes[: len(shape)], geometry, labels, pieces))

    def __repr__(self) -> str:
        return f"<Segmentation of shape {self.source.shape}: {self.result}>"

    def _repr_png_(self) -> bytes:
        from thframe.plot import as_png

        return as_png(self)


def segment_image(image: Image, recipe: Recipe, seed: int) -> Segmentation:
    """Run a whole recipe on an image in memory."""
    prepared = prepare(image, recipe)
    result = threshold_image(prepared, recipe, seed)
    all_finite = prepared.pixels.dtype.kind != "f" or result.histogram.total == prepared.pixels.size
    return apply_thresholds(result, prepared, image, all_finite)


def apply_thresholds(
    result: Result, prepared: Image, image: Image, all_finite: bool = False
) -> Segmentation:
    """Label a prepared image, which need not be the one that the result came from."""
    thresholds, is_bright = result.thresholds, result.recipe.foreground == "bright"
    if not all_finite:
        prepared = prepared.finite()
    if not thresholds:
        return Segmentation(result, np.zeros(prepared.shape, np.bool_), None, prepared, image)
    mask = split(prepared.pixels, thresholds[-1 if is_bright else 0], is_bright)
    if prepared.valid is not None:
        mask &= prepared.valid
    for step in result.recipe.refine:
        mask = step.apply(mask, prepared)
        if getattr(mask, "shape", None) != prepared.shape or mask.dtype != np.bool_:
            raise PluginError(f"{step.title} must return a boolean array of shape {prepared.shape}")
        mask = mask if prepared.valid is None else mask & prepared.valid
    if len(thresholds) == 1:
        return Segmentation(result, mask, None, prepared, image)
    labels = classify(prepared.pixels, thresholds)
    if result.recipe.refine:  # what a step took from the foreground joins the class next to it
        top = len(thresholds)
        labels = labels.clip(0, top - 1) if is_bright else labels.clip(1, top)
        labels[mask] = top if is_bright else 0
    return Segmentation(result, mask, _mark_left_out(labels, prepared), prepared, image)


def _mark_left_out(labels: Array, prepared: Image) -> Array:
    if prepared.valid is not None:
        labels[~prepared.valid] = LEFT_OUT
    return labels
