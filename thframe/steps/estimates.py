"""Rough figures for a plane whose objects are high: its background, its noise, their height."""

from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Floats, Mask
from thframe.core.criterion import ClassCosts
from thframe.core.histogram import Histogram
from thframe.criteria.clustering import Otsu
from thframe.steps.filters import TINY

RUN = 16


class Background(NamedTuple):
    level: float
    spread: float
    cut: float


class Heights(NamedTuple):
    level: float
    noise: float
    typical: float


def sample(values: Floats, valid: Mask | None) -> Floats:
    """Return the valid values on a grid: plenty for a percentile, and much quicker than all."""
    step = int(np.clip(np.sqrt(values.size / 30_000), 1, 5))
    if valid is None:
        return values[::step, ::step].ravel()
    some = values[::step, ::step][valid[::step, ::step]]
    return some if some.size >= 1000 else values[valid]


def rough_cut(values: Floats) -> float:
    """Return Otsu's threshold on 256 bins, or the maximum if the values are all alike."""
    low, high = float(values.min()), float(values.max())
    if high - low < TINY:
        return high
    width = (high - low) / 255.99
    bins = Histogram(np.bincount(((values - low) / width).astype(np.intp))).occupied()
    return low + (int(bins.values[ClassCosts(Otsu(), bins).of_halves().argmin()]) + 1) * width


def background(values: Floats) -> Background:
    """Return the background's median and spread, and a cut between it and the objects."""
    cut = rough_cut(values.clip(*np.percentile(values, [0.5, 99.5]).tolist()))
    for _ in range(2):  # on an empty field that cut halves the noise, so move it and measure again
        low, level = np.percentile(values[values <= max(cut, values.min())], [16, 50]).tolist()
        spread = level - low  # from the low side, which objects do not reach
        cut = max(cut, level + 3 * spread)
    return Background(level, spread, cut)


def roughness(values: Floats, valid: Mask | None) -> float:
    """Return the deviation of white noise that would be this rough, even if clipped or sparse."""
    rows = values[::4]
    bend = np.abs(rows[:, 2:] - 2 * rows[:, 1:-1] + rows[:, :-2])
    if valid is not None:
        bend = bend[valid[::4, 2:] & valid[::4, 1:-1] & valid[::4, :-2]]
    if bend.size < RUN:
        return 0.0
    runs = bend.ravel()[: bend.size // RUN * RUN].reshape(-1, RUN).mean(axis=1)
    return float(np.median(runs)) / 1.9  # the median passes over the runs that cross an edge


def heights(values: Floats, valid: Mask | None, power: float) -> Heights:
    """Return a flat background's level and noise, and the median height of the objects above it."""
    some = sample(values, valid)
    level, spread, _ = background(some)
    some = some - level
    lowest, high, highest = np.percentile(some, [1, 96, 99.7]).tolist()
    # The far low tail shows noise that rounding or JPEG has hidden from the nearer percentiles.
    noise = max(spread, roughness(values, valid), -lowest / 2.4, TINY)
    # A ceiling, and a power under 1, keep a few very bright objects from passing for all of them.
    # The ceiling stays far above the noise, or haze would pass for objects in a sparse field.
    compressed = some.clip(0, min(max(highest, 0), max(high, 150 * noise))) ** power
    objects = some[some > max(rough_cut(compressed) ** (1 / power), 4 * noise)]
    return Heights(level, noise, float(np.median(objects)) if objects.size else 4 * noise)
