"""Number a mask's objects by a recipe's `objects`, and drop those that it does not want."""

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from thframe.core.arrays import Array, Integers, Mask
from thframe.core.errors import PluginError
from thframe.core.image import Image
from thframe.core.numbering import Numbering
from thframe.core.objects import Objects
from thframe.core.runs import Runs
from thframe.core.source import Source
from thframe.core.tiled import Tiled
from thframe.core.windows import Shape
from thframe.objects.connected import Connected
from thframe.pipeline.dropping import wanted
from thframe.pipeline.measuring import Measure, measure, positions
from thframe.pipeline.reading_order import ReadingOrder

if TYPE_CHECKING:
    from thframe.pipeline.segmentation import Segmentation

LEAST_HALO = 8  # with less, the tiles of a wide image would be thin bands that cut every object
MOST_WINDOW_PIXELS = 1 << 25
WINDOW_HALOS = 6  # a tile is four halos wide, and has one on each side


def objects_of(segmentation: "Segmentation") -> Tiled:
    """Return each pixel's object, from 1."""
    method, source = segmentation.result.recipe.objects, segmentation.source
    order = ReadingOrder(source, method.per_slice)
    image = segmentation.layers.prepared if method.splits or method.reads_values else source
    numbering = number(method, segmentation.tiled_mask, image)
    if (kept := wanted(method, numbering, segmentation)) is not None:
        numbering.keep(kept)
    labels = order.back(numbering.labels)
    return labels.loaded() if source.in_memory else labels


def number(method: Objects, mask: Tiled, image: Source) -> Numbering:
    """Number all the objects, with the axes in `ReadingOrder`."""
    order = ReadingOrder(image, method.per_slice)
    image = image.replace(dimensions=len(order.voxel))
    if method.reads_values:
        image = image.without_nan()
    arrays = [order.of(each) for each in (mask, *(image.arrays if method.reads_values else ()))]
    halo = tuple(LEAST_HALO * joins for joins in order.joined)
    if method.splits and not mask.backend.in_memory:
        halo = _halo_for(number(Connected(per_slice=method.per_slice), mask, image), order)
    header = image.tile_header.replace(axes=image.header.spatial_axes)
    label = partial(_label, method, method.measure_mask(mask, image), header)
    return Numbering(label, arrays, halo, order.strides)


def _halo_for(regions: Numbering, order: ReadingOrder) -> Shape:
    """Return a halo that shows each tile the whole of its regions, as far as memory allows."""
    labels = regions.labels
    found = measure(labels, order.voxel, {"positions": Measure(positions)})["positions"]
    halo = (found.greatest - found.least + 1).max(axis=1, initial=LEAST_HALO) * order.joined
    while math.prod(np.clip(WINDOW_HALOS * halo, 1, labels.shape)) > MOST_WINDOW_PIXELS:
        spatial = halo[-len(order.voxel) :]
        spatial[np.where(spatial > LEAST_HALO, spatial * order.voxel, 0).argmax()] *= 0.9
    return tuple(map(math.ceil, halo))


def _label(
    method: Objects,
    measured: Mapping[str, Any],
    header: Image,
    mask: Mask,
    pixels: Array | None = None,
    valid: Mask | None = None,
) -> tuple[Runs, Integers]:
    """Return the runs of the objects in each plane or volume of a window, and their numbers."""
    pixels = np.broadcast_to(np.float32(0), mask.shape) if pixels is None else pixels
    found, numbers, taken = [], [], 0
    for part, index in enumerate(np.ndindex(mask.shape[: -len(header.axes)])):
        image = header.replace(pixels=pixels[index], valid=None if valid is None else valid[index])
        labels = method.apply(mask[index].copy(), image, **measured)  # it may write to its mask
        if getattr(labels, "shape", None) != image.shape or labels.dtype.kind not in "iu":
            raise PluginError(f"{method.title} must return an integer array of shape {image.shape}")
        runs, own = Runs.of(mask[index]).divided(labels)
        first_row = part * math.prod(image.shape[:-1])
        found.append((runs.rows + first_row, runs.starts, runs.stops))
        distinct, own = np.unique(own, return_inverse=True)
        numbers.append(own + taken)
        taken += len(distinct)
    return Runs(mask.shape, *map(np.concatenate, zip(*found, strict=True))), np.concatenate(numbers)
