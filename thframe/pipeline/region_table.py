"""Measure each connected region of a mask."""

import math
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from thframe.core.arrays import Array, Floats, Mask
from thframe.core.geometry import Geometry
from thframe.core.regions import Measure, Regions, area
from thframe.core.runs import Runs
from thframe.core.source import Source
from thframe.pipeline.reading_order import ReadingOrder

if TYPE_CHECKING:
    from thframe.pipeline.segmentation import Segmentation

# The length of outline through a border pixel, by how many border pixels touch its sides (row)
# and its corners (column). These are the weights of scikit-image's `perimeter`.
_LENGTHS = np.zeros((5, 5))
_LENGTHS[2:4, :3] = 1
_LENGTHS[0, 2] = _LENGTHS[1, 3] = math.sqrt(2)
_LENGTHS[1, 1:3] = (1 + math.sqrt(2)) / 2


def region_table(segmentation: "Segmentation") -> dict[str, Array]:
    """Return columns with a row for each region, numbered as in the GeoJSON.

    `area`, `perimeter` and the centroids are in pixels. In a stack, regions join along Z, and their
    area and perimeter are summed over its planes. `mean` is of the source's gray values, and
    `stability` the mean gradient along the edge in the image that was thresholded.
    """
    source, order = segmentation.source, ReadingOrder(segmentation.source)
    mask = order.of(segmentation.tiled_mask)
    across = [0] * (len(mask.shape) - 2)
    prepared = order.of(segmentation.layers.prepared.values)
    outline = mask.map(_outline, prepared, halo=[*across, 2, 2])
    measures: dict[str, Measure] = {"area": area, "perimeter": outline.map(itemgetter(0))}
    for axis, letter in enumerate(source.axes):
        name = letter.lower() + str(axis) * (source.axes.count(letter) > 1)
        measures[f"centroid_{name}"] = partial(_sum_of_indices, order.stored.index(axis))
    measures["mean"] = order.of(measured_source(segmentation).gray().values)
    measures |= {"stability": outline.map(itemgetter(1)), "edge": outline.map(itemgetter(2))}
    sums = Regions(mask, measures, joined=order.joined, strides=order.strides).sums
    sums["stability"] /= np.maximum(sums.pop("edge"), 1)
    for name, column in sums.items():
        if name.startswith(("centroid", "mean")):
            column /= sums["area"]
    table = {"region": np.arange(1, len(sums["area"]) + 1), **sums}
    table["area"] = sums["area"].astype(np.int64)
    return table | _in_real_units(table, source.axes, source.header.geometry)


def measured_source(segmentation: "Segmentation") -> Source:
    """Return the input or, if its channels are not colours, the gray that the recipe made."""
    header = segmentation.source.header
    if header.axes[-1] != "C" or header.pixels.shape[-1] == 1:
        return segmentation.source
    return segmentation.layers.prepared.replace(geometry=header.geometry)


def _sum_of_indices(axis: int, runs: Runs) -> Array:
    indices = (*runs.indices, (runs.starts + runs.stops - 1) / 2)
    return indices[axis] * runs.lengths


def _outline(mask: Mask, values: Floats) -> tuple[Floats, Floats, Mask]:
    """Return each pixel's length of outline, and its gradient and whether that counts.

    The gradient counts beside the background, unless a pixel that it needs is left out.
    """
    inner = np.zeros_like(mask)
    inner[..., 1:-1, 1:-1] = mask[..., 2:, 1:-1] & mask[..., :-2, 1:-1]
    inner[..., 1:-1, 1:-1] &= mask[..., 1:-1, 2:] & mask[..., 1:-1, :-2]
    border = np.pad(mask & ~inner, [(0, 0)] * (mask.ndim - 2) + [(1, 1)] * 2).view(np.uint8)
    (height, width), padded_width = mask.shape[-2:], border.shape[-1]
    at, padded = np.flatnonzero(mask & ~inner), np.flatnonzero(border.view(bool))
    sides = (-padded_width, -1, 1, padded_width)
    corners = (-padded_width - 1, 1 - padded_width, padded_width - 1, padded_width + 1)
    touching = tuple(sum(border.take(padded + step) for step in s) for s in (sides, corners))
    squares, is_edge = np.zeros(len(at)), np.zeros(len(at), bool)
    mask, values = np.ascontiguousarray(mask), np.ascontiguousarray(values)
    for index, size, stride in ((at // width % height, height, width), (at % width, width, 1)):
        before, after = at - stride * (index > 0), at + stride * (index < size - 1)
        is_edge |= ~(mask.take(before) & mask.take(after))
        rise = np.subtract(values.take(after), values.take(before), dtype=np.float64)
        squares += (rise / np.maximum((after - before) // stride, 1)) ** 2
    is_edge &= np.isfinite(squares)
    lengths, gradient, counts = np.zeros(mask.shape), np.zeros(mask.shape), np.zeros_like(mask)
    lengths.put(at, _LENGTHS[touching])
    gradient.put(at[is_edge], np.sqrt(squares[is_edge]))
    counts.put(at[is_edge], True)
    return lengths, gradient, counts


def _in_real_units(
    table: dict[str, Array], axes: str, geometry: Geometry | None
) -> dict[str, Array]:
    """Return the regions' sizes in the file's unit, and their centroids on its map."""
    columns: dict[str, Array] = {}
    if geometry is None or "Y" not in axes:
        return columns
    if geometry.unit and {"X", "Y"} <= geometry.spacing.keys():
        spanned = [axis for axis in "ZYX" if axis in axes and axis in geometry.spacing]
        size = abs(math.prod(geometry.spacing[axis] for axis in spanned))
        name = f"volume_{geometry.unit}3" if "Z" in spanned else f"area_{geometry.unit}2"
        columns[name] = table["area"] * size
    if geometry.to_map is not None:
        x, y = table["centroid_x"] + 0.5, table["centroid_y"] + 0.5
        columns["map_x"], columns["map_y"] = geometry.to_map @ np.array([x, y, np.ones_like(x)])
    return columns
