"""Where an image lies on a map, from GeoTIFF tags or a world file."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.errors import InputError
from thframe.core.geometry import METRES, Geometry
from thframe.formats import as_text

PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, NODATA_TAG = 33550, 33922, 34264, 42113
GEO_TAGS = (PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, 34735, 34736, 34737, 50844)
_GEOGRAPHIC, _PIXEL_IS_POINT, _USER_DEFINED = 2, 2, 32767
# By EPSG code: a unit of ours, and how many of them it is.
_LINEAR_UNITS = {
    9001: ("m", 1.0),
    9002: ("ft", 1.0),
    9003: ("ft", 1200 / 3937 / METRES["ft"]),
    9005: ("ft", 0.3047972654 / METRES["ft"]),
    9036: ("km", 1.0),
    9096: ("ft", 3.0),
}
# GeoTIFF 1.1 leaves the unit to the EPSG registry. These, UTM and some common grids, are in metres.
_IN_METRES = {
    *(*range(32601, 32662), *range(32701, 32762), *range(25828, 25838), *range(26901, 26924)),
    *(2056, 2154, 2193, 3031, 3035, 3395, 3413, 3577, 3857, 5070, 6933, 27700, 28992),
}


def tagged_geometry(page: Any) -> Geometry | None:
    """Return what a TIFF page's GeoTIFF tags say, if it has any."""
    if not (tags := [page.tags[code] for code in GEO_TAGS if code in page.tags]):
        return None
    copies = [
        (t.code, t.dtype, t.count, t.value.encode() if isinstance(t.value, str) else t.value, True)
        for t in tags
    ]
    if (to_map := _to_map(page.tags)) is None:
        return Geometry(native={"geo_tags": copies})
    keys = page.geotiff_tags or {}
    if keys.get("GTRasterTypeGeoKey") == _PIXEL_IS_POINT:
        to_map[:, 2] -= to_map[:, :2].sum(axis=1) / 2
    model = keys.get("GTModelTypeGeoKey")
    is_geographic = model == _GEOGRAPHIC or (model is None and "ProjectedCSTypeGeoKey" not in keys)
    code = int(keys.get("GeographicTypeGeoKey" if is_geographic else "ProjectedCSTypeGeoKey", 0))
    unit, factor = ("", 1.0) if is_geographic else _linear_unit(keys, code)
    return Geometry(
        spacing=_spacing(to_map * factor),
        unit=unit,
        to_map=to_map,
        epsg=code if 0 < code < _USER_DEFINED else None,
        native={"geo_tags": copies},
    )


def world_file_geometry(image: Path) -> Geometry | None:
    """Return what a world file beside an image says: a position, but no unit."""
    stem, ending = str(image).removesuffix(image.suffix), image.suffix[1:]
    short = f"{ending[:1]}{ending[-1:]}w"
    for name in (f"{stem}.{end}" for end in (short, short.upper(), f"{ending}w", "wld")):
        if os.access(name, os.F_OK):
            world = Path(name)
            try:
                numbers = np.array(as_text(world.read_bytes()).replace(",", ".").split(), float)
                to_map = numbers.reshape(3, 2).T.copy()
            except ValueError as error:
                raise InputError(f"its world file, {world.name}, is not six numbers") from error
            to_map[:, 2] -= to_map[:, :2].sum(axis=1) / 2  # from the first pixel's centre
            return Geometry(spacing=_spacing(to_map), to_map=to_map)
    return None


def geo_tags(geometry: Geometry) -> list[tuple[Any, ...]]:
    """Return the tags that put a mask where its source lies."""
    if "geo_tags" in geometry.native or geometry.to_map is None:
        return list(geometry.native.get("geo_tags", ()))
    matrix = np.diag([0.0, 0.0, 0.0, 1.0])
    matrix[:2, [0, 1, 3]] = geometry.to_map
    return [(TRANSFORMATION, "d", 16, matrix.ravel().tolist(), True)]


def _linear_unit(keys: dict[str, Any], projection: int) -> tuple[str, float]:
    code = keys.get("ProjLinearUnitsGeoKey", 9001 if projection in _IN_METRES else 0)
    if code not in _LINEAR_UNITS and (metres := keys.get("ProjLinearUnitSizeGeoKey")):
        return "m", metres
    return _LINEAR_UNITS.get(code, ("", 1.0))


def _spacing(to_map: Floats) -> dict[str, float]:
    """Return a pixel's width and its height, whose product is its area even if it is sheared."""
    (a, b, _), (d, e, _) = to_map.tolist()
    width = math.hypot(a, d)
    return {"Y": abs(a * e - b * d) / width if b or d else e, "X": width} if width else {}


def _to_map(tags: Any) -> Floats | None:
    if TRANSFORMATION in tags:
        return np.reshape(tags[TRANSFORMATION].value, (4, 4))[:2, [0, 1, 3]].astype(float)
    if PIXEL_SCALE not in tags or TIE_POINTS not in tags:
        return None
    width, height, *_ = tags[PIXEL_SCALE].value
    column, row, _, x, y, *_ = tags[TIE_POINTS].value
    if not (width and height):
        return None
    # GDAL takes a negative height for a mistake, and the image as north-up all the same.
    height = abs(height)
    return np.array([[width, 0, x - column * width], [0, -height, y + row * height]], float)
