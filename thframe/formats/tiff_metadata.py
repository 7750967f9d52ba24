"""A TIFF's calibration, georeferencing and channel names: read from a source, given to a mask."""

import math
from typing import Any
from xml.etree import ElementTree

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.file_format import OutputImage
from thframe.core.geometry import Geometry, short_unit

PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, NODATA_TAG = 33550, 33922, 34264, 42113
GEO_TAGS = (PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, 34735, 34736, 34737, 50844)
IMAGEJ_CALIBRATION = ("finterval", "tunit", "yunit", "zunit", "xorigin", "yorigin", "zorigin")
CLASSIC_TIFF_BYTES = 2**32 - 2**25
_IN_MICROMETRES = {"nm": 1e-3, "um": 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6}
_INCH, _CENTIMETRE, _USER_DEFINED = 2, 3, 32767


def geometry_of(tiff: Any, page: Any, is_sideways: bool) -> Geometry:
    if any(code in page.tags for code in GEO_TAGS):
        return _map_geometry(page)
    x, y = (_ratio(page.tags.valueof(f"{axis}Resolution")) for axis in "XY")
    x, y = (y, x) if is_sideways else (x, y)
    in_plane = {"Y": 1 / y, "X": 1 / x} if x and y else {}
    if (pixels := _ome_pixels(tiff)) is not None and "PhysicalSizeX" in pixels.attrib:
        return _ome_geometry(pixels.attrib)
    imagej = tiff.imagej_metadata or {}
    native = {"imagej": {key: imagej[key] for key in IMAGEJ_CALIBRATION if key in imagej}}
    depth = {"Z": abs(float(imagej["spacing"]))} if imagej.get("spacing") else {}
    if imagej.get("unit"):
        return Geometry(spacing=depth | in_plane, unit=short_unit(imagej["unit"]), native=native)
    if in_plane and page.resolutionunit == _INCH:
        return Geometry(dpi=(x, y), native=native)
    if page.resolutionunit == _CENTIMETRE:
        return Geometry(spacing=depth | in_plane, unit="cm", native=native)
    return Geometry(spacing=depth | (in_plane if (x, y) != (1, 1) else {}), native=native)


def channel_names(tiff: Any) -> tuple[str, ...]:
    names: list[Any] = []
    if (pixels := _ome_pixels(tiff)) is not None:
        names = [channel.get("Name") for channel in pixels.findall("{*}Channel")]
    elif tiff.is_imagej:
        channels = tiff.imagej_metadata.get("channels", 1)
        labels = tiff.imagej_metadata.get("Labels", [])
        names = labels[:channels] if isinstance(labels, list) else []
    elif tiff.gdal_metadata:
        items = ElementTree.fromstring(tiff.pages.first.tags.valueof(42112))
        bands = {
            item.get("sample"): item.text for item in items if item.get("role") == "description"
        }
        names = [bands.get(str(band)) for band in range(tiff.pages.first.samplesperpixel)]
    return tuple(names) if all(names) and len(set(names)) == len(names) else ()


def write_options(image: OutputImage) -> dict[str, Any]:
    """Return the keywords with which tifffile gives a mask its source's geometry."""
    geometry, spacing = image.geometry, image.geometry.spacing
    is_big = math.prod(image.shape) > CLASSIC_TIFF_BYTES
    if tags := geometry.native.get("geo_tags"):
        nodata = [(NODATA_TAG, "s", 0, "255", True)] * image.is_labels
        return {"extratags": [*tags, *nodata], "metadata": None, "bigtiff": is_big}
    across = image.axes[:-2]
    if len(across) == 1 and across != "T":
        across = "Z"
    elif len(across) == 2 and across[0] != "Z" and across[1] != "T":
        across = "TZ"
    is_imagej = across in ("", "T", "Z", "TZ") and not is_big
    metadata = {"axes": across + "YX" if is_imagej else image.axes}
    metadata |= geometry.native.get("imagej", {})
    options: dict[str, Any] = {"imagej": is_imagej, "bigtiff": is_big, "metadata": metadata}
    if geometry.dpi:
        metadata["unit"] = "inch"
        return options | {"resolution": geometry.dpi, "resolutionunit": _INCH}
    if geometry.unit:
        metadata["unit"] = geometry.unit.encode("ascii", "backslashreplace").decode()
    if "Z" in spacing:
        options["metadata"]["spacing"] = spacing["Z"]
    if "X" in spacing and "Y" in spacing:
        options["resolution"] = tuple(1 / spacing[axis] for axis in image.axes[:-3:-1])
        options["resolutionunit"] = _CENTIMETRE if geometry.unit == "cm" else 1
        if not is_imagej and geometry.unit in _IN_MICROMETRES:  # only the tags can hold the unit
            per_centimetre = 1e4 / _IN_MICROMETRES[geometry.unit]
            options["resolution"] = tuple(r * per_centimetre for r in options["resolution"])
            options["resolutionunit"] = _CENTIMETRE
    return options


def _ratio(value: Any) -> float:
    return value[0] / value[1] if isinstance(value, tuple) and value[1] else 0.0


def _ome_pixels(tiff: Any) -> ElementTree.Element | None:
    if not tiff.is_ome:
        return None
    return ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels")


def _ome_geometry(pixels: dict[str, str]) -> Geometry:
    units = {axis: short_unit(pixels.get(f"PhysicalSize{axis}Unit", "um")) for axis in "ZYX"}
    scale = {axis: _IN_MICROMETRES.get(unit, 1.0) for axis, unit in units.items()}
    spacing = {
        axis: size * (scale[axis] / scale["X"])
        for axis in "ZYX"
        if (size := float(pixels.get(f"PhysicalSize{axis}", 0))) > 0
    }
    timing = {
        "finterval": pixels.get("TimeIncrement"),
        "tunit": pixels.get("TimeIncrementUnit", "s"),
    }
    native = {"imagej": timing} if timing["finterval"] and str(timing["tunit"]).isascii() else {}
    return Geometry(spacing=spacing, unit=units["X"], native=native)


def _map_geometry(page: Any) -> Geometry:
    tags = [page.tags[code] for code in GEO_TAGS if code in page.tags]
    copies = [
        (t.code, t.dtype, t.count, t.value.encode() if isinstance(t.value, str) else t.value, True)
        for t in tags
    ]
    keys = page.geotiff_tags or {}
    is_projected = "ProjectedCSTypeGeoKey" in keys or keys.get("GTModelTypeGeoKey") == 1
    code = int(keys.get("ProjectedCSTypeGeoKey" if is_projected else "GeographicTypeGeoKey", 0))
    if (to_map := _to_map(page.tags)) is None:
        return Geometry(native={"geo_tags": copies})
    if keys.get("GTRasterTypeGeoKey") == 2:  # its coordinates are those of pixel centres
        to_map[:, 2] -= to_map[:, :2].sum(axis=1) / 2
    linear = {9001: "m", 9002: "ft", 9003: "ft"}.get(keys.get("ProjLinearUnitsGeoKey", 9001), "")
    return Geometry(
        spacing={"Y": math.hypot(*to_map[:, 1]), "X": math.hypot(*to_map[:, 0])},
        unit=linear if is_projected else "degree" if code else "",
        to_map=to_map,
        epsg=code if 0 < code < _USER_DEFINED else None,
        native={"geo_tags": copies},
    )


def _to_map(tags: Any) -> Floats | None:
    if TRANSFORMATION in tags:
        return np.reshape(tags[TRANSFORMATION].value, (4, 4))[:2, [0, 1, 3]].astype(float)
    if PIXEL_SCALE not in tags or TIE_POINTS not in tags:
        return None
    width, height, *_ = tags[PIXEL_SCALE].value
    column, row, _, x, y, *_ = tags[TIE_POINTS].value
    return np.array([[width, 0, x - column * width], [0, -height, y + row * height]], float)
