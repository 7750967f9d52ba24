"""The files in which GDAL keeps an image's position, nodata and mask, if its format cannot."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.errors import InputError
from thframe.core.geometry import Geometry
from thframe.formats import as_text, world_files

if TYPE_CHECKING:
    from thframe.formats.tiff_array import TiffArray


def auxiliary(image: Path, element: str, default: Any = None) -> Any:
    """Return the text of an element of the image's `.aux.xml`."""
    if not os.access(name := f"{image}.aux.xml", os.F_OK):
        return default
    from xml.etree import ElementTree

    return ElementTree.parse(name).findtext(element, default)


def nodata_of(image: Path, tagged: str | None = None) -> float | None:
    """Return the nodata value. That of the `.aux.xml` overrules the file's own."""
    text = auxiliary(image, "PAMRasterBand/NoDataValue", tagged)
    try:
        return None if text is None else float(str(text).replace(",", "."))
    except ValueError:  # a spelling of NaN, which never counts
        return None


def mask_beside(image: Path, plane: tuple[int, int]) -> "TiffArray | None":
    if not os.access(name := f"{image}.msk", os.F_OK):
        return None
    from thframe.formats.tiff_array import OpenTiff, TiffArray

    file = OpenTiff(Path(name))
    band = TiffArray(file, file.tiff.series[:1])
    if (band.keyframe.imagelength, band.keyframe.imagewidth) != plane:
        raise InputError(f"its mask, {image.name}.msk, has another size; remove it or mend it")
    return band


def position_beside(image: Path) -> Geometry | None:
    """Return the position in the image's `.aux.xml`, or else in its world file."""
    to_map: Floats | None
    if numbers := auxiliary(image, "GeoTransform"):
        to_map = np.array(numbers.split(","), float).reshape(2, 3)[:, [1, 2, 0]]
    elif (to_map := _world_file(image)) is None:
        return None
    from thframe.formats.georeferencing import map_geometry

    system = auxiliary(image, "SRS", "")  # well-known text, which ends with its own code
    code = re.search(r'\["EPSG",\s*"?(\d+)"?\]\]\s*$', system)
    return map_geometry(to_map, int(code[1]) if code else 0, system.startswith("GEOG"))


def _world_file(image: Path) -> Floats | None:
    for name in world_files(image):
        if os.access(name, os.F_OK):
            world = Path(name)
            try:
                numbers = np.array(as_text(world.read_bytes()).replace(",", ".").split(), float)
                to_map = numbers.reshape(3, 2).T.copy()
            except ValueError as error:
                raise InputError(f"its world file, {world.name}, is not six numbers") from error
            to_map[:, 2] -= to_map[:, :2].sum(axis=1) / 2  # from the first pixel's centre
            return to_map
    return None
