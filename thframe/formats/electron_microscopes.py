"""The pixel size and the information bar of electron microscopes' TIFFs."""

from typing import Any

import numpy as np

from thframe.core.geometry import Geometry

FEI_TAGS, ZEISS_TAG, OLYMPUS_TAG = (34682, 34680), 34118, 33560
GATAN_UNIT_TAG, GATAN_SIZE_TAG = 65003, 65009
#: Zeiss gives the size that a pixel would have in an image this wide.
ZEISS_WIDTH = 1024
MAX_BORDER_ROWS = 4


def microscope_geometry(page: Any) -> Geometry | None:
    """Return the pixel size, which may be unknown, if a microscope's software wrote this page."""
    tags = page.tags
    if (fei := _fei(page)) is not None:
        metres = _fei_sizes(fei, page.imagewidth)
    elif isinstance(zeiss := tags.valueof(ZEISS_TAG), dict):
        metres = dict.fromkeys("YX", _zeiss_size(zeiss, page.imagewidth))
    elif isinstance(olympus := tags.valueof(OLYMPUS_TAG), dict):
        metres = {axis: olympus.get(f"pixelsize{axis.lower()}") for axis in "YX"}
        metres = {} if metres["X"] == 1 else metres  # which stands for none
    elif isinstance(tags.valueof(GATAN_UNIT_TAG), str) and GATAN_SIZE_TAG in tags:
        return Geometry.of_lengths(
            {
                axis: (tags.valueof(GATAN_SIZE_TAG + n), str(tags.valueof(GATAN_UNIT_TAG + n)))
                for n, axis in enumerate("XY")
            }
        )
    else:
        return None
    return Geometry(spacing=metres, unit="m").in_unit("um")


def information_bar(page: Any) -> int | None:
    """Return the first row of the bar with the scale and the settings, if there is one."""
    if (fei := _fei(page)) is not None:
        scanned = fei.get("Image", {})
        rows, is_whole = scanned.get("ResolutionY"), _is_as_scanned(fei, page.imagewidth)
        if not isinstance(rows, int):
            bar = fei.get("PrivateFei", {}).get("DatabarHeight")
            rows = page.imagelength - bar if isinstance(bar, int) else 0
        return rows if is_whole and 0 < rows < page.imagelength else None
    if ZEISS_TAG in page.tags and page.axes in ("YX", "YXS"):
        return _ruled_box(page.asarray())
    return None


def _fei(page: Any) -> dict[str, Any] | None:
    return next((v for code in FEI_TAGS if isinstance(v := page.tags.valueof(code), dict)), None)


def _is_as_scanned(fei: dict[str, Any], width: int) -> bool:
    """Editors keep the tag when they resize an image."""
    return fei.get("Image", {}).get("ResolutionX", width) == width


def _fei_sizes(fei: dict[str, Any], width: int) -> dict[str, Any]:
    if not _is_as_scanned(fei, width):
        return {}
    if scan := fei.get("Scan") or fei.get("EScan") or fei.get("IScan"):
        return {"Y": scan.get("PixelHeight", scan.get("PixelWidth")), "X": scan.get("PixelWidth")}
    field = fei.get("IRBeam", {}).get("HFW")  # of the navigation camera
    return dict.fromkeys("YX", field / width) if isinstance(field, float) else {}


def _zeiss_size(zeiss: dict[str, Any], width: int) -> float:
    """Return metres, from the unnamed numbers if they are there, since those have most digits."""
    if len(numbers := zeiss.get("", ())) > 3 and isinstance(numbers[3], float) and numbers[3]:
        return numbers[3] * ZEISS_WIDTH / width
    for key, factor in (("ap_image_pixel_size", 1), ("ap_pixel_size", ZEISS_WIDTH / width)):
        if len(entry := zeiss.get(key, ())) == 3:
            stated = Geometry.of_lengths({"X": entry[1:]})
            if stated.unit:
                return stated.in_unit("m").spacing["X"] * factor
    return 0.0


def _ruled_box(pixels: Any) -> int | None:
    """Zeiss draws its bar over the scan and does not say where: look for its border and fill."""
    first = len(pixels) * 3 // 4
    rows = pixels[first:].reshape(len(pixels) - first, pixels.shape[1], -1).sum(axis=-1)
    usual = np.median(rows, axis=1)
    is_flat = (rows == usual[:, None]).mean(axis=1) > 0.97
    for row in np.flatnonzero(is_flat[:-1] & is_flat[1:] & (usual[:-1] != usual[1:])):
        border = is_flat[: row + 1] & (usual[: row + 1] == usual[row])
        return first + int(row) + 1 - int(border[::-1][:MAX_BORDER_ROWS].cumprod().sum())
    return None
