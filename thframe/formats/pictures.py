"""PNG, JPEG, BMP, GIF, WebP, JPEG 2000 and Netpbm: formats that are decoded whole."""

import io
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from thframe.core.arrays import Array
from thframe.core.geometry import Geometry
from thframe.core.limits import check_fits_in_memory
from thframe.core.raster import Raster
from thframe.core.read_errors import truncated
from thframe.formats import claimed_size
from thframe.formats.alpha import drawing_or_image
from thframe.formats.gdal_sidecars import nodata_of
from thframe.formats.orientation import ORIENTATION_TAG, apply_orientation, swaps_axes
from thframe.formats.picture_maps import position_of, with_mask_band

_GAP = rb"(?:\s|#[^\r\n]*+)++"
_NETPBM_HEADER = rb"P([2356])" + (_GAP + rb"(\d+)") * 3 + rb"\s"
_SCALE = rb"([\d.eE+-]+)\0([\d.eE+-]+)"
_PLAIN_MODES = ("1", "L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B")
#: Pillow's name for each format, by how its files start.
_PLUGINS = {
    b"\x89P": "Png",
    b"\xff\xd8": "Jpeg",
    b"BM": "Bmp",
    b"GI": "Gif",
    b"RI": "WebP",
    b"P": "Ppm",
    (b"\0\0\0\x0cjP", b"\xff\x4f"): "Jpeg2K",
    (b"II", b"MM"): "Tiff",
    b"": "Avif",
}


class _Colour:
    """An 8-bit RGB picture. Its gray values come quicker from Pillow than from an array."""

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
    data = path.read_bytes()
    claimed_size.check_picture(data)
    nodata = nodata_of(path)
    with _open(data) as picture:
        frames = range(getattr(picture, "n_frames", 1))
        frames = frames[bool(picture.info.get("default_image")) :]  # a still for old viewers
        _check_size(picture, len(frames), data)
        picture.seek(frames[0])
        key = _transparent_colour(picture)
        pixels: Any = _deep_pixels(picture, data) if frames == range(1) else None
        if pixels is None:
            _load(picture, data)  # a PNG may keep its EXIF after its pixels
        has_exif = not picture.info.keys().isdisjoint(("exif", "xmp", "Raw profile type exif"))
        orientation = picture.getexif().get(ORIENTATION_TAG, 1) if has_exif else 1
        if len(frames) > 1:
            pixels = _stacked([_frame(picture, frame) for frame in frames])
        elif pixels is None:
            is_plain = picture.mode == "RGB" and key is nodata is None and orientation == 1
            pixels = _Colour(picture) if is_plain else _pixels(picture, key)
        dpi = tuple(map(float, picture.info.get("dpi", (0, 0))))
    axes = "TYX" if len(frames) > 1 else "YX"
    channels = pixels.shape[-1] if len(pixels.shape) > len(axes) else 0
    axes += "S" if channels > 2 else "C" if channels else ""
    native = {"lossy": picture.format in ("JPEG", "AVIF") or _is_lossy_webp(data)}
    pixels, has_alpha = with_mask_band(pixels, axes, path, data), channels in (2, 4)
    if (on_map := position_of(path, data)) is not None:  # which GDAL reads as it is stored
        geometry = attrs.evolve(on_map, native={**on_map.native, **native})
        return Raster(pixels, axes, geometry, has_alpha=has_alpha, nodata=nodata)
    x, y = dpi[::-1] if swaps_axes(orientation) else dpi
    is_dpi = 0 < x < 1e8 and 0 < y < 1e8
    spacing = (25.4 / x, 25.4 / y) if is_dpi and _has_density(picture) else _png_scale(data)
    geometry = Geometry(
        suffix="" if len(frames) > 1 else ".png",
        dpi=(x, y) if is_dpi else None,
        to_patient=np.diag([-spacing[0], -spacing[1], 1, 1]) if spacing else None,  # as in ITK
        native=native,
    )
    if orientation != 1:
        pixels = apply_orientation(pixels[(slice(None),) * len(axes)], axes, orientation)
    return drawing_or_image(Raster(pixels, axes, geometry, has_alpha=has_alpha, nodata=nodata))


def _open(data: bytes) -> Any:
    """Unlike `Image.open`, import one plugin only, and leave the limit on size to `_check_size`."""
    plugin = next(name for start, name in _PLUGINS.items() if data.startswith(start))  # type: ignore[arg-type]
    kind = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")
    try:
        return kind(io.BytesIO(claimed_size.without_end_marker(data) if plugin == "Jpeg" else data))
    except SyntaxError as error:
        raise truncated("its header is of no kind that can be decoded") from error


def _has_density(picture: Any) -> bool:
    return picture.info.get("jfif_unit") in (1, 2)


def _png_scale(data: bytes) -> tuple[float, float] | None:
    if not data.startswith(b"\x89PNG") or (at := data.find(b"sCAL", 0, data.find(b"IDAT"))) < 0:
        return None
    found = re.fullmatch(_SCALE, data[at + 5 : at + 4 + int.from_bytes(data[at - 4 : at])])
    return (float(found[1]), float(found[2])) if found else None


def _check_size(picture: Any, frames: int, data: bytes) -> None:
    plane, stored_bytes = (picture.height, picture.width), len(data)
    check_fits_in_memory(
        (frames, *plane), len(picture.getbands()), f"{picture.format} is decoded whole"
    )
    if picture.format == "AVIF":
        claimed_size.check_avif(data, plane)
    elif picture.format == "BMP" and picture.info.get("compression") in (1, 2):
        claimed_size.check_plausible(plane, stored_bytes, claimed_size.RUN_LENGTH)
    elif picture.format in ("BMP", "PPM"):
        claimed_size.check_holds(plane, stored_bytes, 8)


def _load(picture: Any, data: bytes) -> None:
    picture.load()
    if picture.format == "PNG":  # Pillow leaves missing rows black, and they come last
        width, height = picture.size
        rows = (picture.im.crop((0, y, width, y + 1)) for y in (height - 1, max(height - 2, 0)))
        if any(row.getbbox(False) is None for row in rows):
            claimed_size.check_png_rows(data)


def _is_lossy_webp(data: bytes) -> bool:
    return data.startswith(b"RIFF") and b"VP8L" not in data


def _transparent_colour(picture: Any) -> Any:
    """Pillow stretches gray of 2 and 4 bits to 8, but some releases not the transparent one."""
    key = picture.info.get("transparency")
    if key is not None and picture.format == "PNG":
        factor = {"L;2": 85, "L;4": 17}.get(picture.tile[0][3])
        return key * factor if factor and key < factor else key
    return key


def _pixels(picture: Any, key: Any) -> Array:
    """Return gray or RGB values, with opacity last if there is any."""
    if picture.mode == "P" and not picture.has_transparency_data:
        palette = np.reshape(picture.getpalette(), (-1, 3))
        return np.asarray(picture.convert("L" if (palette == palette[:, :1]).all() else "RGB"))
    if picture.mode not in _PLAIN_MODES:
        return np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
    pixels = np.asarray(picture)
    if key is None or picture.mode.endswith("A"):
        return pixels
    pixels = pixels.astype(np.uint8) * 255 if picture.mode == "1" else pixels
    opaque = (np.atleast_3d(pixels) != np.asarray(key).astype(pixels.dtype)).any(axis=-1)
    return np.dstack([pixels, opaque * pixels.dtype.type(np.iinfo(pixels.dtype).max)])


def _frame(picture: Any, frame: int) -> Array:
    picture.seek(frame)
    return np.asarray(picture.convert("RGBA")) if picture.mode != "I;16" else np.asarray(picture)


def _stacked(frames: list[Array]) -> Array:
    """A GIF's later frames may reach beyond its screen, where the earlier ones are transparent."""
    stack = np.zeros((len(frames), *frames[-1].shape), frames[-1].dtype)
    for plane, frame in zip(stack, frames, strict=True):
        plane[: frame.shape[0], : frame.shape[1]] = frame
    return stack


def _deep_pixels(picture: Any, data: bytes) -> Array | None:
    """Decode what Pillow would cut to 8 bits or stretch."""
    if picture.format == "PPM":
        return _netpbm(data)
    is_deep_png = picture.format == "PNG" and ";16" in str(picture.tile[0][3])
    if picture.format == "JPEG2000" or (is_deep_png and len(picture.getbands()) > 1):
        import imagecodecs

        picture.load()  # imagecodecs would accept a truncated file
        decode = imagecodecs.png_decode if is_deep_png else imagecodecs.jpeg2k_decode
        return decode(data)
    return None


def _netpbm(data: bytes) -> Array | None:
    if not (header := re.match(_NETPBM_HEADER, data)):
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
