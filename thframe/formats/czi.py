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
from thframe.core.read_errors import extra, truncated
from thframe.formats.claimed_size import check_holds, check_plausible
from thframe.formats.lazy_array import Slices, masked, of_frames

_TYPES = {"Gray8": "u1", "Gray16": "u2", "Gray32Float": "f4", "Bgr24": "u1", "Bgr48": "u2"}
_OUTER_AXES = "BVIRHTCZ"  # blocks, views, illuminations, rotations and phases, then the usual


def read(path: Path) -> list[Raster]:
    file, lock = extra("pylibCZIrw.czi", "czi").CziReader(str(path)), threading.Lock()
    scenes = _tiles_by_scene(file, path.stat().st_size)
    metadata = ElementTree.fromstring(file.raw_metadata)
    distances = metadata.iterfind("Metadata/Scaling/Items/Distance")
    metres = {d.get("Id", ""): d.findtext("Value") for d in distances}
    geometry = Geometry(spacing={a: metres.get(a) for a in "ZYX"}, unit="m").in_unit("um")
    channels = metadata.iterfind("Metadata/Information/Image/Dimensions/Channels/Channel")
    names = [channel.get("Name") for channel in channels]
    return [
        _scene(file, lock, scene if len(scenes) > 1 else None, np.array([*tiles]), geometry, names)
        for scene, tiles in sorted(scenes.items())
    ]


def _tiles_by_scene(file: Any, file_bytes: int) -> dict[int, set[tuple[int, ...]]]:
    """Return the left, top, right and bottom of each tile of the finest level."""
    blocks: list[tuple[int, tuple[int, ...], bool]] = []

    def note(_: int, block: Any) -> bool:
        at, scene = block.logicalRect, block.coordinate.to_dict().get("S", 0)
        blocks.append((scene, (at.x, at.y, at.x + at.w, at.y + at.h), not block.compressionModeRaw))
        return True

    file.enumerate_subblocks_subset(note, only_layer0=True)
    scenes: dict[int, set[tuple[int, ...]]] = defaultdict(set)
    for scene, (left, top, right, bottom), is_raw in blocks:
        if is_raw:
            check_holds((bottom - top, right - left), file_bytes, 1)
        check_plausible((bottom - top, right - left), file_bytes, 1 << 15)  # as Zstandard can
        scenes[scene].add((left, top, right, bottom))
    ranges = file.total_bounding_box_no_pyramid
    if np.prod([ranges[axis][1] for axis in _OUTER_AXES if axis in ranges], dtype=float) > len(
        blocks
    ):
        raise truncated("planes are missing")
    return scenes


def _scene(
    file: Any, lock: Any, scene: int | None, tiles: Array, geometry: Geometry, names: list[Any]
) -> Raster:
    ranges, types = file.total_bounding_box_no_pyramid, set(file.pixel_types.values())
    outer = {a: ranges[a][1] for a in _OUTER_AXES if a in ranges and ranges[a][1] > 1}
    is_colour = any(kind.startswith("Bgr") for kind in types)
    if is_colour and "C" in outer:
        raise InputError("each of its channels is itself in colour; export one channel")
    if unknown := types - _TYPES.keys():
        raise InputError(f"its pixels are {unknown.pop()}; export it as TIFF")
    left, top = tiles[:, :2].min(axis=0).tolist()
    tiles = tiles - [left, top, left, top]
    width, height = tiles[:, 2:].max(axis=0).tolist()

    def read_frame(index: tuple[int, ...], where: Slices) -> Array:
        y, x = where[:2]
        box = left + x.start, top + y.start, x.stop - x.start, y.stop - y.start
        with lock:
            part = file.read(box, dict(zip(outer, index, strict=True)), scene)
        return part[..., ::-1][..., where[2]] if is_colour else part[..., 0]

    def is_covered(where: Slices) -> Mask:
        y, x = where[len(outer) :][:2]
        covered = np.zeros((y.stop - y.start, x.stop - x.start), bool)
        for x0, y0, x1, y1 in (tiles - [x.start, y.start] * 2).clip(0).tolist():
            covered[y0:y1, x0:x1] = True
        return covered[..., None] if is_colour else covered

    shape = (*outer.values(), height, width, *[3] * is_colour)
    array = of_frames(
        shape, np.result_type(*map(_TYPES.__getitem__, types)), len(outer), read_frame
    )
    return Raster(
        array if len(tiles) == 1 else masked(array, is_covered),  # a mosaic may have gaps
        "".join(outer) + "YX" + "S" * is_colour,
        geometry,
        names if len(names) == outer.get("C") else (),
    )
