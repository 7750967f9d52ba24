"""The one policy for awkward histograms, applied around every selector."""

import math

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.errors import PluginError
from thframe.core.histogram import Histogram
from thframe.core.selection import Selection, Selector, Task

EXACT_IN_FLOAT = 2**52
SAFE_MAGNITUDE = 1e100  # squares and sums of such values stay finite
SAFE_COUNT = 1e50
NEGLIGIBLE = 2.0**-64  # of the fullest level: under one pixel in any image


def decide(selector: Selector, task: Task) -> Selection:
    """Run a selector on any histogram. Each threshold ends up midway between occupied levels."""
    if selector.decides_all:
        return selector.select(task)  # type: ignore[return-value]
    histogram, rescaled = _with_safe_counts(task.histogram.occupied())
    levels = len(histogram.values)
    if not levels:
        return Selection((), "every pixel is left out or not finite")
    if given := selector.given_thresholds():
        return Selection(given)
    if levels == 1:
        return Selection((), "every pixel has the same value")
    wanted = 2 if task.classes == "auto" else task.classes
    if levels <= wanted:
        reason = f"only {levels} levels are occupied, so each is a class" if levels < wanted else ""
        return Selection([middle_of_gap(histogram, cut) for cut in range(1, levels)], reason)

    if selector.is_local:
        return selector.select(task.replace(histogram=histogram))  # type: ignore[return-value]
    values, moved = _as_safe_floats(histogram)
    safe = Histogram.from_levels(values, histogram.counts, histogram.width)
    if moved:
        safe_task = Task(safe, task.classes, task.foreground, task.solver)
    else:
        seen = task.image, task.patches, task.bins, task.memo
        safe_task = Task(safe, task.classes, task.foreground, task.solver, *seen)
    selection = _checked(selector, selector.select(safe_task), task)
    if moved or rescaled:
        selection.fit = None  # it is not in the caller's units
    if not selection.thresholds:
        selection.reason = selection.reason or f"{selector.title} found no threshold"
        return selection

    cuts = sorted({safe.levels_under(t) for t in selection.thresholds} - {0, levels})
    note = ""
    if not cuts:
        mean = float(np.average(values, weights=safe.counts))
        cuts = [min(max(safe.levels_under(mean), 1), levels - 1)]
        note = "the threshold left a class empty, so the cut is at the mean"
    elif len(cuts) + 1 < wanted:
        note = f"only {len(cuts) + 1} of the {wanted} classes hold pixels"
    if note:
        selection.reason = f"{selection.reason}; {note}" if selection.reason else note
    selection.thresholds = [middle_of_gap(histogram, cut) for cut in cuts]
    return selection


def middle_of_gap(histogram: Histogram, cut: int) -> float:
    """Return the middle of the gap above the lowest `cut` levels: whole, between whole values."""
    low, high = histogram.values.item(cut - 1), histogram.values.item(cut)
    if isinstance(low, int):
        return max(low, (low + high - int(histogram.width)) // 2)
    middle = low / 2 + (high - histogram.width) / 2
    return middle if low <= middle < high else low


def _with_safe_counts(histogram: Histogram) -> tuple[Histogram, bool]:
    """Drop the vanishing tails of a density, and say whether its counts had to be scaled."""
    counts = histogram.counts
    if counts.dtype.kind != "f" or not len(counts):
        return histogram, False
    peak = float(counts.max())
    if rescaled := not 1 / SAFE_COUNT < peak < SAFE_COUNT:
        counts, peak = np.ldexp(counts, -math.frexp(peak)[1]), 1.0
    kept = counts > NEGLIGIBLE * peak
    return Histogram.from_levels(histogram.values[kept], counts[kept], histogram.width), rescaled


def _as_safe_floats(histogram: Histogram) -> tuple[Floats, bool]:
    """Return the values as floats, and whether they had to be shifted or scaled to survive that."""
    values = histogram.values
    magnitude = max(-values.item(0), values.item(-1))
    if values.dtype.kind != "f":
        if magnitude < EXACT_IN_FLOAT:
            return values.astype(np.float64), False
        moved = (values - values[0]).view(np.uint64).astype(np.float64)
    elif 1 / SAFE_MAGNITUDE < magnitude < SAFE_MAGNITUDE:
        return values, False
    else:
        moved = np.ldexp(values, -math.frexp(magnitude)[1])
    for merged in np.flatnonzero(np.diff(moved) <= 0)[:1]:
        for level in range(merged + 1, len(moved)):  # keep apart levels that rounding joined
            least = max(math.nextafter(moved[level - 1], math.inf), moved[level - 1] + 1e-150)
            moved[level] = max(moved[level], least)
    return moved, True


def _checked(selector: Selector, answer: object, task: Task) -> Selection:
    selection = answer if isinstance(answer, Selection) else Selection(answer)  # type: ignore[arg-type]
    try:
        selection.thresholds = [float(t) for t in selection.thresholds]
    except (TypeError, ValueError) as error:
        raise PluginError(f"{selector.title} must return a flat list of thresholds") from error
    if not all(map(math.isfinite, selection.thresholds)):
        raise PluginError(f"{selector.title} returned NaN or infinity as a threshold")
    if task.classes != "auto" and len(selection.thresholds) >= task.classes:
        raise PluginError(
            f"{selector.title} returned {len(selection.thresholds)} thresholds "
            f"for {task.classes} classes"
        )
    return selection
