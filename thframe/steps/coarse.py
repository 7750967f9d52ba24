"""A coarse grid, on which anything smooth is much quicker to compute."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Array, Floats, Integers
from thframe.core.compiling import kernels
from thframe.core.plan import Call
from thframe.core.tiled import Tiled
from thframe.core.windows import Box, Shape
from thframe.steps.layout import along, as_floats, as_volume

#: A grid of blocks this large is held, as a halo of a few of them would be much of the image.
HELD_BLOCK_PIXELS = 256
THUMBNAIL_SAMPLES = 1 << 20


class Grid(NamedTuple):
    """Blocks of `factors` pixels, laid from the origin of an array of that `shape`."""

    shape: Shape
    factors: Shape

    @classmethod
    def with_blocks(cls, shape: Shape, sides: Sequence[float]) -> "Grid":
        """Return the grid whose blocks are as large as they can be within these sides."""
        return cls(shape, tuple(int(max(1, min(pair))) for pair in zip(sides, shape, strict=True)))

    @property
    def is_full(self) -> bool:
        return max(self.factors) == 1

    @property
    def coarse_shape(self) -> Shape:
        return tuple(-(-size // f) for size, f in zip(self.shape, self.factors, strict=True))

    def in_blocks(self, lengths: Sequence[float], times: float = 1) -> list[float]:
        return [times * length / f for length, f in zip(lengths, self.factors, strict=True)]

    def shrink(self, values: Tiled) -> Tiled:
        """Return the mean of each block."""
        if self.is_full:
            return values

        def call(box: Box) -> Call:
            blocks = tuple(
                slice(span.start * f, min(span.stop * f, size))
                for span, f, size in zip(box, self.factors, self.shape, strict=True)
            )
            return Call(partial(_block_means, self.factors), [(values, blocks)])

        halo = [-(-reach // f) for reach, f in zip(values.halo, self.factors, strict=True)]
        cost = values.cost * math.prod(self.factors)
        return self._held(Tiled(self.coarse_shape, call, [values], halo=halo, cost=cost))

    def enlarge(self, coarse: Tiled) -> Tiled:
        """Undo `shrink` by linear interpolation between the blocks' centres."""
        if self.is_full:
            return coarse
        coarse = self._held(coarse)

        def call(box: Box) -> Call:
            spans = [
                (span.start, span.stop, f, size)
                for span, f, size in zip(box, self.factors, coarse.shape, strict=True)
            ]
            blocks = tuple([_neighbours(*span, "f")[0] for span in spans])
            return Call(partial(_enlarge, spans), [(coarse, blocks)])

        # A grid that is at hand costs nothing more for a halo round a tile.
        halo = [(reach + 1) * f for reach, f in zip(coarse.halo, self.factors, strict=True)]
        halo = [1] * len(halo) if coarse.lookup else halo
        cost = coarse.cost / math.prod(self.factors)
        return Tiled(self.shape, call, [coarse], halo=halo, cost=cost)

    def at(self, coarse: Floats, rows: Integers, columns: Integers) -> Floats:
        """Return what `enlarge` would make of a plane, at some pixels alone."""
        if self.is_full:
            return coarse[rows, columns]
        spans = zip(self.shape, self.factors, coarse.shape, strict=True)
        down, across = (_neighbours(0, *span, "f")[1:] for span in spans)
        return kernels("steps.filter").interpolate_at(
            as_floats(coarse), rows, columns, down, across
        )

    def _held(self, coarse: Tiled) -> Tiled:
        return coarse.cached() if math.prod(self.factors) >= HELD_BLOCK_PIXELS else coarse


def thumbnail(plane: Tiled, side: int) -> tuple[Floats, Grid]:
    """Return a copy of at least that side, unless the plane is a long strip, and its grid.

    A block is the mean of 2 × 2 samples.
    """
    step = max(min(plane.shape) // side // 2, math.isqrt(plane.size // THUMBNAIL_SAMPLES), 1)
    pooled = 2 if min(plane.shape) >= 2 * side else 1
    (samples,) = plane.strided((step, step))
    return _block_means((pooled, pooled), samples), Grid(plane.shape, (pooled * step,) * 2)


def _block_means(factors: Shape, tile: Array) -> Floats:
    values = np.ascontiguousarray(tile) if tile.dtype == np.int8 else as_floats(tile)
    means = np.empty(Grid(tile.shape, factors).coarse_shape, np.result_type(values, np.float32))
    kernels("steps.filter").block_means(as_volume(means), as_volume(values), *(1, *factors)[-3:])
    return means


@lru_cache(maxsize=256)
def _neighbours(
    start: int, stop: int, factor: int, blocks: int, dtype: str
) -> tuple[slice, Integers, Integers, Floats]:
    """Return the blocks that some pixels lie among, the two beside each, and how far between."""
    position = ((np.arange(start, stop) + 0.5) / factor - 0.5).clip(0, blocks - 1)
    lows = position.astype(np.uint32)
    highs = np.minimum(lows + 1, blocks - 1)
    span = slice(int(lows[0]), int(highs[-1]) + 1)
    return span, lows - lows[0], highs - lows[0], (position - lows).astype(dtype)


def _enlarge(spans: Sequence[tuple[int, int, int, int]], tile: Array) -> Floats:
    values = as_floats(tile)
    for axis in reversed(range(len(spans))):
        _, lows, highs, fractions = _neighbours(*spans[axis], values.dtype.char)
        shape = (*values.shape[:axis], len(lows), *values.shape[axis + 1 :])
        values = kernels("steps.filter").interpolate(along(values, axis), lows, highs, fractions)
        values = values.reshape(shape)
    return values
