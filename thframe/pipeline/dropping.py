"""Tell which objects a recipe keeps, by their size, shape, values and place."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from thframe.core.arrays import Floats, Mask
from thframe.core.errors import RecipeError
from thframe.core.numbering import Numbering
from thframe.core.objects import Objects
from thframe.pipeline import shapes
from thframe.pipeline.channels import raw_values
from thframe.pipeline.measuring import Measure, beside_left_out, measure, positions, values
from thframe.pipeline.reading_order import ReadingOrder

if TYPE_CHECKING:
    from thframe.pipeline.segmentation import Segmentation

ROUNDING = 1e-9  # so that 0.3 µm² is three pixels of 0.1 µm²


def wanted(limits: Objects, numbering: Numbering, segmentation: "Segmentation") -> Mask | None:
    """Say which objects are within the limits, measuring only what those need. None is all."""
    order = ReadingOrder(segmentation.source, limits.per_slice)
    voxel, measures = order.voxel, {"positions": Measure(positions)}
    if limits.min_circularity:
        measures |= shapes.boundary_measures(voxel)
    if limits.min_mean is not None or limits.max_mean is not None:
        gray = raw_values(segmentation, limits.mean_channel)
        measures["values"] = Measure(partial(values, None), [order.of(gray)])
    if limits.drop_border and (valid := segmentation.layers.prepared.valid) is not None:
        measures["gaps"] = Measure(partial(beside_left_out, len(voxel)), [order.of(valid)])
    by_place = limits.drop_border, limits.min_size, limits.max_size, limits.max_elongation
    if len(measures) == 1 and not any(by_place) and not limits.min_solidity:
        return None
    header = segmentation.source.header.replace(dimensions=len(voxel))
    sizes = limits.min_size, limits.max_size
    least, most = (None if size is None else header.size_in_pixels(size) for size in sizes)
    labels = numbering.labels
    measured = measure(labels, voxel, measures, with_hulls=bool(limits.min_solidity))
    places = measured["positions"]
    kept = _between(places.counts, least, most, "size")
    if "values" in measured:
        kept &= _between(measured["values"].means[0], limits.min_mean, limits.max_mean, "mean")
    if limits.min_circularity:
        kept &= shapes.circularity(measured, voxel) >= limits.min_circularity
    if limits.min_solidity:
        kept &= shapes.solidity(measured) >= limits.min_solidity
    if limits.max_elongation:
        lengths = shapes.axis_lengths(places, voxel)
        kept &= lengths[0] <= limits.max_elongation * lengths[-1] * (1 + ROUNDING)
    if limits.drop_border:
        for axis in range(-len(voxel), 0):
            if labels.shape[axis] > 1:
                kept &= (places.least[axis] > 0) & (places.greatest[axis] < labels.shape[axis] - 1)
        kept &= measured.get("gaps", 0) == 0
    return kept


def _between(column: Floats, least: float | None, most: float | None, name: str) -> Mask:
    low = -math.inf if least is None else least - ROUNDING * abs(least)
    high = math.inf if most is None else most + ROUNDING * abs(most)
    if low > high:
        raise RecipeError(f"objects: min_{name} is above max_{name}, so no object can be kept")
    return np.logical_and(low <= column, column <= high)
