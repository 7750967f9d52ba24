"""Starting points for a mixture fit, as the moments of runs of bins."""

import numpy as np

from thframe.core.arrays import Floats, Integers


def moment_starts(target: Floats, components: int) -> tuple[Floats, Floats, Floats]:
    bins = np.arange(len(target))
    sums = np.zeros((3, len(target) + 1))
    np.cumsum([target, target * bins, target * bins**2], axis=1, out=sums[:, 1:])
    cuts = sums[0].searchsorted(np.linspace(0, 1, components + 1) * sums[0, -1])[None]
    area, first, second = sums[:, cuts[:, 1:]] - sums[:, cuts[:, :-1]]
    area = np.maximum(area, 1e-9)
    mean = first / area
    return area, mean, np.sqrt(np.maximum(second / area - mean**2, 0.25))
