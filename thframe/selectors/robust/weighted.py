"""Otsu's criterion, mended for objects of uneven brightness and for uneven backgrounds."""

import attrs
import numpy as np

from thframe.core.arrays import Floats, Mask
from thframe.core.component import option
from thframe.core.histogram import Histogram
from thframe.core.levels import collapse
from thframe.core.policy import decide
from thframe.core.selection import Classes, Selection, Selector, Task
from thframe.selectors.exact import Exact
from thframe.selectors.robust.field import (
    BLOCK,
    SPAN,
    Field,
    block_pairs,
    median,
    quantile,
    unexplained,
)
from thframe.selectors.robust.gaps import settled

BRIGHTEST_EDGES = 0.02
STEEP = 0.5  # of the steepest step on the same slope
KNEE = 0.05  # offset of the logarithm that first finds bright objects roughly


@attrs.frozen(kw_only=True)
class CompressedOtsu(Selector):
    """Otsu on an axis that gives outliers and the brightest objects less say.

    Objects differ in brightness more than a background does, which drags Otsu's cut into them.
    For more than two classes it is the exact Otsu optimum, with only the outliers pulled in.
    """

    name = "compressed-otsu"
    many_classes = auto_classes = True

    power: float = option(0.8, "Exponent of the gray axis, for bright objects.", above=0, maximum=4)
    cap: float = option(
        0.15, "Share of the object, at its far end, that is levelled.", minimum=0, maximum=0.9
    )

    def select(self, task: Task) -> Selection:
        field = Field(task)
        if task.classes != 2:
            return _many_classes(field)
        lifted = (field.axis - field.axis[0]) / (field.axis[-1] - field.axis[0])
        # Emission has no bound, but darkness ends at black, so dark objects keep a straight axis.
        is_bright = task.foreground == "bright"
        rough = np.log(lifted + KNEE) if is_bright else lifted
        first = unexplained(rough, field.counts).argmin() + 1
        top = quantile(lifted[first:], field.counts[first:], 1 - self.cap)
        axis = np.minimum(lifted, top) ** (self.power if is_bright else 1)
        return settled(field, int(unexplained(axis, field.counts).argmin()))


@attrs.frozen(kw_only=True)
class EdgeOtsu(Selector):
    """The cut that keeps the most edges for the variance that it leaves within classes.

    An edge is kept if its object end is foreground. All clear edges count alike, so dim objects
    weigh as much as bright ones.
    """

    name = "edge-otsu"
    many_classes = auto_classes = True

    edge: float = option(
        5.0, "A step of this many median steps counts as half an edge.", minimum=1, maximum=1000
    )
    mix: float = option(
        0.2, "Weight of the edges' two ends in the histogram.", minimum=0, maximum=0.99
    )
    power: float = option(0.8, "Exponent of the gray axis, from its dark end.", above=0, maximum=4)
    otherwise: Selector = option(
        CompressedOtsu(), "What decides without pixels, without edges or for more classes."
    )

    def check(self, classes: Classes) -> None:
        self.otherwise.check(classes)

    def select(self, task: Task) -> Selection:
        field = Field(task)
        cut = self._best_cut(field) if task.classes == 2 and field.planes else None
        return decide(self.otherwise, task) if cut is None else settled(field, cut)

    def _best_cut(self, field: Field) -> int | None:
        near, far = block_pairs(field.blocks, SPAN)
        steps, gaps, size = np.abs(near - far), np.diff(field.levels), len(field.levels)
        # Rounding to levels can hide the noise altogether.
        typical = max(median(steps) if len(steps) else 0, median(gaps) / (2 * BLOCK), 1e-30)
        steep = _steepest_parts(near - far, 1.001 * typical)  # lower steps weigh next to nothing
        if not steep.any():
            return None
        # A block mean in an empty gap joins the level above, so a cut in the gap keeps its edge.
        borders = field.levels[:-1] + 0.05 * gaps
        low, high = (
            borders.searchsorted(end(near, far)[steep]) for end in (np.minimum, np.maximum)
        )
        strength = np.square(np.square(steps[steep] / (self.edge * typical)))
        votes = np.bincount(high, strength / (1 + strength), size).astype(np.float64)
        kept = 1.01 - votes.cumsum()[:-1] / votes.sum()  # never 0: the sample can miss an object

        capped = np.minimum(field.axis, quantile(field.axis, votes, 1 - BRIGHTEST_EDGES))
        energy = (capped[high] - capped[low]) ** 2
        if not energy.any():
            return None
        # Otsu would sooner halve a shaded background than part sparse ink from it. The ends of
        # edges are half object and half background, so mixing them in evens the classes.
        ends = np.bincount(low, energy, size) + np.bincount(high, energy, size)
        mixed = (1 - self.mix) * field.counts / field.total + self.mix * ends / ends.sum()
        brightness = capped - capped[0] if field.side > 0 else capped[-1] - capped
        return int((kept / unexplained(brightness**self.power, mixed)).argmax())


def _steepest_parts(rises: Floats, least: float) -> Mask:
    """Mark the steep part of each slope, so that a glow around an object is no edge of its own."""
    steps = np.abs(rises)
    directions = np.sign(rises) * (steps > least)
    starts = np.flatnonzero(np.diff(directions, prepend=2))
    steepest = np.maximum.reduceat(steps, starts).repeat(np.diff(starts, append=len(steps)))
    return (steps > least) & (steps > 1.001 * STEEP * steepest)


def _many_classes(field: Field) -> Selection:
    task, inside = field.task, np.flatnonzero(field.axis == field.levels)
    ends = sorted(task.histogram.values[:: field.side][inside[[0, -1]]])
    fenced = Histogram.from_levels(
        *collapse(task.histogram.values.clip(*ends), task.histogram.counts)
    )
    is_enough = task.classes == "auto" or len(fenced.values) >= task.classes
    return decide(Exact(), task.replace(histogram=fenced) if is_enough else task)
