"""Read images, masks and saved histograms."""

import logging
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from thframe.core.arrays import Array, Mask
from thframe.core.errors import InputError, PluginError
from thframe.core.file_format import Reader
from thframe.core.geometry import Geometry
from thframe.core.histogram import Histogram
from thframe.core.image import Image
from thframe.core.raster import Raster
from thframe.core.read_errors import reading
from thframe.formats import DEFAULT_SUFFIX, OVERVIEW_RATIO
from thframe.io.detection import reader_of, split_number

PathLike = str | os.PathLike[str]


def open_file(path: PathLike, axes: str | None = None) -> Raster | Histogram:
    """Open an image, leaving its pixels on disk where the format allows, or a saved histogram.

    `FILE#1` names one of the images in a file that holds several, counted from 0.
    """
    name = os.fspath(path)
    with reading(name):
        file, number = split_number(Path(path))
        reader = reader_of(file)
        opened = reader.read(file)
        if isinstance(opened, Histogram):
            return opened
        raster = _chosen(images_of(opened, reader), number, reader, name)
        geometry = raster.geometry or Geometry()
        geometry = attrs.evolve(geometry, suffix=geometry.suffix or DEFAULT_SUFFIX)
        raster = raster if axes is None else raster.with_axes(axes)
        return attrs.evolve(raster, name=name, geometry=geometry)


def read(path: PathLike) -> Image | Histogram:
    """Read a whole image into memory, or a saved histogram."""
    opened = open_file(path)
    return opened.load() if isinstance(opened, Raster) else opened


def open_mask(path: PathLike, axes: str = "") -> Raster:
    """Open a region of interest or a true mask. `as_mask` makes booleans of any part of it.

    Given the `axes` of its image, it is transposed if one of the two stores X before Y.
    """
    opened = open_file(path)
    if isinstance(opened, Histogram):
        raise InputError(f"{path}: this is a histogram, not a mask; give an image")
    if not axes or ("XY" in axes) == ("XY" in opened.axes):
        return opened
    mask, own = as_truth(opened.load()), opened.axes
    spare = tuple(n for n, axis in enumerate(own) if axis not in axes and mask.shape[n] == 1)
    kept = "".join(axis for n, axis in enumerate(own) if n not in spare)
    return Raster(mask.squeeze(spare).T, kept[::-1], name=opened.name)


def read_mask(path: PathLike, axes: str = "") -> Mask:
    """Read a region of interest or a true mask: true where a pixel is neither 0 nor left out."""
    return as_mask(open_mask(path, axes).load())


def read_truth(path: PathLike, axes: str = "") -> Array:
    """Read a true mask as booleans or, if its objects differ in value or colour, as numbers."""
    return as_truth(open_mask(path, axes).load())


def as_truth(image: Image) -> Array:
    mask = as_mask(image)
    values = image.pixels[mask]
    if _is_lossy(image) or (values == values[:1]).all():
        return mask
    codes = np.zeros(len(values), np.int64)
    for channel in values.reshape(len(values), -1).T:
        distinct, index = np.unique(channel, return_inverse=True)
        codes = codes * len(distinct) + index
    numbers = np.zeros(mask.shape, np.int32)
    numbers[mask] = np.unique(codes, return_inverse=True)[1] + 1
    return numbers


def _is_lossy(image: Image) -> bool:
    return image.geometry is not None and bool(image.geometry.native.get("lossy"))


def as_mask(image: Image) -> Mask:
    image = image.finite()
    if _is_lossy(image):  # compression leaves ripples around every edge
        gray = image.gray().pixels
        mask = gray > gray.max() / 2
    else:
        mask = np.any(image.pixels, axis=-1) if image.has_channels else image.pixels != 0
    return mask if image.valid is None else mask & image.valid


def images_of(opened: object, reader: Reader) -> Sequence[Raster]:
    """Return what a reader made of a file as a list."""
    images: Any = opened if isinstance(opened, list | tuple) else [opened]
    if not all(isinstance(image, Raster) for image in images):
        raise PluginError(f"{reader.title} must return a Raster, a list of them or a Histogram")
    if not images:
        raise InputError("it holds no image")
    return images


def _chosen(images: Sequence[Raster], number: int | None, reader: Reader, name: str) -> Raster:
    if number is not None and number >= len(images):
        raise InputError(f"the file holds {len(images)} image(s), counted from 0")
    if number is not None or len(images) == 1:
        return images[number or 0]
    listed = ", ".join(
        " ".join(filter(None, [f"#{n}", image.name, str(image.shape), str(image.array.dtype)]))
        for n, image in enumerate(images[:6])
    ) + ", ..." * (len(images) > 6)
    if not reader.is_container:
        raise InputError(
            f"it holds images of different sizes, types, channels or series ({listed}); "
            f"name one, as in {name}#0"
        )
    sizes = [math.prod(image.shape) for image in images]
    first = next(n for n, size in enumerate(sizes) if size * OVERVIEW_RATIO > max(sizes))
    note = f"of the file's {len(images)} images ({listed}), this is {name}#{first}"
    logging.getLogger("thframe").warning("thframe: %s", note)
    return attrs.evolve(images[first], notes=(*images[first].notes, note))
