"""A region of interest: a mask, its path, a pattern of paths, or a rectangle."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from thframe.core.arrays import Array, Mask
from thframe.core.errors import InputError
from thframe.core.histogram import as_numbers
from thframe.core.plan import Call
from thframe.core.source import Source
from thframe.core.tiled import Tiled
from thframe.core.windows import Box, Shape, shape_of, whole

STEM = "{stem}"
_RECTANGLE = re.compile(r"[\s(\[]*" + r"\s*[,;\s]\s*".join([r"(-?\d+)"] * 4) + r"[\s)\]]*")


def is_rectangle(roi: Any) -> bool:
    return isinstance(roi, str) and bool(_RECTANGLE.fullmatch(roi))


def roi_file(roi: Any, image: Any) -> Path | None:
    """Return the file that holds an image's region of interest, if a file does."""
    if not isinstance(roi, str | os.PathLike) or is_rectangle(roi):
        return None
    if STEM not in (pattern := os.fspath(roi)):
        return Path(pattern)
    if not isinstance(image, str | os.PathLike):
        raise InputError(f"the roi {pattern} needs an image that has a file name, not an array")
    from thframe.io.detection import stem_of

    return Path(pattern.replace(STEM, stem_of(Path(image))))


def within_roi(source: Source, roi: Any, image: Any) -> Source:
    """Leave out what lies outside the region. `image` is what the source was opened from."""
    if is_rectangle(roi):
        return source.keeping(_rectangle(roi, source))
    mask = _mask(roi, roi_file(roi, image), source)
    covered = _covered_axes(mask.shape, source.shape, source.axes)

    def call(box: Box) -> Call:
        return Call(partial(_spread, covered, box), [(mask, tuple(box[n] for n in covered))])

    return source.keeping(Tiled(source.shape, call, [mask], backend=source.pixels.backend))


def _mask(roi: Any, file: Path | None, source: Source) -> Tiled:
    """Return it in tiles if it is stored as the image is, and otherwise in memory."""
    if file is None and not getattr(roi, "chunks", None):
        return Tiled.of(_nonzero(as_numbers(roi, "the roi")))
    from thframe.io.reading import as_mask, open_mask
    from thframe.sources.stored import open_raster, open_stored

    if file is None:
        axes = "TZYX"[-len(roi.shape) :].rjust(len(roi.shape), "Q")
        opened = open_stored(roi, axes, None, False)[0]
    else:
        opened = open_raster(open_mask(file, source.axes))
    mask = opened.map(
        lambda tile: tile.replace(pixels=as_mask(tile), axes=tile.axes[: len(tile.shape)])
    )
    is_alike = type(mask.pixels.backend) is type(source.pixels.backend)
    return mask.pixels if is_alike else Tiled.of(mask.load_if_it_fits().pixels)


def _nonzero(values: Array) -> Mask:
    return values if values.dtype.kind == "b" else np.nan_to_num(values) != 0


def _covered_axes(roi: Shape, shape: Shape, axes: str) -> list[int]:
    """Return which of an image's axes a roi of this shape spans: its plane, or its last ones."""
    plane = [n for n, axis in enumerate(axes) if axis in "YX"]
    for covered in (plane, list(range(len(shape)))[-len(roi) :]):
        if roi == tuple(shape[n] for n in covered):
            return covered
    raise InputError(
        f"the roi has shape {roi}, but the image {shape}; give a mask of the image or of one "
        'plane, or a rectangle as the text "x,y,width,height"'
    )


def _spread(covered: list[int], box: Box, mask: Mask) -> Mask:
    others = [axis for axis in range(len(box)) if axis not in covered]
    return np.broadcast_to(np.expand_dims(mask, others), shape_of(box))


def _rectangle(text: str, source: Source) -> Tiled:
    x, y, width, height = map(int, re.findall(r"-?\d+", text))
    sizes = {"Y": 1} | dict(zip(source.axes, source.shape, strict=True))
    spans = {"X": slice(x, x + width), "Y": slice(y, y + height)}
    if not all(max(span.start, 0) < min(span.stop, sizes[axis]) for axis, span in spans.items()):
        raise InputError(
            f"the roi {text} (x, y, width, height) holds no pixel of the image, "
            f"which is {sizes['X']} wide and {sizes['Y']} high"
        )
    box = [
        spans.get(axis, span) for axis, span in zip(source.axes, whole(source.shape), strict=True)
    ]

    def inside(tile: Box) -> Mask:
        mask = np.zeros(shape_of(tile), bool)
        where = (
            slice(max(span.start - at.start, 0), max(span.stop - at.start, 0))
            for span, at in zip(box, tile, strict=True)
        )
        mask[tuple(where)] = True
        return mask

    return Tiled.from_function(inside, source.pixels)
