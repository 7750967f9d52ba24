"""TIFF: which of its images is meant, and what its samples stand for."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import attrs
import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from thframe.core.errors import InputError
from thframe.core.geometry import Geometry
from thframe.core.image import COLOURS
from thframe.core.limits import LARGE_BYTES, check_fits_in_memory
from thframe.core.raster import Raster
from thframe.core.read_errors import truncated
from thframe.formats import OVERVIEW_RATIO
from thframe.formats.alpha import drawing_or_image, unpremultiplied
from thframe.formats.gdal_sidecars import position_beside
from thframe.formats.georeferencing import NODATA_TAG, tagged_geometry
from thframe.formats.orientation import ORIENTATION_TAG, apply_orientation, swaps_axes
from thframe.formats.tiff_array import OpenTiff, TiffArray
from thframe.formats.tiff_damage import check_page, failing_on_damage
from thframe.formats.tiff_metadata import calibration, channel_names, transposed
from thframe.formats.tiff_validity import with_validity

_JPEG_CODECS = (6, 7, 33003, 33005)
_SKETCH_SIDE = 6
_SEARCHED_BYTES = 1 << 22
_NOT_THE_IMAGE = ("thumbnail", "label", "macro", "overview", "preview")


def read(path: Path) -> list[Raster]:
    with failing_on_damage():
        file = OpenTiff(path)
        main = _main_series(file.tiff)
        is_stack = len(main) == 1 or len({_likeness(file.tiff, series) for series in main}) == 1
        stacks = [main] if is_stack else [[series] for series in main]
        arrays = [TiffArray(file, stack) for stack in stacks]
    rasters = [_raster(file.tiff, array, path) for array in arrays]
    if smaller := max(0, sum(not s.keyframe.is_mask for s in file.tiff.series) - len(main)):
        note = f"{smaller} other image(s) in the file were taken for overviews or labels"
        rasters = [attrs.evolve(raster, notes=(*raster.notes, note)) for raster in rasters]
    return rasters


def linked_files(path: Path) -> set[Path]:
    """Return the other files of an OME-TIFF that is spread over several."""
    try:
        # To search a small file is quicker than to parse a microscope's tags twice.
        if path.stat().st_size < _SEARCHED_BYTES and b"FileName" not in path.read_bytes():
            return set()
        root = ElementTree.fromstring(OpenTiff(path).tiff.ome_metadata or "<none/>")
    except Exception:  # reading it will name the fault
        return set()
    names = {uuid.get("FileName", path.name) for uuid in root.iterfind(".//{*}UUID")}
    return {path.parent / name for name in names - {path.name}}


def _main_series(tiff: Any) -> list[Any]:
    """Return the series that are not thumbnails, labels, masks or coarser levels."""
    if not tiff.series:
        raise truncated("it holds no image")
    len(tiff.pages)  # walks the chain of pages, so that a break in it is noticed
    promised = (tiff.imagej_metadata or {}).get("images", 1)
    found = sum(series.size // _area(series) for series in tiff.series)
    if found < promised:
        raise truncated(f"it holds {found} of {promised} planes")
    images = [
        series
        for series in tiff.series
        if not (series.keyframe.is_reduced or series.keyframe.is_mask)
        and not series.name.lower().startswith(_NOT_THE_IMAGE)
    ] or [max(tiff.series, key=lambda series: series.size)]
    largest = max(images, key=lambda series: series.size)
    return [series for series in images if not _is_overview(tiff, series, largest)]


def _is_overview(tiff: Any, series: Any, largest: Any) -> bool:
    """Say whether a series is tiny, or shows the largest one at half its scale or less."""
    if _area(series) * OVERVIEW_RATIO <= _area(largest):
        return True
    small, large = series.keyframe, largest.keyframe
    scale = small.imagewidth / large.imagewidth
    is_half = 2 * (small.imagewidth - 1) < large.imagewidth and series is not largest
    if not is_half or abs(small.imagelength - scale * large.imagelength) > 1.5:
        return False
    sizes = [calibration(tiff, each).spacing.get("X") for each in (series, largest)]
    if sizes[0] and sizes[1] and sizes[0] != sizes[1]:
        return sizes[0] > sizes[1]
    if large.nbytes > LARGE_BYTES or min(small.shaped[2:4]) < _SKETCH_SIDE:
        return False
    with np.errstate(all="ignore"):  # a smaller page of a document shows something else
        return bool(np.corrcoef(_sketch(small), _sketch(large))[0, 1] > 0.9)


def _sketch(page: Any) -> list[float]:
    """Return the means of a coarse grid of blocks."""
    check_page(page)
    bands = np.array_split(page.asarray(squeeze=False), _SKETCH_SIDE, axis=2)
    return [block.mean() for band in bands for block in np.array_split(band, _SKETCH_SIDE, axis=3)]


def _likeness(tiff: Any, series: Any) -> tuple[Any, ...]:
    """Return what the images of a stack have in common."""
    stored = series.shape, series.dtype, series.keyframe.photometric
    if series.kind != "ome":
        return stored
    geometry = calibration(tiff, series)
    sizes = (f"{size:.4g} {geometry.unit}" for size in geometry.spacing.values())
    return *stored, *sizes, *channel_names(tiff, series)


def _area(series: Any) -> int:
    return max(1, series.keyframe.imagelength * series.keyframe.imagewidth)


def _raster(tiff: Any, array: TiffArray, path: Path) -> Raster:
    page, series = array.keyframe, array.series[0]
    on_map = _position(page, path)
    geometry = on_map or calibration(tiff, series)
    orientation = 1 if on_map else int(page.tags.valueof(ORIENTATION_TAG, 1))  # as in GDAL
    geometry = transposed(geometry) if swaps_axes(orientation) else geometry
    is_colour = page.photometric == PHOTOMETRIC.RGB or (
        page.photometric == PHOTOMETRIC.YCBCR
        and page.compression in _JPEG_CODECS
        and page.planarconfig == 1
    )
    if page.photometric > PHOTOMETRIC.MASK and not is_colour and page.samplesperpixel > 1:
        return _through_pillow(path, array, geometry)
    raster = with_validity(_samples(tiff, array, is_colour, geometry), path)
    if raster.has_alpha and page.extrasamples[-1:] == (EXTRASAMPLE.ASSOCALPHA,):
        raster = unpremultiplied(raster)
    is_map = on_map is not None or NODATA_TAG in page.tags
    raster = _with_display(raster, page, is_map or _is_measurement(tiff, page))
    if 1 < orientation <= 8:
        raster.check_fits("a rotated TIFF is read whole", "crop it")
        whole = raster.array[(slice(None),) * len(array.shape)]
        raster = attrs.evolve(raster, array=apply_orientation(whole, array.axes, orientation))
    return raster if is_map else drawing_or_image(raster)


def _position(page: Any, path: Path) -> Geometry | None:
    tagged = tagged_geometry(page)
    return tagged if tagged is not None else position_beside(path)


def _samples(tiff: Any, array: TiffArray, is_colour: bool, geometry: Geometry) -> Raster:
    """Say which axes are channels, whether they are a photograph's, and whether one is alpha."""
    page, axes = array.keyframe, _named_axes(array)
    if "S" in axes and "C" in axes:
        raise InputError("each of its channels is itself in colour; export one channel")
    names = channel_names(tiff, array.series[0])
    # Fluorescence channels may be stored like red, green and blue.
    declared = len(names) if tiff.is_ome else (tiff.imagej_metadata or {}).get("channels", 1)
    is_composite = declared == page.samplesperpixel
    # OpenCV writes RGBA without saying what the fourth sample is.
    extras = page.extrasamples or [is_colour and page.samplesperpixel == 4]
    has_alpha = "S" in axes and extras[-1] > 0 and not is_composite
    if "S" in axes and is_colour and page.samplesperpixel - has_alpha == 3 and not is_composite:
        return Raster(array, axes, geometry, has_alpha=has_alpha)
    if not (names and all(names)) and is_colour and (is_composite or "S" in axes):
        names = COLOURS
    axes = axes.replace("S", "C")
    return Raster(array, axes, geometry, names if "C" in axes else (), has_alpha=has_alpha)


def _named_axes(array: TiffArray) -> str:
    """Name what the file does not, as for a bare array: a plain stack is one volume."""
    axes = list(array.axes)
    if len(array.series) > 1 and array.series[0].kind == "ome":
        axes[0] = "P"  # stage positions or wells, whose objects do not touch
    if axes[-1] == "Q" and array.shape[-1] == 1 and not {"S", "C"} & {*axes}:
        axes[-1] = "C"
    unnamed = [n for n, axis in enumerate(axes[: axes.index("X")]) if axis in "IQ"]
    for n, letter in zip(unnamed[::-1], [a for a in "ZT" if a not in axes], strict=False):
        axes[n] = letter
    return "".join(axes)


def _is_measurement(tiff: Any, page: Any) -> bool:
    """Say whether a palette only displays the stored values, and does not define the picture."""
    scientific = {"imagej", "ome", "lsm", "stk", "metaseries", "fluoview", "nih", "fei", "sem"}
    return page.bitspersample > 8 or bool(scientific & tiff.flags)


def _with_display(raster: Raster, page: Any, is_measurement: bool) -> Raster:
    """Expand a picture's palette, or note that a viewer shows higher values darker."""
    is_inverted = page.photometric == PHOTOMETRIC.MINISWHITE
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        colours = np.reshape(page.colormap, (3, -1)).T
        if not is_measurement:
            palette = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
            return attrs.evolve(raster, palette=palette)
        steps = np.diff(colours.astype(int), axis=0)
        is_inverted = bool((steps <= 0).all() and (steps < 0).any(axis=0).all())
    if not is_inverted:
        return raster
    kind = raster.array.dtype.kind
    highest = 1 if kind == "f" else 2 ** (page.bitspersample - (kind == "i")) - 1
    return attrs.evolve(raster, black=highest)


def _through_pillow(path: Path, array: TiffArray, geometry: Geometry) -> Raster:
    """Read CMYK, Lab and YCbCr, which tifffile leaves as they are stored."""
    from thframe.formats import pictures

    if array.keyframe.photometric > PHOTOMETRIC.CIELAB:
        space = getattr(array.keyframe.photometric, "name", "unknown")
        raise InputError(f"its colours are {array.dtype} {space}; export it as RGB or gray")
    check_fits_in_memory(array.shape, array.dtype.itemsize, "this TIFF is decoded whole")
    picture = pictures.read(path)
    return attrs.evolve(picture, geometry=geometry)
