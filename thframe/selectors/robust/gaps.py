"""Last moves of a cut, where the histogram has a plain gap that a criterion passed over."""

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.selection import Selection
from thframe.selectors.robust.field import Field, unexplained

CLEAR_GAP = 3.5  # between two classes' means, in sums of their deviations
DIM_SHARE = 0.2501  # the least area of dim objects, against the others; less may be their rims
FEW_PIXELS = 0.0201  # of the smaller class; not round, so that counts never tie with it
WIDER_GAP = 2.5


def settled(field: Field, cut: int) -> Selection:
    return Selection([field.threshold(_in_widest_gap(field, _below_dim_objects(field, cut)))])


def _below_dim_objects(field: Field, cut: int) -> int:
    """Lower the cut if it leaves behind a class that stands well clear of a larger background."""
    if cut < 3:
        return cut
    axis, counts = field.axis[: cut + 1], field.counts[: cut + 1]
    first = int(unexplained(axis, counts).argmin()) + 1
    if not DIM_SHARE * (field.total - counts.sum()) < counts[first:].sum() < counts[:first].sum():
        return cut
    (low, low_spread), (high, high_spread) = (
        _mean_and_deviation(axis[part], counts[part]) for part in (np.s_[:first], np.s_[first:])
    )
    return first - 1 if high - low > CLEAR_GAP * (low_spread + high_spread) else cut


def _mean_and_deviation(axis: Floats, counts: Floats) -> tuple[float, float]:
    mean = float(np.average(axis, weights=counts))
    return mean, float(np.average((axis - mean) ** 2, weights=counts)) ** 0.5


def _in_widest_gap(field: Field, cut: int) -> int:
    """Move the cut into a much wider empty gap, if hardly any pixels lie in between."""
    below = field.counts.cumsum()[:-1]
    few = FEW_PIXELS * min(below[cut], field.total - below[cut])
    gaps = np.diff(field.levels) * (np.abs(below - below[cut]) <= few)
    return int(gaps.argmax()) if gaps.max() > WIDER_GAP * gaps[cut] else cut
