"""Which pixels of a TIFF count: its nodata value, mask band and alpha, and no information bar."""

from collections.abc import Callable
from pathlib import Path

import attrs
import numpy as np

from thframe.core.arrays import Mask
from thframe.core.raster import Raster
from thframe.formats.electron_microscopes import information_bar
from thframe.formats.gdal_sidecars import mask_beside, nodata_of
from thframe.formats.georeferencing import NODATA_TAG
from thframe.formats.lazy_array import Slices, masked
from thframe.formats.tiff_array import TiffArray
from thframe.formats.tiff_metadata import gdal_items


def with_validity(raster: Raster, path: Path) -> Raster:
    """Leave out of a raster, whose array is a `TiffArray`, what its file says is no data."""
    stored, page = raster.array, raster.array.keyframe
    tests = [_mask_band(stored, path), _inner_alpha(stored), _nodata_colour(stored)]
    if (bar := information_bar(page)) is not None:
        tests.append(lambda where: _above(bar, where, stored.axes))
        note = f"the information bar, from row {bar} down, was left out"
        raster = attrs.evolve(raster, notes=(note,))
    array = stored
    for is_valid in filter(None, tests):
        array = masked(array, is_valid)
    return attrs.evolve(raster, array=array, nodata=nodata_of(path, page.tags.valueof(NODATA_TAG)))


def _mask_band(stored: TiffArray, path: Path) -> Callable[[Slices], Mask] | None:
    plane = stored.keyframe.imagelength, stored.keyframe.imagewidth
    inside = [s for s in stored.file.tiff.series if s.keyframe.is_mask and s.shape == plane]
    band = TiffArray(stored.file, inside[:1]) if inside else mask_beside(path, plane)
    if band is None:
        return None

    def is_valid(where: Slices) -> Mask:
        spans = dict(zip(stored.axes, where, strict=True))
        values = band[tuple(spans[axis] for axis in band.axes)] != 0
        order = [band.axes.index(axis) for axis in stored.axes if axis in band.axes]
        spread = tuple(slice(None) if axis in band.axes else None for axis in stored.axes)
        return values.transpose(order)[spread]

    return is_valid


def _inner_alpha(stored: TiffArray) -> Callable[[Slices], Mask] | None:
    """Alpha that further bands follow stays a channel, so that they keep their numbers."""
    page = stored.keyframe
    kinds = [0] * (page.samplesperpixel - len(page.extrasamples)) + [*page.extrasamples]
    if "S" not in stored.axes or kinds[-1] or not any(kinds):
        return None
    alpha = next(slice(n, n + 1) for n, kind in enumerate(kinds) if kind)
    return lambda where: stored[_with_samples(where, stored.axes, alpha)] != 0


def _nodata_colour(stored: TiffArray) -> Callable[[Slices], Mask] | None:
    """GDAL can name a value for each band, which are no data only all together."""
    items = [item for item in gdal_items(stored.keyframe) if item.get("name") == "NODATA_VALUES"]
    if not items or "S" not in stored.axes:
        return None
    colour = np.array((items[0].text or "").split(), float)
    colour = colour.reshape([-1 if axis == "S" else 1 for axis in stored.axes])

    def is_valid(where: Slices) -> Mask:
        values = stored[_with_samples(where, stored.axes, slice(None))]
        return (values != colour).any(axis=stored.axes.index("S"), keepdims=True)

    return is_valid


def _with_samples(where: Slices, axes: str, samples: slice) -> Slices:
    return tuple(samples if axis == "S" else span for axis, span in zip(axes, where, strict=True))


def _above(row: int, where: Slices, axes: str) -> Mask:
    rows = where[axes.index("Y")]
    return np.arange(rows.start, rows.stop).reshape([-1 if a == "Y" else 1 for a in axes]) < row
