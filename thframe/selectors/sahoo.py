"""Sahoo's blend of three Rényi thresholds."""

import attrs
import numpy as np

from thframe.core.grid import BINS, lattice_step
from thframe.core.selection import Selector, Task
from thframe.criteria.entropy import Kapur, Renyi, Yen
from thframe.selectors.exact import Exact

CLOSE_BINS = 5


@attrs.frozen(kw_only=True)
class Sahoo(Selector):
    """A blend of the Rényi thresholds of orders ½, 1 and 2 (Sahoo, Wilkins and Yeager 1997)."""

    name = "sahoo"

    def select(self, task: Task) -> list[float]:
        histogram = task.histogram
        cuts = [Exact(criterion=c).select(task).thresholds[0] for c in (Renyi(), Kapur(), Yen())]
        levels = np.sort([histogram.levels_under(cut) - 1 for cut in cuts])
        values = histogram.values[levels]
        below = histogram.counts.cumsum()[levels] / histogram.total
        bin_width = max(lattice_step(histogram) or 0, np.ptp(histogram.values) / (BINS - 1))
        first_close, last_close = np.diff(values) < (CLOSE_BINS + 0.5) * bin_width
        betas = (1, 2, 1) if first_close == last_close else (0, 1, 3) if first_close else (3, 1, 0)
        weights = np.array(betas) * (below[2] - below[0]) / 4 + [below[0], 0, 1 - below[2]]
        return [values[0] + (weights * (values - values[0])).sum()]
