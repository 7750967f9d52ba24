"""Compare an image with a surface, which is a threshold at each pixel."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Array, Floats, Mask
from thframe.core.blocks import from_tiles, packed, stored
from thframe.core.compiling import kernels, worth_compiling
from thframe.core.sampling import ascending, sample
from thframe.core.selection import Selection
from thframe.core.source import Source
from thframe.core.tiled import Tiled, together
from thframe.core.windows import Box, shape_of

#: A surface of over `EXACT_PIXELS` is summed up by a grid with about `SAMPLED_PIXELS` of them.
EXACT_PIXELS, SAMPLED_PIXELS = 1 << 18, 1 << 15


class Surface(NamedTuple):
    """The thresholds, the pixels that pass them, and some of the thresholds in ascending order."""

    values: Tiled
    mask: Tiled
    sample: Floats

    @classmethod
    def of(cls, selection: Selection, image: Source, is_high: bool) -> "Surface":
        values = selection.surface
        if selection.mask is not None:
            some = sample(known(values, image), glimpse=True)
            return cls(values, stored(selection.mask), some)
        mask, some = _scan(together(values, *image.arrays), is_high)
        return cls(values, mask, some if len(some) else sample(known(values, image)))

    @property
    def median(self) -> float:
        count = len(self.sample)
        return sum(self.sample.item(n // 2) / 2 for n in (count - 1, count)) if count else math.nan


def surface_of(selection: Selection, image: Source) -> Tiled:
    """Return a selection's surface. That of one threshold is flat."""
    return flat(selection.thresholds[0], image) if selection.surface is None else selection.surface


def flat(threshold: float, image: Source) -> Tiled:
    level = threshold if isinstance(threshold, np.floating) else np.float64(threshold)
    return Tiled.from_function(lambda box: np.broadcast_to(level, shape_of(box)), image.pixels)


def known(surface: Tiled, image: Source) -> Tiled:
    """Return a surface with NaN where pixels are left out."""
    if image.valid is None:
        return surface
    return surface.map(
        lambda t, valid: t if valid is None else np.where(valid, t, np.nan), image.valid
    )


def passes(
    is_high: bool,
    surface: Floats,
    pixels: Array,
    valid: Mask | None = None,
    out: Mask | None = None,
) -> Mask:
    """Return the pixels that are above the surface, or else those at or below it."""
    mask = np.empty(pixels.shape, bool) if out is None else out
    arrays = mask, pixels, surface
    is_plain = all(a.flags.carray for a in arrays) and surface.dtype == np.float32
    if is_plain and pixels.dtype in (np.uint8, np.uint16) and worth_compiling(mask.size * 2e-10):
        kernels("core.surface").compare(*(array.ravel() for array in arrays), is_high)
    else:
        (np.greater if is_high else np.less_equal)(pixels, surface, out=mask)
    if valid is not None:
        mask &= valid
    return mask


def _scan(arrays: Tiled, is_high: bool) -> tuple[Tiled, Floats]:
    """Go once over a surface, its pixels and which of them are valid."""
    # An odd step, so as not to fall in with patterns that repeat after a power of two.
    step = int((arrays.size / SAMPLED_PIXELS) ** (1 / len(arrays.shape))) | 1
    step = step if arrays.size > EXACT_PIXELS else 1
    whole = np.empty(arrays.shape, bool) if arrays.backend.in_memory else None

    def on_tile(box: Box, tiles: tuple[Array, ...]) -> tuple[Callable[[], Mask] | None, Floats]:
        grid = tuple([slice(-span.start % step, None, step) for span in box])
        surface, valid = tiles[0], tiles[2] if len(tiles) > 2 else None
        some = surface[grid].flatten() if valid is None else surface[grid][valid[grid]]
        if whole is None:
            return packed(passes(is_high, *tiles)), some
        passes(is_high, surface, tiles[1], valid, whole[box])
        return None, some

    boxes = arrays.tiles()
    makers, samples = zip(*arrays.gather(on_tile, boxes), strict=True)
    mask = from_tiles(boxes, makers, arrays) if whole is None else Tiled.of(whole)
    mask.is_stored = True
    return mask, ascending(np.concatenate(samples))
