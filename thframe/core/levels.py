"""Sparse tables of levels and counts: merging them, and keeping them to a bounded size.

Past `MAX_LEVELS` distinct values, each is rounded up to a multiple of `width`, the smallest power
of two that leaves no more levels than that. Such grids nest, so the tables of tiles merge into
exactly the table of the whole. Only occupied cells count, so an outlier costs one level.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Array

MAX_LEVELS = 65_536


class Levels(NamedTuple):
    """Ascending distinct values. Each stands for the pixels in (value - width, value]."""

    values: Array
    counts: Array
    width: float = 0.0


def widen(values: Array) -> Array:
    """Return values as float64, int64 or, where they need it, uint64."""
    if values.dtype.kind == "f":
        return values.astype(np.float64, copy=False)
    if values.dtype == np.uint64 and values.size and values.max() >= 2**63:
        return values
    return values.astype(np.int64, copy=False)


def collapse(values: Array, counts: Array | None = None) -> tuple[Array, Array]:
    """Merge equal neighbours among sorted values, each of which counts once by default."""
    is_edge = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=is_edge[1:-1])
    edges = is_edge.nonzero()[0]
    firsts = edges[:-1]
    return values[firsts], np.diff(edges) if counts is None else np.add.reduceat(counts, firsts)


def merge(tables: Sequence[Levels]) -> Levels:
    """Return the table of all the tables' pixels together."""
    tables = [table for table in tables if len(table.values)] or tables[:1]
    if len(tables) == 1:
        return bounded(tables[0])
    width = max(table.width for table in tables)
    parts = [table.values for table in tables]
    if {part.dtype.kind for part in parts} == {"i", "u"} and min(p[0] for p in parts) >= 0:
        parts = [part.astype(np.uint64) for part in parts]  # NumPy would mix them as floats
    values = np.concatenate(parts)
    order = np.argsort(values, kind="stable")
    counts = np.concatenate([table.counts for table in tables])[order]
    return bounded(Levels(*collapse(round_up(values[order], width), counts), width))


def bounded(table: Levels) -> Levels:
    """Return the table, rounded if it has more than `MAX_LEVELS` levels."""
    if len(table.values) <= MAX_LEVELS:
        return table
    width = finest_width(table.values)
    return Levels(*collapse(round_up(table.values, width), table.counts), width)


def finest_width(values: Array) -> float:
    """Return the least power of two that rounds sorted values to at most `MAX_LEVELS` levels."""

    def fits(exponent: int) -> bool:
        rounded = round_up(values, math.ldexp(1.0, exponent))
        return bool(np.count_nonzero(rounded[1:] != rounded[:-1]) < MAX_LEVELS)

    half_span = values.item(-1) / 2 - values.item(0) / 2 or float(len(values))
    coarse = math.frexp(half_span / MAX_LEVELS)[1] + 1
    while not fits(coarse):
        coarse += 1
    stride = 1
    while fits(coarse - stride):
        coarse -= stride
        stride *= 2
    while stride := stride // 2:
        if fits(coarse - stride):
            coarse -= stride
    return math.ldexp(1.0, coarse)


def round_up(values: Array, width: float) -> Array:
    """Round sorted values up to multiples of a power of two, without overflow."""
    if values.dtype.kind == "f":
        if not width:
            return values
        with np.errstate(over="ignore"):
            rounded = values / width
            np.ceil(rounded, out=rounded)
            rounded *= width
        if np.isinf(rounded[0]) or np.isinf(rounded[-1]):
            return np.maximum.accumulate(np.where(np.isinf(rounded), values, rounded))
        return rounded
    if width <= 1:
        return values
    rounded = ((values - 1) | (int(width) - 1)) + 1
    return np.where(rounded < values, np.iinfo(values.dtype).max, rounded)
