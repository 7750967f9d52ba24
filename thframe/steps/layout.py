"""Lay a tile out as the kernels take it, in the few forms that each is compiled for."""

import math

import numpy as np

from thframe.core.arrays import Array, Floats


def as_floats(tile: Array) -> Floats:
    dtype = np.float64 if tile.dtype == np.float64 else np.float32
    floats: Array = np.ascontiguousarray(tile, dtype)
    return floats if floats.flags.writeable else floats.copy()


def as_volume(tile: Array) -> Array:
    return tile if tile.ndim == 3 else tile[None]


def along(tile: Array, axis: int) -> Array:
    """Return it with three axes: all before this one, this one, and all after it."""
    return tile.reshape(math.prod(tile.shape[:axis]), tile.shape[axis], -1)
