"""TIFF: plain, ImageJ, OME, GeoTIFF and slide scanners'."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from thframe.core.errors import InputError
from thframe.core.image import COLOURS
from thframe.core.limits import check_fits_in_memory
from thframe.core.raster import Raster
from thframe.core.read_errors import truncated
from thframe.formats.tiff_array import TiffArray
from thframe.formats.tiff_metadata import NODATA_TAG, channel_names, geometry_of

_DAMAGE = re.compile(
    r"invalid (\w+ )?offset|corrupted|missing|failed to (re)?(shape|read)|not match"
)


def read(path: Path) -> Raster:
    with _failing_on_damage():
        tiff = tifffile.TiffFile(path)
        try:
            array = TiffArray(tiff, _main_series(tiff))
        except BaseException:
            tiff.close()
            raise
    page, axes = array.keyframe, array.axes
    _check_compression(page)
    orientation = int(page.tags.valueof("Orientation", 1))
    is_colour = page.photometric == PHOTOMETRIC.RGB or (
        page.photometric == PHOTOMETRIC.YCBCR and page.compression in (6, 7, 33003, 33005)
    )
    details: dict[str, Any] = {"geometry": geometry_of(tiff, page, is_sideways=orientation > 4)}
    if page.photometric > PHOTOMETRIC.MASK and not is_colour:
        return _through_pillow(path, array, details)

    # OpenCV writes RGBA without saying what the fourth sample is.
    extras = page.extrasamples or [is_colour and page.samplesperpixel == 4]
    details["has_alpha"] = "S" in axes and extras[-1] > 0
    details["channel_names"] = channel_names(tiff) if "C" in axes else ()
    if "S" in axes and "C" in axes:
        raise InputError("each of its channels is itself in colour; export one channel")
    if "S" in axes and not (is_colour and page.samplesperpixel - details["has_alpha"] == 3):
        axes = axes.replace("S", "C")
        details["channel_names"] = channel_names(tiff) or (COLOURS if is_colour else ())
    if page.photometric == PHOTOMETRIC.PALETTE and not tiff.is_imagej:
        colours = page.colormap.T
        details["palette"] = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
    if (nodata := page.tags.valueof(NODATA_TAG)) is not None:
        details["nodata"] = float(nodata.replace(",", "."))
    if orientation == 1:
        return Raster(array, axes, **details)
    from thframe.formats.pictures import upright

    check_fits_in_memory(
        array.shape, array.dtype.itemsize, "a turned TIFF is read whole", "crop it"
    )
    return Raster(upright(array[(slice(None),) * len(axes)], axes, orientation), axes, **details)


def _main_series(tiff: Any) -> list[Any]:
    """Return the series to stack, leaving out thumbnails, labels and coarser levels."""
    if not tiff.series:
        raise truncated("it holds no image")
    len(tiff.pages)  # walks the chain of pages, so that a break in it is noticed
    largest = max(tiff.series, key=lambda series: series.size)
    area = _area(largest)
    main = [
        series
        for series in tiff.series
        if series is largest
        or not (
            series.keyframe.is_reduced
            or series.keyframe.is_mask
            or series.name.lower().startswith(("thumbnail", "label", "macro", "overview"))
            or _area(series) * 16 <= area
        )
    ]
    if len({(series.shape, series.dtype) for series in main}) > 1:
        shapes = ", ".join(f"{series.shape} {series.dtype}" for series in main[:4])
        raise InputError(f"it holds images of different sizes or types ({shapes}); save each apart")
    promised = (tiff.imagej_metadata or {}).get("images", 1)
    found = sum(series.size // _area(series) for series in tiff.series)
    if found < promised:
        raise truncated(f"it holds {found} of {promised} planes")
    return main


def _area(series: Any) -> int:
    return series.keyframe.imagelength * series.keyframe.imagewidth


def _check_compression(page: Any) -> None:
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise InputError(f"its compression, {name}, has no decoder; export it with LZW or none")


def _through_pillow(path: Path, array: TiffArray, details: dict[str, Any]) -> Raster:
    """Read CMYK, Lab and YCbCr, which tifffile leaves as they are stored."""
    from thframe.formats import pictures

    if array.keyframe.photometric > PHOTOMETRIC.CIELAB or array.dtype.itemsize > 1:
        space = getattr(array.keyframe.photometric, "name", "unknown")
        raise InputError(f"its colours are {array.dtype} {space}; export it as RGB or gray")
    picture = pictures.read(path)
    return Raster(picture.array, picture.stored_axes, has_alpha=picture.has_alpha, **details)


@contextmanager
def _failing_on_damage() -> Iterator[None]:
    """Raise for the damage that tifffile only logs before it returns what is left."""
    thread, logged = threading.get_ident(), []

    def hold_back(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            logged.append(record.getMessage())
        return record.thread != thread

    logger = logging.getLogger("tifffile")
    logger.addFilter(hold_back)
    try:
        yield
    finally:
        logger.removeFilter(hold_back)
    for message in filter(_DAMAGE.search, logged):
        raise truncated(re.sub(r"<.*> ", "", message))
