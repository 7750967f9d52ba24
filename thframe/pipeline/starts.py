"""Starting points for a mixture fit. Each component starts as the moments of a run of bins."""

import numpy as np

from thframe.core.arrays import Floats, Integers

CUTS = 6
GOLDEN = (5**0.5 - 1) / 2


def moment_starts(target: Floats, components: int) -> tuple[Floats, Floats, Floats]:
    """Return areas, means and deviations, each (starts, components), the best guesses first."""
    bins = np.arange(len(target))
    sums = np.zeros((3, len(target) + 1))
    np.cumsum([target, target * bins, target * bins**2], axis=1, out=sums[:, 1:])
    edges = np.pad(np.sort(_cuts(target, sums, components)), ((0, 0), (1, 1)))
    edges[:, -1] = len(target)
    area, first, second = sums[:, edges[:, 1:]] - sums[:, edges[:, :-1]]
    is_empty = area <= 1e-12 * sums[0, -1]
    area[is_empty] = 1e-6 * sums[0, -1]
    mean = np.where(is_empty, (edges[:, 1:] + edges[:, :-1] - 1) / 2, first / area)
    return area, mean, np.sqrt(np.maximum(second / area - mean**2, 0.25))


def _cuts(target, sums, components):
    cuts = [int(sums[1, -1] / sums[0, -1]) + 1]
    while len(cuts) < components - 1:
        edges = np.array([0, *sorted(cuts), len(target)])
        area, first, second = sums[:, edges[1:]] - sums[:, edges[:-1]]
        area = np.maximum(area, 1e-12)
        widest = (second - first**2 / area).argmax()
        cuts.append(int(first[widest] / area[widest]) + 1)
    return np.array([cuts])
