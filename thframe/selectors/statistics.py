"""Selectors that need only sums over the two classes."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.component import option
from thframe.core.errors import RecipeError
from thframe.core.grid import BINS, dense, discrete
from thframe.core.histogram import Histogram
from thframe.core.selection import Classes, Selector, Task


@attrs.frozen(kw_only=True)
class Mean(Selector):
    """The mean of the pixels (Glasbey 1993)."""

    name = "mean"

    def select(self, task: Task) -> list[float]:
        values = task.histogram.values
        return [values[0] + np.average(values - values[0], weights=task.histogram.counts)]


@attrs.frozen(kw_only=True)
class Percentile(Selector):
    """The cut that comes closest to leaving a given fraction of the pixels below (Doyle 1962)."""

    name = "percentile"

    percent: float = option(50.0, "Pixels in the lower class, out of 100.", minimum=0, maximum=100)

    def select(self, task: Task) -> list[float]:
        below, _ = on_each_side(task.histogram.counts)
        miss = np.abs(below - task.histogram.total * self.percent / 100)
        return [task.histogram.cut_after(int(miss.argmin()))]


@attrs.frozen(kw_only=True)
class Isodata(Selector):
    """The lowest threshold midway between its classes' means (Ridler and Calvard 1978)."""

    name = "isodata"

    def select(self, task: Task) -> list[float]:
        offsets = task.histogram.values - task.histogram.values[0]
        low, high = _class_means(offsets, task.histogram.counts)
        settled = (low + high) / 2 < offsets[1:]
        return [task.histogram.cut_after(int(settled.argmax()))]


@attrs.frozen(kw_only=True)
class Moments(Selector):
    """The cut at which a two-level image keeps the first three moments (Tsai 1985)."""

    name = "moments"

    def select(self, task: Task) -> list[float]:
        histogram, position = task.histogram, _position(task.histogram)
        position -= np.average(position, weights=histogram.counts)
        variance = np.average(position**2, weights=histogram.counts)
        skew = np.average(position**2 * position, weights=histogram.counts) / variance**1.5
        fraction = (1 + skew / math.sqrt(4 + skew**2)) / 2  # two levels with that skew
        level = histogram.counts.cumsum().searchsorted((fraction - 1e-12) * histogram.total)
        return [histogram.cut_after(min(int(level), len(position) - 2))]


@attrs.frozen(kw_only=True)
class ValleyEmphasis(Selector):
    """Otsu's score, lowered where the histogram is high (Ng 2006). Values count from the lowest."""

    name = "valley-emphasis"

    radius: int = option(
        0, "Bins on each side that count too, of up to 256.", minimum=0, maximum=127
    )

    def select(self, task: Task) -> list[float]:
        bins = dense(task.histogram)
        fractions = bins.counts / bins.total
        below, above = on_each_side(fractions)
        low, high = _class_means(_position(bins), fractions)
        near = np.convolve(fractions, np.ones(2 * self.radius + 1))[self.radius :][: len(below)]
        return [bins.cut_after(int(((1 - near) * (below * low**2 + above * high**2)).argmax()))]


@attrs.frozen(kw_only=True)
class GeneralizedHistogram(Selector):
    """Generalized histogram thresholding (Barron 2020): `kittler` with priors on spread and size.

    A large `nu` with a small `tau` gives `otsu`, and a large `kappa` gives `percentile`. The
    paper's ν and κ are these times the number of pixels.
    """

    name = "ght"

    nu: float = option(64.0, "Weight of the prior on spread.", minimum=0, maximum=1e30)
    tau: float = option(
        4.0, "Expected standard deviation, in 255ths of the range.", minimum=0, maximum=1e6
    )
    kappa: float = option(0.0, "Weight of the prior on class size.", minimum=0, maximum=1e30)
    omega: float = option(0.5, "Expected fraction of the lower class.", minimum=0, maximum=1)

    def select(self, task: Task) -> list[float]:
        bins = discrete(task.histogram)
        levels, fractions = _position(bins) * (BINS - 1), bins.counts / bins.total
        sums = zip(*(on_each_side(fractions * levels**power) for power in range(3)), strict=True)
        score = np.zeros(len(levels) - 1)
        for (fraction, first, second), prior in zip(
            sums, (self.omega, 1 - self.omega), strict=True
        ):
            scatter = np.maximum(second - first**2 / fraction, 0)
            variance = np.maximum(
                (self.nu * self.tau**2 + scatter / fraction) / (self.nu + 1), 1e-30
            )
            score += 2 * (fraction + self.kappa * prior) * np.log(fraction)
            score -= scatter / variance + fraction * np.log(variance)
        return [bins.cut_after(int(score.argmax()))]


@attrs.frozen(kw_only=True)
class Fixed(Selector):
    """Thresholds that you give, used as they are. Without any, it divides the range evenly."""

    name = "fixed"
    many_classes = True

    thresholds: tuple[float, ...] = option((), "One fewer than `classes`, in the image's units.")

    def check(self, classes: Classes) -> None:
        Selector.check(self, classes)
        if self.thresholds and classes != (made := len(set(self.thresholds)) + 1):
            raise RecipeError(f"the fixed thresholds make {made} classes; set classes to {made}")

    def given_thresholds(self) -> Sequence[float]:
        return sorted(set(self.thresholds))

    def select(self, task: Task) -> list[float]:
        low, high = task.histogram.values[[0, -1]]
        return np.linspace(low, high, int(task.classes) + 1)[1:-1].tolist()


def on_each_side(terms: Floats) -> tuple[Floats, Floats]:
    """Return the sums below and above a cut after each level but the last."""
    return terms[:-1].cumsum(), terms[:0:-1].cumsum()[::-1]


def _class_means(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    (below, above), (low, high) = on_each_side(counts), on_each_side(counts * values)
    return low / below, high / above


def _position(histogram: Histogram) -> Floats:
    return (histogram.values - histogram.values[0]) / (histogram.values[-1] - histogram.values[0])
