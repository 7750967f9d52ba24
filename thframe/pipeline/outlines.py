"""A mask's outlines, as polylines and as GeoJSON."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from thframe.core.arrays import Array, Floats, Mask
from thframe.core.image import Image, Window
from thframe.core.regions import label_regions
from thframe.pipeline.rings import trace

if TYPE_CHECKING:
    from thframe.pipeline.segmentation import Segmentation

Polygon = list[list[list[float]]]  # the outer ring, then the holes

LONGITUDE_LATITUDE = 4326  # what GeoJSON means when it names no system


def contours(mask: Mask, image: Image) -> list[Floats]:
    """Return closed polylines midway between the mask's pixels and the others.

    A point has an index for each axis of the mask: (row, column), or (plane, row, column) in a
    stack. A one-dimensional mask counts as row 0.
    """
    axes = image.axes[: mask.ndim]
    lines = []
    for window in image.planes():
        points, bounds = plane_contours(np.atleast_2d(mask[window]))
        if mask.ndim > 1 and "Y" not in axes:
            points = points[:, 1:]
        for axis, index in enumerate(window):
            if not isinstance(index, slice):
                points = np.insert(points, axis, index, axis=1)
        lines += [points[start:stop] for start, stop in pairwise(bounds)]
    return lines


def plane_contours(mask: Mask) -> tuple[Floats, list[int]]:
    """Return the points of all of a plane's contours, and the bounds of each among them."""
    corners, bounds, _ = trace(mask)
    moves = np.diff(corners, axis=0, append=corners[:1])
    lasts = bounds[1:] - 1
    moves[lasts] = np.sign(moves[bounds[:-1]])  # one more step closes the line
    lengths = np.abs(moves[:, 0] + moves[:, 1])
    ends = lengths.cumsum()
    directions = np.sign(moves)
    origins = corners - 0.5 + directions * (0.5 - ends + lengths)[:, None]
    points = origins.repeat(lengths, axis=0)
    points += directions.repeat(lengths, axis=0) * np.arange(len(points))[:, None]
    return points, [0, *ends[lasts].tolist()]


def to_geojson(segmentation: "Segmentation") -> dict[str, Any]:
    """Return the mask as a FeatureCollection, with a feature for each region in each plane.

    Polygons follow the pixels' edges, so their area is exact. Coordinates are the map's for a
    georeferenced image, and otherwise pixels from the top left corner, as QuPath takes them.
    """
    image, geometry = segmentation.prepared, segmentation.image.geometry
    to_map = None if geometry is None else geometry.to_map
    regions, _ = label_regions(segmentation.mask, image.axes)
    features = []
    for window in image.planes():
        plane = _qupath_plane(window, image)
        for region, polygons in _polygons(upright(regions[window], image.axes), to_map):
            shape: dict[str, Any] = {"type": "MultiPolygon", "coordinates": polygons}
            if len(polygons) == 1:
                shape = {"type": "Polygon", "coordinates": polygons[0]}
            properties = {"objectType": "annotation", "region": region, **plane}
            if plane:
                shape["plane"] = plane
            features.append({"type": "Feature", "geometry": shape, "properties": properties})
    collection: dict[str, Any] = {"type": "FeatureCollection"}
    if to_map is not None and geometry.epsg not in (None, LONGITUDE_LATITUDE):
        name = f"urn:ogc:def:crs:EPSG::{geometry.epsg}"
        collection["crs"] = {"type": "name", "properties": {"name": name}}
    return collection | {"features": features}


def upright(plane: Array, axes: str) -> Array:
    """Return a plane of an image with those axes as rows of Y and columns of X."""
    if "Y" not in axes:
        return plane[None]
    return plane.swapaxes(0, 1) if axes.index("X") < axes.index("Y") else plane


def _polygons(regions: Array, to_map: Floats | None) -> Iterator[tuple[int, list[Polygon]]]:
    from scipy import ndimage

    # A valid polygon cannot hang together by a corner, so each part joined by edges is one.
    parts, _ = ndimage.label(regions)
    corners, bounds, owners = trace(parts)
    points: Array = corners[:, ::-1]
    step = 1
    if to_map is not None:
        points = points @ to_map[:, :2].T + to_map[:, 2]
        step = 1 if np.linalg.det(to_map[:, :2]) > 0 else -1  # outer rings run anticlockwise
    listed = points.tolist()
    by_region: dict[int, dict[int, Polygon]] = {}
    at = tuple(owners.T)
    rings = zip(regions[at].tolist(), parts[at].tolist(), pairwise(bounds.tolist()), strict=True)
    for region, part, (start, stop) in rings:
        by_region.setdefault(region, {}).setdefault(part, []).append(listed[start:stop][::step])
    for region in sorted(by_region):
        yield region, list(by_region[region].values())


def _qupath_plane(window: Window, image: Image) -> dict[str, int]:
    """Return a plane's place in a stack. QuPath knows only Z and T, so other axes count as Z."""
    plane: dict[str, int] = {}
    for axis, index, size in zip(image.axes, window, image.shape, strict=True):
        if not isinstance(index, slice):
            key = "t" if axis == "T" else "z"
            plane[key] = plane.get(key, 0) * size + index
    return plane
