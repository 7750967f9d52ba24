"""Notice what is wrong with a TIFF before any pixel is decoded."""

import logging
import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tifffile

from thframe.core.errors import InputError
from thframe.core.read_errors import truncated
from thframe.formats.claimed_size import (
    DEFLATE,
    LZW,
    RUN_LENGTH,
    SMALL_PIXELS,
    check_plausible,
    inflated,
)

#: The codecs that know nothing of images, and the most bytes that one of theirs can unpack to.
BYTE_CODECS = {
    1: 1,
    5: LZW,
    8: DEFLATE,
    32773: RUN_LENGTH,  # PackBits
    32946: DEFLATE,
    34925: 1 << 13,  # LZMA
    50000: 1 << 15,  # Zstandard
}
_GROUP_4 = 4
_FAX_CODECS = (2, 3, _GROUP_4)
_DAMAGE = re.compile(
    r"invalid (\w+ )?offset|corrupted|missing|failed to (re)?(shape|read)|not match"
)


def check_page(page: Any) -> None:
    if page is None:
        raise truncated("a plane, or a file that holds it, is missing")
    key = page.keyframe
    if key.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(key.compression, "name", key.compression)
        raise InputError(f"its compression, {name}, has no decoder; export it with LZW or none")
    if len(page.dataoffsets) < math.prod(key.chunked):
        raise truncated("strips or tiles are missing")
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
    if (missing := max(ends) - page.parent.filehandle.size) > 0:
        raise truncated(f"{missing:,} bytes of pixels are missing")
    # The first strip or tile is a full one. A sparse file leaves out those that hold no data.
    if size := next(filter(None, page.databytecounts[:1]), 0):
        pixels = math.prod(key.chunks) // key.shaped[-1]  # colour may be subsampled
        if pixels * key.bitspersample > 8 * size * BYTE_CODECS.get(key.compression, math.inf):
            raise inflated(key.shape)
        if key.compression in _FAX_CODECS:
            if key.chunks[0] > _fax_rows(page, size):
                raise inflated(key.shape)
        elif key.compression not in BYTE_CODECS:
            check_plausible(key.chunks, size)


def _fax_rows(page: Any, size: int) -> int:
    """Return the most rows that a first strip can have. Its decoder would add blank ones."""
    key = page.keyframe
    if key.compression != _GROUP_4 or math.prod(key.chunks) <= SMALL_PIXELS:
        return 8 * size  # a row takes at least a bit
    import imagecodecs

    file = page.parent.filehandle
    file.open()
    file.seek(page.dataoffsets[0])
    data = file.read(size)
    data = imagecodecs.bitorder_decode(data) if key.fillorder == 2 else data
    return len(imagecodecs.ccittfax4_decode(data, 0, key.chunks[1]))


@contextmanager
def failing_on_damage() -> Iterator[None]:
    """Raise for the damage that tifffile only logs before it returns what is left."""
    thread, logged = threading.get_ident(), []

    def hold_back(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            logged.append(record.getMessage())
        return record.thread != thread

    logger = logging.getLogger("tifffile")
    logger.addFilter(hold_back)
    try:
        yield
    finally:
        logger.removeFilter(hold_back)
    for message in filter(_DAMAGE.search, logged):
        raise truncated(re.sub(r"<.*> ", "", message))
