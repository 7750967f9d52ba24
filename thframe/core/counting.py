"""Count the pixels of each value, for any integer or float type."""

import math

import numpy as np

from thframe.core.arrays import Array, Floats, Integers
from thframe.core.compiling import kernels, worth_compiling
from thframe.core.levels import MAX_LEVELS, Levels, bounded, collapse, merge, widen
from thframe.core.threads import map_slices

SORT_BLOCK = 1 << 22
SAMPLE = 1 << 14
DISTINCT_FRACTION = 0.9  # a sample from `MAX_LEVELS` levels repeats itself more than this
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
    if flat.size > 8 * SAMPLE and worth_compiling(flat.size * 6e-9):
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
        return kernels("core.counting").tally(codes)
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
    sample = _count_by_sorting(flat[:: (flat.size // SAMPLE - 1) | 1])
    values = sample.values.astype(np.float64)
    safe = 1e100 if flat.dtype.kind == "f" else 2**52
    if len(values) < 2 or max(-values[0], values[-1]) >= safe:
        return _count_by_sorting(flat)
    gaps = np.diff(values)
    # The length of the axis that is densely covered: far tails and wide gaps add no levels.
    covered = np.partition(gaps, usual := len(gaps) * 99 // 100)[: usual + 1].sum()
    if covered < 1e-100:
        return _count_by_sorting(flat)
    if len(values) > DISTINCT_FRACTION * sample.counts.sum():
        # Aim a little finer than the final width. Ending with too many levels proves that it was.
        width = 2.0 ** math.floor(math.log2(covered / MAX_LEVELS / 1.1))
        for aim in (width, width / 4):
            table = _tally_cells(flat, values, aim, exact=False)
            if table.width > aim or not table.width:
                return table
    width = 2.0 ** math.floor(math.log2(max(gaps.min(), 2 * covered / MAX_CELLS)))
    return _tally_cells(flat, values, width, exact=True)


def _tally_cells(flat: Array, sample: Floats, width: float, exact: bool) -> Levels:
    low, middle, high = (sample[[0, len(sample) // 2, -1]] / width).tolist()
    if abs(middle) > 2**51:
        return _count_by_sorting(flat)
    first = math.floor(max(low - (high - low) / 4, middle - MAX_CELLS))
    size = math.ceil(min(high + (high - low) / 4, middle + MAX_CELLS)) - first + 1
    kind = np.float64 if flat.dtype.kind == "f" else np.int64

    # Whole numbers, and the ratios that steps make, are each the top of a cell.
    on_grid = exact and width <= 1 and not (sample / width % 1).any()
    by_owner = exact and not on_grid

    def count_slice(part: slice) -> tuple[Array, Integers, Levels]:
        owners, counts, missed = kernels("core.counting").tally_cells(
            flat[part], 1 / width, float(first), size, by_owner, on_grid
        )
        return owners, counts, _count_by_sorting(missed)

    owners, tallies, missed = zip(*map_slices(count_slice, flat.size), strict=True)
    if by_owner:
        tables = [
            Levels(o[n > 0].astype(kind), n[n > 0]) for o, n in zip(owners, tallies, strict=True)
        ]
    else:
        counts = sum(tallies[1:], tallies[0])
        cells = (counts > 0).nonzero()[0]
        tables = [
            Levels(((first + cells) * width).astype(kind), counts[cells], 0.0 if exact else width)
        ]
    return merge([*tables, *missed])
