"""Arrays whose windows are read when they are asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from thframe.core.arrays import Array, Mask

Slices = tuple[slice, ...]


class LazyArray:
    """`read` takes a slice for each axis, and may be called from several threads at once."""

    def __init__(
        self, shape: tuple[int, ...], dtype: Any, read: Callable[[Slices], Array], chunks: Any
    ) -> None:
        self.shape, self.dtype, self.chunks, self._read = shape, np.dtype(dtype), chunks, read

    def __getitem__(self, where: Slices) -> Array:
        bounds = (span.indices(size) for span, size in zip(where, self.shape, strict=True))
        return self._read(tuple(slice(start, stop) for start, stop, _ in bounds))


def masked(array: Any, is_valid: Callable[[Slices], Mask]) -> LazyArray:
    """Leave out of each window the pixels where `is_valid`, which broadcasts to it, is false."""

    def read(where: Slices) -> Array:
        values = array[where]
        return np.ma.masked_where(np.broadcast_to(~is_valid(where), values.shape), values, False)

    return LazyArray(array.shape, array.dtype, read, getattr(array, "chunks", None))


def of_frames(
    shape: tuple[int, ...],
    dtype: Any,
    outer: int,
    read_frame: Callable[[tuple[int, ...], Slices], Array],
) -> LazyArray:
    """Stack frames along the first `outer` axes. `read_frame` takes an index and a window."""

    def read(where: Slices) -> Array:
        block = np.empty([span.stop - span.start for span in where], dtype)
        for position in np.ndindex(block.shape[:outer]):
            index = tuple(span.start + n for span, n in zip(where, position, strict=False))
            block[position] = read_frame(index, where[outer:])
        return block

    return LazyArray(shape, dtype, read, None)
