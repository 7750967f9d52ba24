"""Nikon ND2."""

import math
import threading
import weakref
from pathlib import Path

import numpy as np

from thframe.core.arrays import Array
from thframe.core.errors import InputError
from thframe.core.geometry import Geometry
from thframe.core.raster import Raster
from thframe.core.read_errors import extra
from thframe.formats.claimed_size import DEFLATE, check_holds
from thframe.formats.lazy_array import Slices, of_frames


def read(path: Path) -> Raster:
    with extra("nd2", "nd2").ND2File(path) as file:
        if file.is_legacy:
            raise InputError("this is the old ND2 that holds JPEG 2000; export it as TIFF")
        sizes, dtype, attributes = dict(file.sizes), file.dtype, file.attributes
        channels = file.metadata.channels or []
    if "S" in sizes and "C" in sizes:
        raise InputError("each of its channels is itself in colour; export one channel")
    outer = {axis: size for axis, size in sizes.items() if axis not in "CYXS"}
    notes = []
    if outer and attributes.sequenceCount < (planned := math.prod(outer.values())):
        slowest = next(iter(outer))
        outer[slowest] = attributes.sequenceCount * outer[slowest] // planned
        notes.append(f"the acquisition was stopped, so axis {slowest} ends at {outer[slowest]}")
    frame = {a: sizes.get(a, 1) for a in "CYXS" if a in sizes or a in "YX"}
    shape = (*outer.values(), *frame.values())
    ratio = DEFLATE if attributes.compressionType == "lossless" else 1
    check_holds(shape, path.stat().st_size, ratio / dtype.itemsize)
    lock = threading.Lock()

    def read_frame(index: tuple[int, ...], where: Slices) -> Array:
        number = np.ravel_multi_index(index, tuple(outer.values())) if outer else 0
        with lock:
            pixels = file.read_frame(number).reshape(tuple(frame.values()))
            # Colour is stored blue first.
            return (pixels[..., ::-1] if "S" in frame else pixels)[where].copy()

    array = of_frames(shape, dtype, len(outer), read_frame)
    file.open()
    weakref.finalize(array, file.close)
    spacing = {}
    for volume in [channel.volume for channel in channels[:1]]:
        known = zip("XYZ", volume.axesCalibration, volume.axesCalibrated, strict=True)
        spacing = {axis: size for axis, size, is_known in known if is_known and axis in sizes}
        spacing = {} if "time" in volume.axesInterpretation else spacing  # a line scan
    names = [channel.channel.name for channel in channels] if "C" in sizes else []
    geometry = Geometry(spacing=spacing, unit="um" if spacing else "")
    return Raster(array, "".join([*outer, *frame]), geometry, names, notes=tuple(notes))
