"""Masks as PNG."""

import struct
import zlib
from pathlib import Path

import numpy as np

from thframe.core.errors import OutputError
from thframe.core.file_format import OutputImage


def write(path: Path, image: OutputImage) -> None:
    if len(image.shape) != 2:
        raise OutputError(f"PNG holds one plane, not shape {image.shape}; write a TIFF")
    if (depth := np.dtype(image.dtype).itemsize) > 2:
        raise OutputError("PNG holds no more than 65,535 objects; write a TIFF")
    image = image.ending_in("YX")
    # Pillow tries every row filter, which takes five times as long and gains a mask nothing.
    height, width = image.shape
    rows = np.zeros((height, 1 + width * depth), np.uint8)  # each starts with its filter: none
    rows[:, 1:].view(f">u{depth}")[:] = image.whole(true=255)
    packer = zlib.compressobj(1, memLevel=4, strategy=zlib.Z_RLE)  # runs need no large hash table
    chunks = [_chunk(b"IHDR", struct.pack(">IIB4x", width, height, 8 * depth))]
    if dpi := image.geometry.dpi:
        chunks.append(_chunk(b"pHYs", struct.pack(">IIB", *(round(n / 0.0254) for n in dpi), 1)))
    if (affine := image.geometry.to_patient) is not None:  # ITK takes its spacing from here
        chunks.append(_chunk(b"sCAL", b"\1%.9g\0%.9g" % (*np.linalg.norm(affine[:3, :2], axis=0),)))
    chunks += _chunk(b"IDAT", packer.compress(rows.data) + packer.flush()), _chunk(b"IEND", b"")
    path.write_bytes(b"".join([b"\x89PNG\r\n\x1a\n", *chunks]))


def _chunk(kind: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + kind + data + zlib.crc32(data, zlib.crc32(kind)).to_bytes(4)
