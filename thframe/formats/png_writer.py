"""Masks as PNG."""

import struct
import zlib
from pathlib import Path

import numpy as np
from PIL.PngImagePlugin import putchunk

from thframe.core.errors import OutputError
from thframe.core.file_format import OutputImage


def write(path: Path, image: OutputImage) -> None:
    if len(image.shape) != 2:
        raise OutputError(f"PNG holds one plane, not shape {image.shape}; write a TIFF")
    image = image.ending_in("YX")
    # Pillow tries every row filter, which takes five times as long and gains a mask nothing.
    height, width = image.shape
    rows = np.zeros((height, 1 + width), np.uint8)  # each starts with its filter: none
    rows[:, 1:] = image.whole(true=255)
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        putchunk(file, b"IHDR", struct.pack(">IIB4x", width, height, 8))
        if dpi := image.geometry.dpi:
            putchunk(file, b"pHYs", struct.pack(">IIB", *(round(n / 0.0254) for n in dpi), 1))
        putchunk(file, b"IDAT", packer.compress(rows.data), packer.flush())
        putchunk(file, b"IEND")
