"""One plane of a segmentation, cut down to what a picture can show."""

import math
from itertools import islice
from typing import Any

import attrs
import numpy as np

from thframe.core.arrays import Array, Mask
from thframe.core.errors import InputError
from thframe.core.geometry import Geometry
from thframe.core.histogram import as_numbers
from thframe.core.image import Image, Window
from thframe.core.tiled import together
from thframe.core.windows import shape_of
from thframe.pipeline.channels import measured_source
from thframe.pipeline.segmentation import Segmentation

SIDE = 1600
SATURATED = 0.001  # of the pixels may clip at each end, so that hot ones do not dim the rest
MOST_ELONGATED = 6
STRIPES = np.array([(95, 100, 115), (140, 145, 160)])  # over the pixels that were left out


@attrs.frozen(eq=False)
class View:
    """Every few pixels of a plane, in rows of Y and columns of X.

    Attributes:
        rgb: The source, as bytes, with its contrast stretched unless it is 8-bit colour.
        labels: Each pixel's class, where there are more than two `classes`.
        shape: The rows and columns of the whole plane.
        aspect: The height of the picture over its width.
        caption: Which plane of a stack this is.
        objects: Each pixel's object, if those are to be outlined in place of the mask.
    """

    rgb: Array
    mask: Mask
    labels: Array | None
    truth: Mask | None
    classes: int
    shape: tuple[int, int]
    aspect: float
    caption: str
    geometry: Geometry | None
    surface: Array | None = None
    objects: Array | None = None

    @classmethod
    def of(
        cls,
        segmentation: Segmentation,
        truth: Any = None,
        plane: int | None = None,
        side: int = SIDE,
        with_surface: bool = False,
    ) -> "View":
        """Take a plane, counted from 0, at no more than `side` pixels each way."""
        if not isinstance(segmentation, Segmentation):
            raise InputError("only a segmentation has pixels to show; use thframe.segment")
        source = measured_source(segmentation).loaded_for("an overlay", "crop it").load()
        mask = np.asarray(segmentation.mask)
        truth = None if truth is None else checked_truth(truth, mask.shape)
        windows = list(source.planes())
        if plane is None:
            plane = telling_plane(mask if truth is None else truth, source)
        if not 0 <= plane < len(windows):
            raise InputError(f"there is no plane {plane}: the image has {len(windows)}, from 0")
        window = tuple(
            slice(None, None, math.ceil(size / side)) if isinstance(part, slice) else part
            for part, size in zip(windows[plane], mask.shape, strict=True)
        )

        def cut(array: Array) -> Array:
            return _as_rows(array[window], source.axes).copy()

        rgb = _as_rows(_as_rgb(source.window(window)), source.axes)
        if segmentation.prepared.valid is not None:
            _stripe(rgb, ~cut(segmentation.prepared.valid))
        classes = len(segmentation.result.thresholds) + 1
        rows, columns = _as_rows(mask[windows[plane]], source.axes).shape
        splits = segmentation.result.recipe.objects.splits and truth is None and classes == 2
        return cls(
            rgb,
            cut(mask),
            cut(np.asarray(segmentation.labels)) if classes > 2 else None,
            None if truth is None else cut(truth),
            classes,
            (rows, columns),
            _aspect(rows, columns, source.geometry),
            _caption(window, source),
            source.geometry,
            cut(np.asarray(segmentation.surface)) if with_surface else None,
            cut(np.asarray(segmentation.objects)) if splits else None,
        )

    @classmethod
    def of_objects(cls, segmentation: Segmentation, plane: int, side: int) -> "View":
        """Take a plane with its numbered objects. No more than that is held of a large image."""
        source = measured_source(segmentation)
        header, left_in = source.header, segmentation.layers.prepared.arrays[1:]
        window = next(islice(header.planes(), plane, None))
        spans = zip(window, source.shape, strict=True)
        box = tuple(slice(0, n) if isinstance(w, slice) else slice(w, w + 1) for w, n in spans)
        steps = tuple(math.ceil(size / side) for size in shape_of(box))
        arrays = together(segmentation.tiled_objects, source.pixels, *left_in)
        objects, pixels, *valid = arrays.strided(steps, [box])[0]
        flat = tuple(part if isinstance(part, slice) else 0 for part in window)
        shown = header.replace(pixels=pixels, valid=valid[0] if valid else None).window(flat)
        rgb, objects = _as_rows(_as_rgb(shown), source.axes), _as_rows(objects[flat], source.axes)
        if shown.valid is not None:
            _stripe(rgb, ~_as_rows(shown.valid, source.axes))
        sizes = dict(zip(source.axes, source.shape, strict=True))
        shape, caption = (sizes.get("Y", 1), sizes["X"]), _caption(window, header)
        aspect = _aspect(*shape, header.geometry)
        return cls(
            rgb, objects > 0, None, None, 2, shape, aspect, caption, header.geometry, None, objects
        )


def _aspect(rows: int, columns: int, geometry: Geometry | None) -> float:
    spacing = {} if geometry is None else geometry.spacing
    stretch = spacing["Y"] / spacing["X"] if spacing.get("Y") and spacing.get("X") else 1
    return min(max(stretch * rows / columns, 1 / MOST_ELONGATED), MOST_ELONGATED)


def checked_truth(truth: Any, shape: tuple[int, ...]) -> Mask:
    """Return a true mask as booleans, if it has the image's shape."""
    mask = as_numbers(truth, "the true mask")
    if mask.shape != shape:
        raise InputError(f"the true mask has shape {mask.shape}, but the image {shape}")
    return mask.astype(np.bool_, copy=False)


def telling_plane(mask: Mask, image: Image) -> int:
    """Return the plane nearest the middle of a stack in which the mask has an outline."""
    windows = list(image.planes())
    by_distance = sorted(range(len(windows)), key=lambda n: abs(n - len(windows) // 2))
    outlined = (n for n in by_distance if mask[windows[n]].any() and not mask[windows[n]].all())
    return next(outlined, by_distance[0])


def _as_rows(plane: Array, axes: str) -> Array:
    """Return a plane of an image with those axes as rows of Y and columns of X."""
    if "Y" not in axes:
        return plane[None]
    return plane.swapaxes(0, 1) if axes.index("X") < axes.index("Y") else plane


def _caption(window: Window, image: Image) -> str:
    return ", ".join(
        f"{axis.lower() if axis in 'ZT' else 'plane'} = {index} of 0–{size - 1}"
        for axis, index, size in zip(image.axes, window, image.shape, strict=False)
        if not isinstance(index, slice) and size > 1
    )


def _stripe(rgb: Array, where: Mask) -> None:
    rows, columns = where.nonzero()
    stripe = (rows + columns) // max(1, max(where.shape) // 80) % 2
    rgb[where] = 0.3 * rgb[where] + 0.7 * STRIPES[stripe]


def _as_rgb(plane: Image) -> Array:
    is_colour = plane.axes[-1] == "S"
    if is_colour and plane.pixels.dtype == np.uint8:
        return plane.pixels.copy()
    plane = (plane if is_colour else plane.gray()).finite()
    levels = plane.pixels / np.float64(2)  # halved, so that no difference overflows
    counted = levels.ravel() if plane.valid is None else levels[plane.valid].ravel()
    low = high = 0.0
    if counted.size:
        spread_out = counted[:: 1 + counted.size // 100_000]
        low, high = np.quantile(spread_out, [SATURATED, 1 - SATURATED], method="nearest")
        if low == high:
            low, high = counted.min(), counted.max()
    if low == high:
        shades = np.full(levels.shape, 128, np.uint8)
    else:
        levels = np.fmin(np.fmax(levels, low), high)
        shades = ((levels - low) / (high - low) * 255 + 0.5).astype(np.uint8)
    shades = shades if plane.black is None else 255 - shades
    return shades if is_colour else np.stack([shades] * 3, axis=-1)
