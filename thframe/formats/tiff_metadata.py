"""A TIFF's pixel size and channel names, from whichever program's metadata it has."""

import math
import re
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

import attrs
import numpy as np

from thframe.core.geometry import METRES, Geometry, standard_unit
from thframe.formats.electron_microscopes import microscope_geometry

INCH, CENTIMETRE = 2, 3
GDAL_METADATA_TAG = 42112
IMAGEJ_CALIBRATION = ("finterval", "tunit", "xorigin", "yorigin", "zorigin")
#: Screens and printers have these resolutions, which say nothing of what an image shows.
USUAL_DPI = (72, 96, 100, 120, 144, 150, 180, 200, 240, 300, 350, 400, 600, 1200, 2400)


def calibration(tiff: Any, series: Any) -> Geometry:
    """Return the size of a pixel as it is stored, before any orientation."""
    page = series.keyframe
    ome = ome_pixels(tiff, series)
    if ome is not None and (geometry := _ome_geometry(ome.attrib)).unit:
        return _with_tags(geometry, page)
    imagej = tiff.imagej_metadata or {}
    if not imagej and (found := _instrument_geometry(tiff, page)) is not None:
        return _with_tags(found, page)
    native = {"imagej": {key: imagej[key] for key in IMAGEJ_CALIBRATION if key in imagej}}
    x, y = (_ratio(page.tags.valueof(f"{axis}Resolution")) for axis in "XY")
    tagged = {INCH: "in", CENTIMETRE: "cm"}.get(page.resolutionunit, "")
    unit = str(imagej.get("unit", ""))
    if x and y and (paper := standard_unit(unit) if unit else tagged) in ("in", "cm"):
        per_inch = METRES["in"] / METRES[paper]
        is_usual = all(any(abs(n - dpi / per_inch) < 0.5 for dpi in USUAL_DPI) for n in (x, y))
        is_copied = unit == "inch" and page.software == "thframe"  # to a mask, from a scan
        if is_usual or is_copied or (not unit and (tagged == "in" or x == y == 1)):
            # ITK takes a resolution for a size, whatever it is.
            to_patient = np.diag([-25.4 / (x * per_inch), -25.4 / (y * per_inch), 1, 1])
            return Geometry(dpi=(x * per_inch, y * per_inch), to_patient=to_patient, native=native)
    unit = unit or (tagged if x and y else "")
    lengths = {"Z": (imagej.get("spacing"), str(imagej.get("zunit", unit)))}
    if x and y and (unit or (x, y) != (1, 1)):
        lengths |= {"Y": (1 / y, str(imagej.get("yunit", unit))), "X": (1 / x, unit)}
    elif imagej and unit:  # ImageJ leaves out a size of 1
        lengths |= {"Y": (1, unit), "X": (1, unit)}
    return Geometry.of_lengths(lengths, native=native)


def transposed(geometry: Geometry) -> Geometry:
    """Return the calibration of an image whose rows and columns were exchanged."""
    spacing = {{"X": "Y", "Y": "X"}.get(a, a): size for a, size in geometry.spacing.items()}
    dpi = None if geometry.dpi is None else geometry.dpi[::-1]
    return attrs.evolve(geometry, spacing=spacing, dpi=dpi, to_patient=None)


def channel_names(tiff: Any, series: Any) -> tuple[str, ...]:
    names: list[Any] = []
    if (pixels := ome_pixels(tiff, series)) is not None:
        names = [channel.get("Name") for channel in pixels.findall("{*}Channel")]
    elif tiff.is_imagej:
        labels = tiff.imagej_metadata.get("Labels", [])
        names = (
            labels[: tiff.imagej_metadata.get("channels", 1)] if isinstance(labels, list) else []
        )
    elif tiff.is_lsm:
        names = tiff.lsm_metadata.get("ChannelColors", {}).get("ColorNames", [])
    elif items := gdal_items(series.keyframe):
        bands = {i.get("sample"): i.text for i in items if i.get("role") == "description"}
        names = [bands.get(str(band)) for band in range(series.keyframe.samplesperpixel)]
    return tuple(names)


def gdal_items(page: Any) -> list[ElementTree.Element]:
    text = page.tags.valueof(GDAL_METADATA_TAG)
    return list(ElementTree.fromstring(text)) if text else []


def ome_pixels(tiff: Any, series: Any) -> ElementTree.Element | None:
    """Return the element that describes this series."""
    if series.kind != "ome":
        return None
    described = _described_images(tiff.ome_metadata)
    if len(described) != len(tiff.series):
        return None
    return next(p for p, other in zip(described, tiff.series, strict=True) if other is series)


@lru_cache(maxsize=1)
def _described_images(xml: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")


def _with_tags(geometry: Geometry, page: Any) -> Geometry:
    """Note if the resolution tags give the same size, as ITK then reads it from them."""
    unit = {INCH: "in", CENTIMETRE: "cm"}.get(page.resolutionunit)
    if not (unit and geometry.unit):
        return geometry
    width = geometry.in_unit(unit).spacing.get("X", 0)
    if not math.isclose(width * _ratio(page.tags.valueof("XResolution")), 1, rel_tol=1e-3):
        return geometry
    return attrs.evolve(geometry, native={**geometry.native, "is_in_tags": True})


def _ratio(value: Any) -> float:
    return value[0] / value[1] if isinstance(value, tuple) and value[1] else 0.0


def _ome_geometry(pixels: dict[str, str]) -> Geometry:
    timing = {
        "finterval": pixels.get("TimeIncrement"),
        "tunit": pixels.get("TimeIncrementUnit", "s"),
    }
    native = {"imagej": timing} if timing["finterval"] and str(timing["tunit"]).isascii() else {}
    lengths = {
        axis: (pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "um"))
        for axis in "ZYX"
    }
    return Geometry.of_lengths(lengths, native=native)


def _instrument_geometry(tiff: Any, page: Any) -> Geometry | None:
    """These put a screen's resolution in the usual tags, and the true size in their own."""
    first = tiff.pages.first
    if first.description.startswith("Aperio"):
        found = re.search(r"\|\s*MPP\s*=\s*([\d.,]+)", first.description)
        size = found[1].replace(",", ".") if found and page.shape == first.shape else 0
        return Geometry.of_lengths(dict.fromkeys("YX", (size, "um")))
    if tiff.is_lsm:
        spacing = {axis: tiff.lsm_metadata.get(f"VoxelSize{axis}") for axis in "ZYX"}
        return Geometry(spacing=spacing, unit="m").in_unit("um")
    return microscope_geometry(page)
