"""What GDAL adds to a picture that is a map: its position, and a mask band."""

import io
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from thframe.core.arrays import Array
from thframe.core.geometry import Geometry
from thframe.formats.gdal_sidecars import mask_beside, position_beside

#: The box of a JPEG 2000 that holds a GeoTIFF of one pixel.
_GEOJP2 = b"uuid" + bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03")


def position_of(path: Path, data: bytes) -> Geometry | None:
    beside = position_beside(path)
    if beside is not None or data[4:6] != b"jP" or (at := data.find(_GEOJP2)) < 0:
        return beside
    import tifffile

    from thframe.formats.georeferencing import tagged_geometry

    with tifffile.TiffFile(io.BytesIO(data), offset=at + len(_GEOJP2)) as tiff:
        return tagged_geometry(tiff.pages.first)


def with_mask_band(pixels: Any, axes: str, path: Path, data: bytes) -> Any:
    """Return the pixels as a masked array if a band says that some are no data."""
    if not axes.startswith("YX"):
        return pixels
    plane = pixels.shape[:2]
    if (band := mask_beside(path, plane)) is not None:
        values = band[(slice(None),) * len(band.shape)]
        valid: Any = values.any(axis=band.axes.index("S")) if "S" in band.axes else values
    elif (valid := _appended_mask(data, plane)) is None:
        return pixels
    absent = (valid == 0).reshape(plane + (1,) * (len(axes) - 2))
    return np.ma.array(pixels[:], mask=np.broadcast_to(absent, pixels.shape))


def _appended_mask(data: bytes, plane: tuple[int, int]) -> Array | None:
    """After a JPEG's end come the mask's bits, deflated, and then where that end is."""
    end = int.from_bytes(data[-4:], "little")
    if not data.startswith(b"\xff\xd8") or data[end - 2 : end + 1] != b"\xff\xd9\x78":
        return None
    size = plane[0] * plane[1]
    bits = np.frombuffer(zlib.decompressobj().decompress(data[end:-4], size // 8 + 1), np.uint8)
    return np.unpackbits(bits, count=size, bitorder="little").reshape(plane)
