"""A mask or a label image on its way to a file."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Array
from thframe.core.geometry import Geometry

Pieces = Iterable[tuple[tuple[slice, ...], Array]]


class Canvas(NamedTuple):
    """`pieces(flat)` yields windows and their values in C order; if `flat`, none spans planes.

    Only an image in memory comes as one piece of many planes whatever `flat` says.
    """

    shape: tuple[int, ...]
    axes: str
    geometry: Geometry
    is_labels: bool
    pieces: Callable[[bool], Pieces]

    def whole(self, true: int = 1) -> Array:
        """Return all of it as uint8, with `true` for a mask's foreground."""
        whole = np.empty(self.shape, np.uint8)
        for window, values in self.pieces(False):
            if values.shape == self.shape:  # as it lies in memory, which for NIfTI is not C order
                return self.as_bytes(values, true)
            whole[window] = self.as_bytes(values, true)
        return whole

    def as_bytes(self, values: Array, true: int) -> Array:
        return values if self.is_labels else values.view(np.uint8) * np.uint8(true)
