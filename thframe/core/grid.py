"""Evenly spaced views of a histogram, for methods that read its shape.

They depend on the values alone and never on the pixel type, so an image gives the same bins as
integers, as floats and when multiplied by a constant.
"""

import math

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.histogram import Histogram
from thframe.core.levels import MAX_LEVELS, collapse

BINS = 256
TAIL = 0.005
OUTLIER_SPANS = 3
DRIFT = 0.25  # of a step; rounding moves levels this far in a stretch from 8 bits to 10
GAP_RATIO = 2.5  # neighbouring gaps differ less than this, even with a level missing
FINEST_GAP = 1e-14  # of the span; a level would have no width left after rounding
REGULAR_FRACTION = 0.75  # of the pixels; among random values, 0.43 have such gaps


def lattice_step(histogram: Histogram) -> float | None:
    """Return the spacing of the gray levels, or None if they are uneven or in effect continuous."""
    step, values = _common_step(histogram), histogram.values
    is_sparse = step and values[-1] - values[0] >= step * max(BINS, 2 * len(values))
    # Squares, or the output of a 16-bit look-up table, are whole numbers but skip most of them.
    return None if step and is_sparse and is_warped(histogram, step) else step


def is_warped(histogram: Histogram, step: float = 0) -> bool:
    """Say whether levels look like even ones after a monotone map: each gap is like the next.

    Given a `step`, the gaps must also be wider than that.
    """
    if histogram.width or len(histogram.values) < 3:
        return False
    gaps, counts = np.diff(histogram.values), histogram.counts[1:-1]
    if gaps.min() < FINEST_GAP * gaps.sum():
        return False
    narrower, wider = np.minimum(gaps[:-1], gaps[1:]), np.maximum(gaps[:-1], gaps[1:])
    is_regular = (wider < GAP_RATIO * narrower) & (narrower > 1.5 * step)
    return bool(counts[is_regular].sum() > REGULAR_FRACTION * counts.sum())


def _common_step(histogram: Histogram) -> float | None:
    values = histogram.values
    if histogram.width or len(values) < 2:
        return None
    gaps = np.diff(values)
    span, least = float(values[-1] - values[0]), float(gaps.min())
    if span >= 2**53 or (gaps != np.rint(gaps)).any():
        return _rounded_step(values, gaps)
    step = 1.0 if least == 1 else float(np.gcd.reduce(gaps.astype(np.int64)))
    if step < least and (stretched := _rounded_step(values, gaps)):  # as from 12 bits to 16
        return stretched
    return step if span / step < MAX_LEVELS else None


def _rounded_step(values: Floats, gaps: Floats) -> float | None:
    """Return the spacing of levels that are even but for rounding, if they are."""
    span, step = float(values[-1] - values[0]), float(gaps.min())
    if span >= step * 2 * MAX_LEVELS:
        return None
    multiples = np.rint(gaps / gaps[gaps < 1.5 * step].mean()).cumsum()
    step = span / multiples[-1]
    on_lattice = np.abs((values[1:] - values[0]) / step - multiples).max() < DRIFT
    return step if on_lattice and multiples[-1] < MAX_LEVELS else None


def discrete(histogram: Histogram) -> Histogram:
    """Return occupied bins: the gray levels, even or warped, or 256 bins of continuous data.

    Bins are halved while outliers leave most of them empty.
    """
    if lattice_step(histogram) or is_warped(histogram):
        return histogram
    values = histogram.values
    span = values[-1] - values[0]
    position = (values - values[0]) / span
    enough = min(BINS // 4, len(values))
    bins = float(BINS)
    while bins < 2**50:
        cells, counts = collapse(np.minimum(np.floor(position * bins), bins - 1), histogram.counts)
        if len(cells) >= enough:
            return Histogram.from_levels(values[0] + (cells + 0.5) / bins * span, counts)
        bins *= 2
    return histogram


def dense(histogram: Histogram, most_bins: int = BINS) -> Histogram:
    """Return evenly spaced bins, empty ones included, from the lowest value to the highest.

    Each gray level is a bin if that makes at most `most_bins`. Otherwise whole levels are pooled,
    or continuous data cut into 256 bins, without the outliers that would crowd the rest together.
    Warped levels are shared out among 256 bins, in which they would otherwise stand as a comb.
    """
    step = lattice_step(histogram)
    if step is None or (histogram.values[-1] - histogram.values[0]) / step >= most_bins:
        histogram = without_outliers(histogram)
        step = lattice_step(histogram)
    if step is None and is_warped(histogram):
        return _shared_out(histogram)
    low = histogram.values[0]
    offsets = histogram.values - low
    if step is None:
        width = offsets[-1] / BINS
        cells = np.minimum(offsets / width, BINS - 1).astype(np.intp)
        low += width / 2
    else:
        levels = np.rint(offsets / step).astype(np.intp)
        pooled = math.ceil((levels[-1] + 1) / most_bins)
        cells, width = levels // pooled, step * pooled
        low += step * (pooled - 1) / 2
    counts = np.bincount(cells, histogram.counts)
    return Histogram.from_levels(low + width * np.arange(len(counts)), counts)


def _shared_out(histogram: Histogram) -> Histogram:
    """Spread each level's pixels evenly over the values that were rounded to it."""
    values = histogram.values - histogram.values[0]
    gaps = np.pad(np.diff(values), 1, "reflect")
    # Halfway to each neighbour, but not out into a true gap between classes.
    farthest = GAP_RATIO * np.minimum(gaps[:-1], gaps[1:])
    lows = values - np.minimum(gaps[:-1], farthest) / 2
    highs = values + np.minimum(gaps[1:], farthest) / 2
    edges = np.linspace(lows[0], highs[-1], BINS + 1)
    ends = np.unique(np.concatenate([lows, highs, edges]))
    level = lows.searchsorted(ends[:-1], "right") - 1
    pieces = np.diff(ends) * (histogram.counts / (highs - lows))[level] * (ends[:-1] < highs[level])
    counts = np.bincount(edges.searchsorted(ends[:-1], "right") - 1, pieces)
    return Histogram.from_levels(histogram.values[0] + (edges[:-1] + edges[1:]) / 2, counts)


def frame(histogram: Histogram) -> Histogram:
    """Return 256 evenly spaced bins to fit a model to. For 8-bit data they are levels 0 to 255."""
    bins = dense(histogram)
    size, width = len(bins.counts), bins.spacing
    before = round(bins.values[0] / width)
    if not 0 <= before <= BINS - size:
        before = (BINS - size) // 2
    counts = np.zeros(BINS)
    counts[before : before + size] = bins.counts
    return Histogram.from_levels(bins.values[0] + width * (np.arange(BINS) - before), counts)


def without_outliers(histogram: Histogram) -> Histogram:
    """Drop levels that lie over three times the span of the central 99% beyond it."""
    low, high = histogram.quantile(TAIL), histogram.quantile(1 - TAIL)
    reach = OUTLIER_SPANS * (high - low)
    return histogram.between(low - reach, high + reach) if reach else histogram
