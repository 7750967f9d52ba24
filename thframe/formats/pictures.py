"""PNG, JPEG, BMP, GIF, WebP, JPEG 2000 and Netpbm: formats that are decoded whole."""

import re
import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from thframe.core.arrays import Array
from thframe.core.geometry import Geometry
from thframe.core.limits import check_fits_in_memory
from thframe.core.raster import Raster
from thframe.core.read_errors import truncated

ORIENTATION_TAG = 274
_GAP = rb"(?:\s|#[^\r\n]*+)++"
_NETPBM_HEADER = re.compile(rb"P([2356])" + (_GAP + rb"(\d+)") * 3 + rb"\s")
_PLAIN_MODES = ("1", "L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B")
_limit_lock = threading.Lock()


class _Colour:
    """An upright 8-bit RGB picture. Its gray values come quicker from Pillow than from an array."""

    def __init__(self, picture: Any) -> None:
        self._picture, self.dtype = picture, np.dtype(np.uint8)
        self.shape = picture.height, picture.width, 3

    def __getitem__(self, where: Any) -> Array:
        return self._pixels[where]

    @cached_property
    def _pixels(self) -> Array:
        return np.asarray(self._picture)

    def gray(self) -> Array:
        return np.asarray(self._picture.convert("L"))


def read(path: Path) -> Raster:
    with _open(path) as picture:
        is_jpeg = picture.format in ("JPEG", "MPO")  # an MPO's later frames are previews
        frames = 1 if is_jpeg else getattr(picture, "n_frames", 1)
        shape = (frames, picture.height, picture.width)
        check_fits_in_memory(shape, len(picture.getbands()), f"{picture.format} is decoded whole")
        pixels: Any = _deep_pixels(picture, path) if frames == 1 else None
        if pixels is None:
            picture.load()  # a PNG may keep its EXIF after its pixels
        has_exif = "exif" in picture.info or "xmp" in picture.info
        orientation = picture.getexif().get(ORIENTATION_TAG, 1) if has_exif else 1
        if frames > 1:
            pixels = np.stack([_frame(picture, frame) for frame in range(frames)])
        elif pixels is None:
            is_plain = picture.mode == "RGB" and not picture.has_transparency_data
            pixels = _Colour(picture) if is_plain and orientation == 1 else _pixels(picture)
        dpi = tuple(map(float, picture.info.get("dpi", (0, 0))))
    axes = "TYX" if frames > 1 else "YX"
    channels = pixels.shape[-1] if len(pixels.shape) > len(axes) else 0
    axes += "S" if channels > 2 else "C" if channels else ""
    x, y = dpi[::-1] if turns_sideways(orientation) else dpi
    geometry = Geometry(
        suffix=".tif" if frames > 1 else ".png",
        dpi=(x, y) if 0 < x < 1e8 and 0 < y < 1e8 else None,
        native={"lossy": is_jpeg},
    )
    pixels = pixels if orientation == 1 else upright(pixels, axes, orientation)
    return Raster(pixels, axes, geometry, has_alpha=channels in (2, 4))


def turns_sideways(orientation: int) -> bool:
    return orientation in (5, 6, 7, 8)


def upright(pixels: Array, axes: str, orientation: int) -> Array:
    """Turn pixels as their EXIF orientation says."""
    y, x = axes.index("Y"), axes.index("X")
    if turns_sideways(orientation):
        pixels = pixels.swapaxes(y, x)
    flipped = {2: (x,), 3: (y, x), 4: (y,), 6: (x,), 7: (y, x), 8: (y,)}
    return np.flip(pixels, flipped.get(orientation, ()))


def _open(path: Path) -> Any:
    with _limit_lock:  # Pillow's own limit is below a large scan; ours is checked next
        limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
        try:
            return PIL.Image.open(path)
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = limit


def _pixels(picture: Any) -> Array:
    """Return gray or RGB values, with opacity last if there is any."""
    if picture.mode == "P" and not picture.has_transparency_data:
        palette = np.reshape(picture.getpalette(), (-1, 3))
        return np.asarray(picture.convert("L" if (palette == palette[:, :1]).all() else "RGB"))
    if picture.mode not in _PLAIN_MODES:
        return np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
    pixels = np.asarray(picture)
    if (clear := picture.info.get("transparency")) is None or picture.mode.endswith("A"):
        return pixels
    opaque = (np.atleast_3d(pixels) != np.asarray(clear).astype(pixels.dtype)).any(axis=-1)
    return np.dstack([pixels, opaque])


def _frame(picture: Any, frame: int) -> Array:
    picture.seek(frame)
    return np.asarray(picture.convert("RGBA")) if picture.mode != "I;16" else _pixels(picture)


def _deep_pixels(picture: Any, path: Path) -> Array | None:
    """Decode what Pillow would cut to 8 bits or stretch."""
    if picture.format == "PPM":
        return _netpbm(path.read_bytes())
    is_deep_png = picture.format == "PNG" and ";16" in str(picture.tile[0][3])
    if picture.format == "JPEG2000" or (is_deep_png and len(picture.getbands()) > 1):
        import imagecodecs

        picture.load()  # imagecodecs would accept a truncated file
        decode = imagecodecs.png_decode if is_deep_png else imagecodecs.jpeg2k_decode
        return decode(path.read_bytes())
    return None


def _netpbm(data: bytes) -> Array | None:
    if not (header := _NETPBM_HEADER.match(data)):
        return None
    kind, width, height, highest = map(int, header.groups())
    shape = (height, width, 3) if kind in (3, 6) else (height, width)
    dtype, size = np.dtype(">u2" if highest > 255 else "u1"), np.prod(shape)
    body = data[header.end() :]
    if kind < 4:
        values = np.array(re.sub(rb"#.*", b"", body).split(), dtype)
    else:
        values = np.frombuffer(body, dtype, len(body) // dtype.itemsize)
    if len(values) < size:
        raise truncated(f"it holds {len(values):,} of {size:,} values")
    return values[:size].reshape(shape).astype(dtype.newbyteorder("="))
