"""Masks as TIFF, with the calibration or the georeferencing of their source."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from thframe.core.arrays import Array
from thframe.core.effort import in_shares
from thframe.core.errors import OutputError
from thframe.core.file_format import OutputImage
from thframe.formats.tiff_metadata import write_options

STRIP_BYTES = 1 << 18


def write(path: Path, image: OutputImage) -> None:
    if not image.axes.endswith(("YX", "XY")):
        raise OutputError(f"a TIFF's axes end in YX, not {image.axes}; write the source's format")
    *_, height, width = image.shape
    rows = min(height, max(1, STRIP_BYTES // width))
    tifffile.imwrite(
        path,
        _strips(image, rows),
        shape=image.shape,
        dtype=np.uint8,
        photometric="minisblack",
        compression="zlib",
        rowsperstrip=rows,
        software="thframe",
        **write_options(image),
    )


def _strips(image: OutputImage, rows: int) -> Iterator[bytes]:
    """Yield each strip, compressed. Strips, because ImageJ opens no tiled file."""
    import imagecodecs

    def compress(strips: list[Array]) -> list[bytes]:
        def compress_share(share: slice) -> list[bytes]:
            return [encode(strip, level=1) for strip in strips[share]]

        shares = in_shares(compress_share, len(strips), sum(strip.size for strip in strips))
        return [strip for share in shares for strip in share]

    encode: Any = imagecodecs.deflate_encode if imagecodecs.DEFLATE.available else zlib.compress
    left_over = np.empty((0, image.shape[-1]), np.uint8)
    for band, ends_plane in _bands(image):
        first, *rest = np.split(band, range(rows - len(left_over), len(band), rows))
        strips = [np.concatenate([left_over, first]), *rest]
        is_short = len(strips[-1]) < rows and not ends_plane
        left_over = strips.pop().copy() if is_short else left_over[:0]
        yield from compress(strips)


def _bands(image: OutputImage) -> Iterator[tuple[Array, bool]]:
    """Yield runs of whole rows, each with whether it ends its plane, in one reused buffer."""
    *_, height, width = image.shape
    bands = np.empty(0, np.uint8)
    for (*_, rows, columns), values in image.pieces(True):
        if bands.shape[:-1] != values.shape[:-1] or not bands.size:
            bands = np.empty((*values.shape[:-1], width), np.uint8)
        bands[..., columns] = image.as_bytes(values, 255)
        if columns.stop == width:
            for band in bands.reshape(-1, *bands.shape[-2:]):
                yield band, rows.stop == height
