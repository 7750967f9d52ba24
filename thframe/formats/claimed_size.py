"""Refuse a picture whose header claims more pixels than its data can hold, before it is decoded.

Decoders allocate what a header claims, and several fill in what is missing without an error.
"""

import io
import math
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from thframe.core.errors import InputError
from thframe.core.limits import check_fits_in_memory

#: The most bytes that a byte can unpack to, by each format's definition.
DEFLATE, LZW, RUN_LENGTH = 1032, 2731, 128
#: In other codecs a blank image of any size takes a few bytes, so these limits are chosen.
ANY_CODEC = 50_000
SMALL_PIXELS = 1 << 24
#: Beyond this size a JPEG 2000 takes too much memory even to be tried at its lowest resolution.
TRIAL_PIXELS = 1 << 28

# A JPEG spends at least two bits on a block of 64 pixels, one if progressive, and 64 if lossless.
_JPEG_PIXELS_PER_BYTE = {0xC0: 256, 0xC1: 256, 0xC2: 512, 0xC3: 8}
_JPEG_FRAMES = {*range(0xC0, 0xD0), 0xF7} - {0xC4, 0xC8, 0xCC}
_JPEG_MARKER = re.compile(rb"\xff[^\0\xd0-\xd8\xff]")
_JPEG_SCAN, _JPEG_END = 0xDA, 0xD9
_AV1_LEVEL_6 = 16  # the first that allows more than 9 million pixels
_PNG_SAMPLES = {2: 3, 4: 2, 6: 4}


def inflated(shape: Sequence[int]) -> InputError:
    return InputError(
        f"the file is truncated or damaged: its header claims shape {tuple(shape)}, "
        "which its data cannot hold; copy or export it again"
    )


def check_holds(shape: Sequence[int], stored_bytes: int, pixels_per_byte: float) -> None:
    if math.prod(shape) > stored_bytes * pixels_per_byte:
        raise inflated(shape)


def check_plausible(shape: Sequence[int], stored_bytes: int, limit: int = ANY_CODEC) -> None:
    """Check a format in which a damaged header cannot be told from a blank image."""
    if math.prod(shape) > max(SMALL_PIXELS, stored_bytes * limit):
        raise InputError(
            f"its header claims shape {tuple(shape)} for {stored_bytes:,} bytes, over the limit of "
            f"{limit:,} pixels a byte, so it is damaged or blank; if it is sound, save it as TIFF"
        )


def check_picture(data: bytes) -> None:
    """Check a file, or a frame inside one, that is in any of the formats that Pillow reads."""
    if data.startswith(b"\x89PNG"):
        shape, size = _png_size(data)
        check_holds(shape, len(data), DEFLATE * math.prod(shape) / max(size, 1))
        if b"acTL" in data[: data.find(b"IDAT")]:  # Pillow fills an animation's canvas at once
            check_png_rows(data)
    elif data.startswith(b"\xff\xd8"):
        _check_jpeg(data)
    elif data.startswith(b"GIF"):
        _check_gif(data)
    elif data.startswith(b"RIFF"):
        _check_webp(data)
    elif data.startswith((b"\0\0\0\x0cjP", b"\xff\x4f")):
        _check_jpeg_2000(data)


def check_avif(data: bytes, shape: Sequence[int]) -> None:
    """Its decoder would stretch the pixels to the claimed size, which their AV1 level bounds."""
    check_plausible(shape, len(data))
    header = data[: data.find(b"mdat")]
    if b"grid" not in header and math.prod(shape) > SMALL_PIXELS:
        levels = [found[0] & 31 for found in re.findall(rb"av1C.(.)", header, re.DOTALL)]
        if max(levels, default=_AV1_LEVEL_6) < _AV1_LEVEL_6:
            raise inflated(shape)


def check_png_rows(data: bytes) -> None:
    """Unpack a PNG without keeping it, to see that all its rows are there."""
    (shape, missing), unpacker, at = _png_size(data), zlib.decompressobj(), 8
    while missing > 0 and at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        for start in range(at + 8, at + 8 + size, 1 << 12) if kind == b"IDAT" else ():
            missing -= len(unpacker.decompress(data[start : min(start + (1 << 12), at + 8 + size)]))
        at += size + 12
    if missing > 0:
        raise inflated(shape)


def without_end_marker(jpeg: bytes) -> bytes:
    """Return a JPEG of one scan without its end, so that it fails if it runs out of data.

    At that marker libjpeg would fill in the rest with gray. It reads a few bytes ahead.
    """
    markers = list(_jpeg_markers(jpeg))
    kinds = [kind for kind, _ in markers]
    if kinds.count(_JPEG_SCAN) == 1 and kinds[-1] == _JPEG_END and {0xC0, 0xC1} & {*kinds}:
        return jpeg[: markers[-1][1]] + bytes(16)
    return jpeg


def _png_size(data: bytes) -> tuple[tuple[int, int], int]:
    """Return its shape, and the least that its rows unpack to."""
    width, height, depth, colour = struct.unpack_from(">IIBB", data, 16)
    return (height, width), height * (1 + -(-width * depth * _PNG_SAMPLES.get(colour, 1) // 8))


def _jpeg_markers(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield each marker of the first image, and where it is."""
    at = 0
    while found := _JPEG_MARKER.search(data, at):
        yield found[0][1], found.start()
        if found[0][1] == _JPEG_END:
            return
        at = found.end() + int.from_bytes(data[found.end() : found.end() + 2])


def _check_jpeg(data: bytes) -> None:
    markers, frame, shape = _jpeg_markers(data), 0, (0, 0)
    for kind, at in markers:
        if kind in _JPEG_FRAMES:
            frame, shape = kind, struct.unpack_from(">HH", data, at + 5)
        elif kind == _JPEG_SCAN and frame not in _JPEG_PIXELS_PER_BYTE:
            return check_plausible(shape, len(data))
        elif kind == _JPEG_SCAN:  # the first one covers the whole image
            _, end = next(markers, (0, len(data)))
            return check_holds(shape, end - at, _JPEG_PIXELS_PER_BYTE[frame])
    return None


def _check_gif(data: bytes) -> None:
    import PIL.Image

    def after_colours(flags_at: int, end: int) -> int:
        return end + (6 << (data[flags_at] & 7) if data[flags_at] & 0x80 else 0)

    at = after_colours(10, 13)
    while data[at] != ord(","):  # extensions, or stray bytes, come before the first frame
        is_extension = data[at] == ord("!")
        at += 1 + is_extension
        while is_extension:
            is_extension, at = data[at] > 0, at + 1 + data[at]
    left, top, width, height = struct.unpack_from("<4H", data, at + 1)
    screen = struct.unpack_from("<HH", data, 6)
    shape = max(screen[1], top + height), max(screen[0], left + width)
    if math.prod(shape) <= SMALL_PIXELS:
        return
    if math.prod(shape) > 4 * width * height:  # a frame may leave some of the screen empty
        raise inflated(shape)
    check_holds((height, width), len(data), LZW)
    at = after_colours(at + 9, at + 10)
    try:  # memory that is not filled first costs nothing until it is decoded into
        PIL.Image.new("P", (width, height), None).frombytes(data[at + 1 :], "gif", data[at], 0, -1)
    except ValueError as error:
        raise inflated(shape) from error


def _check_webp(data: bytes) -> None:
    """Pillow clears two canvases before it decodes."""
    if data[12:16] == b"VP8X":
        shape = [1 + int.from_bytes(data[at : at + 3], "little") for at in (27, 24)]
    elif data[12:16] == b"VP8L":
        shape = [1 + (int.from_bytes(data[21:25], "little") >> bits & 0x3FFF) for bits in (14, 0)]
    else:
        shape = [side & 0x3FFF for side in struct.unpack_from("<HH", data, 26)[::-1]]
    if math.prod(shape) <= SMALL_PIXELS:
        return
    check_plausible(shape, len(data))
    if data[12:16] == b"VP8X" and data[20] & 2:
        at = data.index(b"ANMF") + 14
        frame = [1 + int.from_bytes(data[n : n + 3], "little") for n in (at, at + 3)]
        if math.prod(shape) > 4 * math.prod(frame):
            raise inflated(shape)
        return
    import imagecodecs

    check_fits_in_memory(shape, 4, "WebP is decoded whole")
    imagecodecs.webp_decode(data)


def _check_jpeg_2000(data: bytes) -> None:
    at = data.index(b"\xff\x4f\xff\x51")
    right, bottom, left, top, width, height, x, y = struct.unpack_from(">8I", data, at + 8)
    shape = bottom - top, right - left
    tiles = math.ceil((right - x) / width) * math.ceil((bottom - y) / height)
    if tiles > data.count(b"\xff\x90\0\x0a"):  # which starts each tile
        raise inflated(shape)
    if math.prod(shape) <= max(SMALL_PIXELS, len(data) * _JPEG_PIXELS_PER_BYTE[0xC0]):
        return
    levels = data[data.index(b"\xff\x52", at + 42) + 9]
    is_triable = math.prod(shape) >> 2 * levels <= SMALL_PIXELS
    if not is_triable or math.prod(shape) > TRIAL_PIXELS:
        check_plausible(shape, len(data))
    if is_triable and _is_mostly_uncoded(data[at:], levels):
        raise inflated(shape)


def _is_mostly_uncoded(codestream: bytes, levels: int) -> bool:
    """Decode a JPEG 2000 at its lowest resolution. Where it has no data, it is exactly mid-gray."""
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

    picture: Any = Jpeg2KImageFile(io.BytesIO(codestream))
    # Pillow rounds the reduced size, but the codec rounds it up.
    picture._size = tuple(-(-side >> levels) << levels for side in picture.size)
    picture.reduce = levels
    picture.load()
    pixels = np.asarray(picture)
    return bool(np.mean(pixels == 1 << 8 * pixels.itemsize - 1) > 0.5)
