"""Measure how wide the objects are."""

import statistics

import attrs
import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.component import option
from thframe.core.image import Image
from thframe.core.step import PrepareStep
from thframe.steps.estimates import roughness, sample
from thframe.steps.plane import Plane, planes_of

LAGS_PER_OCTAVE = 3


@attrs.frozen(kw_only=True)
class MeasureScale(PrepareStep):
    """Makes the objects' typical width, such as a stroke's, the scale of later steps.

    The mean squared difference between pixels grows with their distance until that passes the
    objects' width, and then levels off. Divided by a power of the distance, it peaks at the bend.
    """

    name = "measure-scale"

    exponent: float = option(
        0.5, "That power; a higher one favours fine structure.", above=0, below=2
    )
    limit: float = option(0.5, "The widest object, as a share of the image's mean side.", above=0)

    def apply(self, image: Image) -> Image:
        planes = [plane for _, plane in planes_of(image)]
        if widths := [width for plane in planes if (width := self._width(plane))]:
            return image.replace(scale=statistics.median(widths))
        # Only noise and shading show, so any object is small.
        return image.replace(scale=max(min(planes[0].shape if planes else [0]) / 40, 4.0))

    def _width(self, plane: Plane) -> float | None:
        octaves = np.arange(0, np.log2(max(0.75 * min(plane.shape), 2)), 1 / LAGS_PER_OCTAVE)
        lags = np.unique(np.rint(2**octaves).astype(int))
        if len(lags) < 3:
            return None
        variogram, pairs = _variogram(plane, lags)
        # White noise adds the same at every lag, give or take its sampling error.
        noise = variogram[0] * (1 + 6 / np.sqrt(pairs))
        score = np.maximum(variogram - noise, 0) / lags**self.exponent
        peaks = 1 + np.flatnonzero((score[1:-1] > score[:-2]) & (score[1:-1] >= score[2:]))
        peaks = peaks[lags[peaks] <= self.limit * np.sqrt(plane.values.size)]
        if not len(peaks):
            return None
        best = peaks[score[peaks].argmax()]
        near = slice(max(best - 2, 0), best + 3)
        weights = np.minimum(score[near] / score[best], 1) ** 16  # reads the peak between the lags
        return float(np.exp(np.average(np.log(lags[near]), weights=weights)))


def _variogram(plane: Plane, lags: Integers) -> tuple[Floats, Floats]:
    """Return the mean squared difference at each lag, and over how many pairs."""
    values, valid = plane.values, plane.valid
    # Glare is clipped, but never so near the noise that a lone object would be lost.
    low, high = np.percentile(sample(values, valid), [2, 98]).tolist()
    margin = max((high - low) / 2, 35 * roughness(values, valid)) or np.inf
    step = int(np.clip(min(values.shape) // 64, 1, 8))
    total, pairs = np.zeros((2, len(lags)))
    for axes in ((0, 1), (1, 0)):
        lines = values.transpose(axes)[:, ::step].clip(low - margin, high + margin, order="C")
        usable = None if valid is None else np.ascontiguousarray(valid.transpose(axes)[:, ::step])
        for i, lag in enumerate(lags):
            change = lines[lag:] - lines[:-lag]
            change = change if usable is None else change[usable[lag:] & usable[:-lag]]
            total[i] += np.square(change, out=change).sum()
            pairs[i] += change.size
    pairs = np.maximum(pairs, 1)
    return total / pairs, pairs
