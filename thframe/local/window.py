"""The window that slides over an image: its size, and the mean and the spread of what it holds."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Array, Floats, Mask
from thframe.core.compiling import kernels
from thframe.core.histogram import Histogram
from thframe.core.source import Source
from thframe.core.tiled import Tiled, over_windows
from thframe.core.windows import Box, shape_of
from thframe.steps.base import pixels
from thframe.steps.filters import ROUNDING
from thframe.steps.layout import as_volume

MOST_BITS = 24
#: If wild values would leave the central 99% fewer codes, they are clipped, so many spans away.
FEWEST_CODES, FARTHEST = 64, 1024


def radii_of(part: Source, window: float | str) -> list[int]:
    """Return how far a window reaches from its centre along each axis. An even one grows by 1."""
    sides = zip(pixels(part, window), part.shape, strict=True)
    return [min(int(side + ROUNDING) // 2, size - 1) for side, size in sides]


class Coding(NamedTuple):
    """How pixels become whole numbers: a code stands for `origin + step * code`.

    A step of 0 says that they are small whole numbers already.
    """

    origin: float
    step: float
    most: int

    @classmethod
    def of(cls, image: Source, histogram: Histogram, radii: Sequence[int]) -> "Coding":
        """Take as many bits as leave room for the sum of the squares in a window."""
        room = (63 - math.prod(2 * r + 1 for r in radii).bit_length()) // 2
        dtype = image.header.pixels.dtype
        if dtype.kind == "u" and dtype.isnative and 8 * dtype.itemsize <= min(room, 16):
            return cls(0, 0, 256**dtype.itemsize - 1)
        most = 2 ** min(room, MOST_BITS) - 1
        low, high = float(histogram.values[0]) - histogram.width, float(histogram.values[-1])
        first, last = float(histogram.quantile(0.005)), float(histogram.quantile(0.995))
        if 0 < (last - first) * most < FEWEST_CODES * (high - low):
            reach = FARTHEST * (last - first)
            low, high = max(low, first - reach), min(high, last + reach)
        return cls(low, 2.0 ** math.ceil(math.log2((high / 2 - low / 2) / most * 2 or 1)), most)

    def codes(self, tile: Array, counted: Mask | None) -> Array:
        if self.step:
            with np.errstate(over="ignore"):
                scaled = np.subtract(tile, self.origin, dtype=np.float64) / self.step
            tile = np.rint(np.fmin(np.fmax(scaled, 0), self.most)).astype(np.int64)
        return np.require(tile if counted is None else tile * counted, None, ["C", "W"])


def window_surface(
    part: Source,
    radii: Sequence[int],
    histogram: Histogram,
    formula: Callable[..., Floats],
    *,
    spread: bool = True,
    counted: Tiled | None = None,
    fewest: int = 1,
) -> Tiled:
    """Return what a formula makes of each window's mean and, with `spread`, standard deviation.

    Only the pixels that are `counted` are in a window, and by default all that are not left out.
    """
    coding = Coding.of(part, histogram, radii)
    statistics = partial(_statistics, coding, radii, fewest, part.float_type, spread)
    masks = part.arrays[1:] if counted is None else (counted,)
    surface = over_windows(lambda *given: formula(*statistics(*given)), radii, part.pixels, *masks)
    if part.pixels.array is not None and not coding.step and not masks and len(radii) == 2:
        surface.halo = radii[0] // 4, 0  # such a halo is only added up, so tiles can stay small
    return surface


def _statistics(
    coding: Coding,
    radii: Sequence[int],
    fewest: int,
    dtype: type,
    spread: bool,
    wanted: Box,
    tile: Array,
    counted: Mask | None = None,
) -> tuple[Floats, ...]:
    codes = as_volume(coding.codes(tile, counted))
    counts = None if counted is None else as_volume(np.require(counted, np.uint8, ["C", "W"]))
    (deep, high, wide), box = (0, *radii)[-3:], (slice(0, 1), *wanted)[-3:]
    means: Floats = np.empty(shape_of(box), dtype)
    deviations: Floats = np.empty(means.shape if spread else (len(means), 0, 0), dtype)
    planes = [codes, codes.astype(np.int64) ** 2 if deep and spread else None, counts]
    if deep:  # the planes of a window are then summed as a difference
        planes = [each if each is None else _running_sums(each) for each in planes]
    pixels_in_window = math.prod(2 * radius + 1 for radius in radii)
    most = coding.most ** (1 + spread) * pixels_in_window
    whole = np.int32 if most < 2**31 else np.int64  # of which a vector holds twice as many
    # Half a step keeps a flat window's pixels at or under their mean, though they were rounded.
    scale = coding.origin + coding.step / 2, float(coding.step or 1), float(fewest)
    is_small = not coding.step and coding.most * pixels_in_window < 2**24
    for z, mean, deviation in zip(range(box[0].start, box[0].stop), means, deviations, strict=True):
        first, last = max(z - deep, 0), min(z + deep + 1, len(codes))
        sums = (p if p is None else p[last] - p[first] if deep else p[z] for p in planes)
        corner = box[1].start, box[2].start
        kernels("local.window").mean_and_deviation(
            mean,
            deviation,
            np.zeros((3, codes.shape[-1]), whole),
            *sums,
            last - first,
            corner,
            (high, wide),
            scale,
            is_small,
        )
    return tuple(each.reshape(shape_of(wanted)) for each in (means, deviations)[: 1 + spread])


def _running_sums(volume: Array) -> Array:
    sums = np.zeros((len(volume) + 1, *volume.shape[1:]), np.int64)
    for z, plane in enumerate(volume):
        np.add(sums[z], plane, out=sums[z + 1])
    return sums
