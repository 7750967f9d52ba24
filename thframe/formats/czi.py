"""Zeiss CZI, through Zeiss's own library."""

import threading
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from thframe.core.arrays import Array, Mask
from thframe.core.errors import InputError
from thframe.core.geometry import Geometry
from thframe.core.raster import Raster
from thframe.core.read_errors import extra
from thframe.formats.claimed_size import check_holds, check_plausible
from thframe.formats.lazy_array import LazyArray, Slices, masked, of_frames

_TYPES = {"Gray8": "u1", "Gray16": "u2", "Gray32Float": "f4", "Bgr24": "u1", "Bgr48": "u2"}
_OUTER_AXES = "BVIRHTCZ"  # blocks, views, illuminations, rotations and phases, then the usual


#: The left, top, right and bottom of each tile, by the coordinates of its plane.
Tiles = dict[tuple[int, ...], list[tuple[int, int, int, int]]]


def read(path: Path) -> list[Raster]:
    file, lock = extra("pylibCZIrw.czi", "czi").CziReader(str(path)), threading.Lock()
    scenes = _tiles_by_scene(file, file_bytes := path.stat().st_size)
    metadata = ElementTree.fromstring(file.raw_metadata)
    distances = metadata.iterfind("Metadata/Scaling/Items/Distance")
    metres = {d.get("Id", ""): d.findtext("Value") for d in distances}
    geometry = Geometry(spacing={a: metres.get(a) for a in "ZYX"}, unit="m").in_unit("um")
    channels = metadata.iterfind("Metadata/Information/Image/Dimensions/Channels/Channel")
    names = [channel.get("Name") for channel in channels]
    rasters = []
    for scene, tiles in sorted(scenes.items()):
        array, axes = _scene(file, lock, scene if len(scenes) > 1 else None, tiles)
        check_plausible(array.shape, file_bytes)
        is_named = "C" in axes and array.shape[axes.index("C")] == len(names)
        rasters.append(Raster(array, axes, geometry, names if is_named else ()))
    return rasters


def _tiles_by_scene(file: Any, file_bytes: int) -> dict[int, Tiles]:
    """Return the tiles of the finest level."""
    scenes: dict[int, Tiles] = defaultdict(lambda: defaultdict(list))
    uncompressed = []

    def note(_: int, block: Any) -> bool:
        box, at = block.logicalRect, block.coordinate.to_dict()
        plane = tuple(at.get(axis, 0) for axis in _OUTER_AXES)
        scenes[at.get("S", 0)][plane].append((box.x, box.y, box.x + box.w, box.y + box.h))
        if not block.compressionModeRaw:
            uncompressed.append((box.h, box.w))
        return True

    file.enumerate_subblocks_subset(note, only_layer0=True)
    for shape in uncompressed:
        check_holds(shape, file_bytes, 1)
    return scenes


def _scene(file: Any, lock: Any, scene: int | None, tiles: Tiles) -> tuple[LazyArray, str]:
    """Return a scene's pixels and their axes. A mosaic's gaps and skipped planes are masked."""
    first, counts = np.min([*tiles], axis=0), np.ptp([*tiles], axis=0) + 1
    outer, types = np.flatnonzero(counts > 1), set(file.pixel_types.values())
    axes = "".join(_OUTER_AXES[n] for n in outer)
    is_colour = any(kind.startswith("Bgr") for kind in types)
    if is_colour and "C" in axes:
        raise InputError("each of its channels is itself in colour; export one channel")
    if unknown := types - _TYPES.keys():
        raise InputError(f"its pixels are {unknown.pop()}; export it as TIFF")
    dtype, boxes = (
        np.result_type(*map(_TYPES.__getitem__, types)),
        np.concatenate([*tiles.values()]),
    )
    (left, top), (right, bottom) = (
        boxes[:, :2].min(axis=0).tolist(),
        boxes[:, 2:].max(axis=0).tolist(),
    )

    def plane_at(index: tuple[int, ...]) -> tuple[int, ...]:
        plane = first.copy()
        plane[outer] += np.array(index, int)
        return tuple(plane.tolist())

    def read_frame(index: tuple[int, ...], where: Slices) -> Array:
        y, x = where[:2]
        box = left + x.start, top + y.start, x.stop - x.start, y.stop - y.start
        with lock:
            part = file.read(box, dict(zip(_OUTER_AXES, plane_at(index), strict=True)), scene)
        return part[..., ::-1][..., where[2]] if is_colour else part[..., 0]

    def read_coverage(index: tuple[int, ...], where: Slices) -> Mask:
        y, x = where[:2]
        covered = np.zeros((y.stop - y.start, x.stop - x.start), bool)
        for box in tiles.get(plane_at(index), ()):
            x0, y0, x1, y1 = np.subtract(box, [left + x.start, top + y.start] * 2).clip(0)
            covered[y0:y1, x0:x1] = True
        return covered[..., None] if is_colour else covered

    shape = (*counts[outer].tolist(), bottom - top, right - left, *[3] * is_colour)
    array = of_frames(shape, dtype, len(outer), read_frame)
    if len(tiles) < counts.prod() or (boxes != (left, top, right, bottom)).any():
        array = masked(array, of_frames(shape, bool, len(outer), read_coverage).__getitem__)
    return array, axes + "YX" + "S" * is_colour
