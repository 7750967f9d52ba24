"""The orientation that TIFF and EXIF record."""

import numpy as np

from thframe.core.arrays import Array

ORIENTATION_TAG = 274


def swaps_axes(orientation: int) -> bool:
    return orientation in (5, 6, 7, 8)


def apply_orientation(pixels: Array, axes: str, orientation: int) -> Array:
    """Rotate and flip pixels as a viewer does."""
    y, x = axes.index("Y"), axes.index("X")
    if swaps_axes(orientation):
        pixels = pixels.swapaxes(y, x)
    flipped = {2: (x,), 3: (y, x), 4: (y,), 6: (x,), 7: (y, x), 8: (y,)}
    return np.flip(pixels, flipped.get(orientation, ()))
