"""Count the pixels of each value, for any integer or float type."""

import math

import numpy as np

from thframe.core.arrays import Array, Integers
from thframe.core.effort import in_shares, worth_compiling
from thframe.core.levels import MAX_LEVELS, Levels, bounded, collapse, merge, widen

SORT_BLOCK = 1 << 22
SAMPLE = MAX_LEVELS * 5 // 4  # enough to prove that an image has too many levels to keep
MAX_CELLS = 1 << 18


def count(pixels: Array) -> Levels:
    """Return the occupied levels of an array. Values that are not finite are left out."""
    flat = pixels.ravel("K")
    if not flat.dtype.isnative:
        flat = flat.astype(flat.dtype.newbyteorder())
    if flat.itemsize <= 2 and flat.dtype.kind != "f":
        return _count_narrow(flat)
    if flat.dtype.kind == "f" and flat.itemsize not in (4, 8):
        flat = flat.astype(np.float32 if flat.itemsize < 4 else np.float64)
    if flat.size > 4 * SAMPLE and worth_compiling(flat.size * 6e-9):
        return _count_in_cells(flat)
    return _count_by_sorting(flat)


def _count_narrow(flat: Array) -> Levels:
    if flat.dtype.kind == "b":
        true = np.count_nonzero(flat)
        counts = np.array([flat.size - true, true])
    else:
        counts = _tally(flat.view(np.uint8 if flat.itemsize == 1 else np.uint16))
    if flat.dtype.kind == "i":
        counts = np.roll(counts, 256**flat.itemsize // 2)
    occupied = (counts > 0).nonzero()[0]
    lowest = np.iinfo(flat.dtype).min if flat.dtype.kind == "i" else 0
    return Levels(occupied + lowest if lowest else occupied, counts[occupied])


def _tally(codes: Array) -> Integers:
    """Return how often each of the 256 or 65,536 codes occurs."""
    if worth_compiling(codes.size * 1.5e-9):
        from thframe.core.counting_kernels import tally

        return tally(codes)
    size = 256**codes.itemsize
    counts = np.zeros(size, np.int64)
    for start in range(0, codes.size, 1 << 18):  # bincount makes a 64-bit copy of its input
        counts += np.bincount(codes[start : start + (1 << 18)], minlength=size)
    return counts


def _count_by_sorting(flat: Array) -> Levels:
    if flat.size > SORT_BLOCK:
        table = _count_by_sorting(flat[:SORT_BLOCK])
        for start in range(SORT_BLOCK, flat.size, SORT_BLOCK):
            table = merge([table, _count_by_sorting(flat[start : start + SORT_BLOCK])])
        return table
    ordered = np.sort(flat)
    if ordered.dtype.kind == "f":
        infinity = ordered.dtype.type(np.inf)
        ordered = ordered[ordered.searchsorted(-infinity, "right") : ordered.searchsorted(infinity)]
    values, counts = collapse(ordered)
    return bounded(Levels(widen(values), counts))


def _count_in_cells(flat: Array) -> Levels:
    """Count in a dense table laid out from a sample, and sort only what misses the table."""
    from thframe.core.counting_kernels import tally_cells

    sample = _count_by_sorting(flat[:: (flat.size // SAMPLE - 1) | 1])
    if len(sample.values) < 2 or (layout := _lay_out_cells(sample)) is None:
        return _count_by_sorting(flat)
    width, first, size = layout

    def count_share(share: slice) -> list[Levels]:
        owners, counts, missed = tally_cells(flat[share], 1 / width, first, size, not sample.width)
        cells = (counts > 0).nonzero()[0]
        values = (first + cells) * width if sample.width else owners[cells]
        table = Levels(values.astype(sample.values.dtype), counts[cells], sample.width)
        return [table, _count_by_sorting(missed)]

    return merge([table for tables in in_shares(count_share, flat.size) for table in tables])


def _lay_out_cells(sample: Levels) -> tuple[float, float, int] | None:
    """Return the width of a cell, the number of the first and how many, if floats can hold them."""
    values = sample.values.astype(np.float64)
    if (
        not 1e-100
        < max(-values[0], values[-1])
        < (1e100 if sample.values.dtype.kind == "f" else 2**52)
    ):
        return None
    width = sample.width
    if not width:
        # Fine enough to part the sample's levels, unless the table would then miss most of them.
        low, high = values[len(values) // 50], values[-1 - len(values) // 50]
        finest = max(np.diff(values).min(), 2 * (high - low) / MAX_CELLS)
        width = 2.0 ** math.floor(math.log2(finest))
    margin = (values[-1] - values[0]) / width / 4
    middle = values[len(values) // 2] / width
    if abs(middle) > 2**51:
        return None
    first = math.floor(max(values[0] / width - margin, middle - MAX_CELLS))
    last = math.ceil(min(values[-1] / width + margin, middle + MAX_CELLS))
    return width, float(first), last - first + 1
