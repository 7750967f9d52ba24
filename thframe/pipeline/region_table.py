"""Measure each connected region of a mask."""

import math
from typing import TYPE_CHECKING

import numpy as np

from thframe.core.arrays import Array, Floats, Integers, Mask
from thframe.core.geometry import Geometry
from thframe.core.image import Image
from thframe.core.regions import gradient_magnitude, label_regions, stability

if TYPE_CHECKING:
    from thframe.pipeline.segmentation import Segmentation

BAND_PIXELS = 1 << 15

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
    mask, image = segmentation.mask, segmentation.prepared
    regions, count = label_regions(mask, image.axes)
    where = np.flatnonzero(mask)
    owners = regions.ravel()[where].astype(np.intp) - 1
    area = np.bincount(owners, minlength=count)

    def mean(values: Array) -> Floats:
        return np.bincount(owners, values, minlength=count) / area

    table: dict[str, Array] = {"region": np.arange(1, count + 1), "area": area}
    table["perimeter"] = _perimeters(mask, regions, count, image)
    for axis, letter in enumerate(image.axes):
        name = letter.lower() + str(axis) * (image.axes.count(letter) > 1)
        stride = math.prod(mask.shape[axis + 1 :])
        table[f"centroid_{name}"] = mean(where // stride % mask.shape[axis])
    table["mean"] = mean(source_of(segmentation).gray().pixels[mask].astype(np.float64))
    table["stability"] = stability(regions, count, image, _gradient(mask, image))
    return table | _in_real_units(table, image.axes, segmentation.image.geometry)


def source_of(segmentation: "Segmentation") -> Image:
    """Return the input or, if its channels are not colours, the gray that the recipe made."""
    image = segmentation.image
    has_gray = image.axes[-1] != "C" or image.pixels.shape[-1] == 1
    return image if has_gray else segmentation.prepared.replace(geometry=image.geometry)


def _gradient(mask: Mask, image: Image) -> Floats:
    """Return the gradient wherever the mask is, in bands, which is quicker and saves memory."""
    gradient = np.zeros(mask.shape)
    for window in image.planes():
        plane, inside, filled = image.window(window), mask[window], gradient[window]
        rows = max(8, BAND_PIXELS * len(inside) // inside.size)
        for start in range(0, len(inside), rows):
            if inside[start : start + rows].any():
                first = max(start - 1, 0)
                band = gradient_magnitude(plane.window((slice(first, start + rows + 1),)))
                filled[start : start + rows] = band[start - first :][:rows]
    return gradient


def _perimeters(mask: Mask, regions: Integers, count: int, image: Image) -> Floats:
    totals = np.zeros(count + 1)
    for window in image.planes():
        inside = np.pad(np.atleast_2d(mask[window]), 1)
        border = inside.copy()
        border[1:-1, 1:-1] &= ~(
            inside[:-2, 1:-1] & inside[2:, 1:-1] & inside[1:-1, :-2] & inside[1:-1, 2:]
        )
        flat, width = border.ravel().view(np.uint8), border.shape[1]
        at = np.flatnonzero(border)
        sides = sum(flat[at + step] for step in (-width, -1, 1, width))
        corners = sum(flat[at + step] for step in (-width - 1, 1 - width, width - 1, width + 1))
        owners = np.atleast_2d(regions[window])[at // width - 1, at % width - 1]
        np.add.at(totals, owners, _LENGTHS[sides, corners])
    return totals[1:]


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
