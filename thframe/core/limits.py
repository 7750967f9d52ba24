"""How large an input may be."""

import math
import os
from collections.abc import Sequence
from functools import cache

from thframe.core.errors import InputError

MAX_PIXELS = 10**12
MAX_TABLE_BYTES = 64 << 20
MAX_TABLE_ROWS = 1 << 20
#: Above this size, formats that allow it are read piece by piece.
LARGE_BYTES = 128 << 20
#: The pixels, their gray values, a mask and working space are in memory at once.
COPIES_IN_MEMORY = 3


def check_pixels(shape: Sequence[int]) -> None:
    if not math.prod(shape):
        raise InputError(f"the image is empty: it has no pixels (shape {tuple(shape)})")
    if math.prod(shape) > MAX_PIXELS:
        raise InputError(
            f"the image's shape {tuple(shape)} is over the limit of {MAX_PIXELS:,} pixels; "
            "crop it, or use a coarser level"
        )


def check_fits_in_memory(shape: Sequence[int], itemsize: float, why: str, remedy: str = "") -> None:
    """Refuse to load an image that would exhaust this machine."""
    needed = math.prod(shape) * itemsize * COPIES_IN_MEMORY
    if needed > (memory := physical_memory()):
        raise InputError(
            f"{why}: shape {tuple(shape)} takes about {needed / 1e9:,.0f} GB, over the limit of "
            f"this machine's {memory / 1e9:,.0f} GB; "
            + (remedy or "save it in a format that is read piece by piece")
        )


@cache
def physical_memory() -> int:
    if not hasattr(os, "sysconf"):
        return 64 << 30
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
