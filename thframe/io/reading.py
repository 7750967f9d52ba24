"""Read a file by what it holds, whatever it is called."""

import os
import stat
from importlib import import_module
from pathlib import Path

import attrs
import numpy as np

from thframe.core.arrays import Mask
from thframe.core.errors import InputError
from thframe.core.histogram import Histogram
from thframe.core.image import Image
from thframe.io.faults import reading
from thframe.io.formats import HEAD_BYTES, format_of
from thframe.io.raster import Raster

PathLike = str | os.PathLike[str]


def open_file(path: PathLike, axes: str | None = None) -> Raster | Histogram:
    """Open an image, leaving its pixels on disk where the format allows, or a saved histogram."""
    name, path = os.fspath(path), Path(path)
    with reading(name):
        opened = import_module(f"thframe.io.formats.{_format(path)}").open_file(path)
        if isinstance(opened, Histogram):
            return opened
        return attrs.evolve(opened if axes is None else opened.with_axes(axes), name=name)


def read(path: PathLike) -> Image | Histogram:
    """Read a whole image into memory, or a saved histogram."""
    opened = open_file(path)
    return opened.load() if isinstance(opened, Raster) else opened


def open_mask(path: PathLike) -> Raster:
    """Open a region of interest or a true mask. `as_mask` makes booleans of any part of it."""
    opened = open_file(path)
    if isinstance(opened, Histogram):
        raise InputError(f"{path}: this is a histogram, not a mask; give an image")
    return opened


def read_mask(path: PathLike) -> Mask:
    """Read a region of interest or a true mask: true where a pixel is neither 0 nor left out."""
    return as_mask(open_mask(path).load())


def as_mask(image: Image) -> Mask:
    image = image.finite()
    is_lossy = image.geometry is not None and image.geometry.native.get("lossy")
    if is_lossy:  # JPEG leaves ripples around every edge
        gray = image.gray().pixels
        mask = gray > gray.max() / 2
    else:
        mask = np.any(image.pixels, axis=-1) if image.has_channels else image.pixels != 0
    return mask if image.valid is None else mask & image.valid


def _format(path: Path) -> str:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        return "zarr"
    if not stat.S_ISREG(mode):
        raise InputError("this is a pipe or a device, not a file; save its contents first")
    with path.open("rb") as file:
        return format_of(file.read(HEAD_BYTES))
