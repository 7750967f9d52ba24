"""A task's data with bright objects and no units, so that side, offset and scale cannot matter."""

from functools import cached_property

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.grid import TAIL
from thframe.core.histogram import Histogram
from thframe.core.selection import Task
from thframe.selectors.statistics import on_each_side

BLOCK = 3  # pixels on a side; block means quieten the noise
SPAN = 3  # blocks between the two ends of a step
REACH = 2  # how far beyond the central 99% a level may lie, in spans of it
MOST_PAIRS = 40_000
FARTHEST = 1e9


class Field:
    """Ascending `levels` with their `counts`. A cut i lies between levels i and i + 1."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.side = 1 if task.foreground == "bright" else -1
        values = self.side * task.histogram.values[:: self.side]
        self.counts = task.histogram.counts[:: self.side].astype(np.float64)
        self.total = float(self.counts.sum())
        low, high = (quantile(values, self.counts, share) for share in (TAIL, 1 - TAIL))
        self.is_flat = (high - low) * 1e100 <= values[-1] - values[0]
        self._origin, self._unit = low, values[-1] - values[0] if self.is_flat else high - low
        self.levels = (values - low) / self._unit

    def threshold(self, cut: int) -> float:
        return self.task.histogram.cut_after(cut if self.side > 0 else len(self.levels) - 2 - cut)

    def cut(self, threshold: float) -> int:
        under = self.task.histogram.levels_under(threshold)
        return under - 1 if self.side > 0 else len(self.levels) - 1 - under

    @cached_property
    def planes(self) -> list[Floats]:
        """The sampled pixels. Thinner patches may be mere lists of samples."""
        planes = []
        for patch in self.task.patches():
            if min(patch.shape) >= 2 * BLOCK * SPAN:
                plane = np.subtract(patch, self.side * self._origin, dtype=np.float64)
                plane /= self.side * self._unit
                planes.append(plane.clip(-FARTHEST, FARTHEST, out=plane).astype(np.float32))
        return planes

    @cached_property
    def is_whole(self) -> bool:
        """Say whether the planes show every pixel, once."""
        return bool(sum(np.isfinite(plane).sum() for plane in self.planes) == self.total)

    @cached_property
    def fenced(self) -> Floats:
        """The levels with outliers pulled in: they keep their side but lose their leverage."""
        return self.levels if self.is_flat else self.levels.clip(-REACH, 1 + REACH)

    @cached_property
    def axis(self) -> Floats:
        """The same, but sparing what fills 2 × 2 pixels. Hot pixels come alone; objects do not."""
        top = self.fenced[-1]
        if top == self.levels[-1]:
            return self.fenced
        tops = (
            float(np.fmax.reduce(eroded(plane), axis=None, initial=top)) for plane in self.planes
        )
        return self.levels.clip(self.fenced[0], max(tops, default=top))

    @cached_property
    def blocks(self) -> list[Floats]:
        """The planes' block means, NaN at an outlier, which would pass for an edge."""
        low, high = self.axis[[0, -1]].tolist()
        planes = self.planes
        if low > self.levels[0] or high < self.levels[-1]:
            planes = [np.where((plane < low) | (plane > high), np.nan, plane) for plane in planes]
        return [_block_means(plane) for plane in planes]


def quantile(levels: Floats, counts: Floats, share: float) -> float:
    return Histogram.from_levels(levels, counts).quantile(share)


def median(samples: Floats) -> float:
    """Return the upper median. NumPy's own is slower, and imports `numpy.ma`."""
    return float(np.partition(samples, len(samples) // 2)[len(samples) // 2])


def unexplained(axis: Floats, counts: Floats) -> Floats:
    """Return the share of the variance that each cut leaves within classes. Otsu minimises it."""
    shares = counts / counts.sum()
    centred = (axis - (shares * axis).sum()) / (axis[-1] - axis[0] or 1)
    moments = shares * centred
    below, above = on_each_side(shares)
    between = moments[:-1].cumsum() ** 2 / (below * above)
    # Rounded, so that ties break the same way at any scale.
    return np.maximum(np.round(1 - between / ((moments * centred).sum() or 1), 12), 1e-12)


def eroded(plane: Floats) -> Floats:
    """Return the least of each 2 × 2 pixels."""
    rows = np.minimum(plane[1:], plane[:-1])
    return np.minimum(rows[:, 1:], rows[:, :-1])


def block_pairs(blocks: list[Floats], span: int) -> tuple[Floats, Floats]:
    """Return the values of blocks that lie `span` apart, in order along some rows and columns."""
    stride = max(1, round(2 * sum(block.size for block in blocks) / MOST_PAIRS))
    lines = [view[::stride] for block in blocks for view in (block, block.T)]
    near = np.concatenate([[], *(line[:, span:].ravel() for line in lines)])
    far = np.concatenate([[], *(line[:, :-span].ravel() for line in lines)])
    known = np.isfinite(near + far)
    return near[known], far[known]


def _block_means(plane: Floats) -> Floats:
    height, width = (size - size % BLOCK for size in plane.shape)
    rows = (
        sum(plane[i:height:BLOCK, :width] for i in range(1, BLOCK)) + plane[:height:BLOCK, :width]
    )
    return np.add.reduce([rows[:, i::BLOCK] for i in range(BLOCK)]) / BLOCK**2
