"""Otsu's criterion, mended for objects of uneven brightness and for uneven backgrounds."""

import attrs
import numpy as np

from thframe.core.component import option
from thframe.core.histogram import Histogram
from thframe.core.levels import collapse
from thframe.core.policy import decide
from thframe.core.selection import Classes, Selection, Selector, Task
from thframe.selectors.exact import Exact
from thframe.selectors.robust.field import BLOCK, Field, block_pairs, median, quantile, unexplained

BRIGHTEST_EDGES = 0.01
FEW_PIXELS = 0.0201  # of the smaller class; not round, so that counts never tie with it
WIDER_GAP = 2.5


@attrs.frozen(kw_only=True)
class CompressedOtsu(Selector):
    """Otsu on an axis that gives outliers and the brightest objects less say.

    Objects differ in brightness more than a background does, which drags Otsu's cut into them.
    For more than two classes it is the exact Otsu optimum, with only the outliers pulled in.
    """

    name = "compressed-otsu"
    many_classes = auto_classes = True

    power: float = option(
        0.8, "Exponent of the gray axis, from the background's end.", above=0, maximum=4
    )
    cap: float = option(
        0.1, "Share of the object, at its far end, that is levelled.", minimum=0, maximum=0.9
    )
    knee: float = option(
        0.1,
        "Offset of the logarithm that first finds the object roughly.",
        minimum=1e-6,
        maximum=1e6,
    )

    def select(self, task: Task) -> Selection:
        field = Field(task)
        if task.classes != 2:
            return _many_classes(field)
        lifted = (field.axis - field.axis[0]) / (field.axis[-1] - field.axis[0])
        first = unexplained(np.log(lifted + self.knee), field.counts).argmin() + 1
        top = quantile(lifted[first:], field.counts[first:], 1 - self.cap)
        cut = unexplained(np.minimum(lifted, top) ** self.power, field.counts).argmin()
        return _in_widest_gap(field, int(cut))


@attrs.frozen(kw_only=True)
class EdgeOtsu(Selector):
    """The cut that keeps the most edges for the variance that it leaves within classes.

    An edge is kept if its object end is foreground. All clear edges count alike, so dim objects
    weigh as much as bright ones.
    """

    name = "edge-otsu"
    many_classes = auto_classes = True

    edge: float = option(
        6.0, "A step of this many median steps counts as half an edge.", minimum=1, maximum=1000
    )
    mix: float = option(
        0.2, "Weight of the edges' two ends in the histogram.", minimum=0, maximum=0.99
    )
    otherwise: Selector = option(
        CompressedOtsu(), "What decides without pixels, without edges or for more classes."
    )

    def check(self, classes: Classes) -> None:
        self.otherwise.check(classes)

    def select(self, task: Task) -> Selection:
        field = Field(task)
        cut = self._best_cut(field) if task.classes == 2 and field.planes else None
        return decide(self.otherwise, task) if cut is None else _in_widest_gap(field, cut)

    def _best_cut(self, field: Field) -> int | None:
        near, far = block_pairs(field.blocks)
        steps, gaps, size = np.abs(near - far), np.diff(field.levels), len(field.levels)
        # Rounding to levels can hide the noise altogether.
        typical = max(median(steps) if len(steps) else 0, median(gaps) / (2 * BLOCK), 1e-30)
        steep = steps > 1.001 * typical  # the rest weigh next to nothing
        if not steep.any():
            return None
        # A block mean in an empty gap joins the level above, so a cut in the gap keeps its edge.
        borders = field.levels[:-1] + 0.05 * gaps
        low, high = (
            borders.searchsorted(end(near, far)[steep]) for end in (np.minimum, np.maximum)
        )
        strength = np.square(np.square(steps[steep] / (self.edge * typical)))
        votes = np.bincount(high, strength / (1 + strength), size)
        kept = 1.01 - votes.cumsum()[:-1] / votes.sum()  # never 0: the sample can miss an object

        capped = np.minimum(field.axis, quantile(field.axis, votes, 1 - BRIGHTEST_EDGES))
        energy = (capped[high] - capped[low]) ** 2
        if not energy.any():
            return None
        # Otsu would sooner halve a shaded background than part sparse ink from it. The ends of
        # edges are half object and half background, so mixing them in evens the classes.
        ends = np.bincount(low, energy, size) + np.bincount(high, energy, size)
        mixed = (1 - self.mix) * field.counts / field.total + self.mix * ends / ends.sum()
        return int((kept / unexplained(capped, mixed)).argmax())


def _in_widest_gap(field: Field, cut: int) -> Selection:
    """Move the cut into a much wider empty gap, if hardly any pixels lie in between."""
    below = field.counts.cumsum()[:-1]
    few = FEW_PIXELS * min(below[cut], field.total - below[cut])
    gaps = np.diff(field.levels) * (np.abs(below - below[cut]) <= few)
    return Selection(
        [field.threshold(int(gaps.argmax()) if gaps.max() > WIDER_GAP * gaps[cut] else cut)]
    )


def _many_classes(field: Field) -> Selection:
    task, inside = field.task, np.flatnonzero(field.axis == field.levels)
    ends = sorted(task.histogram.values[:: field.side][inside[[0, -1]]])
    fenced = Histogram.from_levels(
        *collapse(task.histogram.values.clip(*ends), task.histogram.counts)
    )
    is_enough = task.classes == "auto" or len(fenced.values) >= task.classes
    return decide(Exact(), task.replace(histogram=fenced) if is_enough else task)
