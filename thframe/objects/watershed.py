"""Split touching objects at their necks, by a watershed on the distance transform."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any

import attrs
import numpy as np

from thframe.core.arrays import Floats, Integers, Mask
from thframe.core.compiling import kernels
from thframe.core.component import option
from thframe.core.image import Image
from thframe.core.objects import Objects
from thframe.core.runs import Runs
from thframe.core.sampling import lines
from thframe.core.source import Source
from thframe.core.tiled import Tiled

CHORD_PIXELS = 1 << 18  # read along each axis for the typical size
LEAST_DEPTH = 1  # pixel; the steps in the outline of an even band make necks this deep
SIZE_POWER = 0.3  # the widest neck goes with this power of a small part's diameter
SPECK_NECK = 0.7  # but not under this fraction of the option, or small objects would never part


@attrs.frozen(kw_only=True)
class Watershed(Objects):
    """Splits a region where it narrows between two thicker parts, so a long one stays whole.

    Each pixel climbs the distance transform to a peak. Two basins are one object unless the pass
    between them is under `neck` times the lower peak. A part that is smaller than the mask's
    typical object, such as a lobe, needs a narrower neck. Distances are in the real spacing.
    """

    name = "watershed"
    reads_values = False

    neck: float = option(
        0.9,
        "The widest neck to cut, as a fraction of the thinner part's width.",
        minimum=0,
        maximum=1,
    )

    def measure_mask(self, mask: Tiled, image: Source) -> Mapping[str, Any]:
        """Take the typical object for the ellipse, or ellipsoid, of the median chords."""
        axes = [image.axes.rindex(axis) for axis in image.header.spatial_axes if axis in image.axes]
        chords = math.prod(_median_chord(mask, axis) for axis in axes)
        return {"typical": chords * math.pi / (2 * len(axes))}

    def apply(self, mask: Mask, image: Image, typical: float = 1, **_: Any) -> Integers:
        voxel, basin_kernels = image.voxel / image.voxel.min(), kernels("objects.basin")
        heights, runs = distances(mask, voxel), Runs.of(np.pad(mask, 1))
        heights = np.pad(heights, 1)
        starts, basins = runs.first_pixels(), np.zeros(heights.shape, np.int32)
        moves = np.array([*product((-1, 0, 1), repeat=mask.ndim)]) @ basins.strides // 4
        pixels = starts, starts + runs.lengths, basins.ravel()
        peaks, sizes = basin_kernels.climb(heights.ravel(), moves[moves != 0], *pixels)
        *pairs, levels = basin_kernels.passes(
            heights.ravel(), moves[moves < 0], *pixels, len(peaks)
        )
        del heights
        order = np.argsort(-levels, kind="stable")
        groups = basin_kernels.merge(
            peaks,
            sizes / typical,
            *(column[order] for column in (*pairs, levels)),
            LEAST_DEPTH * voxel.max(),
            (SPECK_NECK * self.neck, float(self.neck)),
            SIZE_POWER / mask.ndim,
        )
        return groups.astype(np.int32)[basins[(slice(1, -1),) * mask.ndim]]


def distances(mask: Mask, voxel: Floats) -> Floats:
    """Return each pixel's distance from the background, of which none lies beyond the border."""
    runs, squares = Runs.of(mask), np.zeros(mask.shape, np.float32)
    rows, transform = squares.reshape(-1, mask.shape[-1]), kernels("objects.distance")
    transform.along_runs(rows, voxel[-1], runs.rows, runs.starts, runs.stops)
    for axis, step in enumerate(voxel[:-1]):
        transform.across(squares.reshape(math.prod(mask.shape[:axis]), mask.shape[axis], -1), step)
    return np.sqrt(squares, out=squares)


def _median_chord(mask: Tiled, axis: int) -> int:
    """Return the length of the run along an axis in which the median pixel lies."""
    some = [np.moveaxis(window, axis, -1) for window in lines(mask, axis, CHORD_PIXELS)]
    lengths = np.sort(np.concatenate([[1], *(Runs.of(window).lengths for window in some)]))
    return int(lengths[lengths.cumsum().searchsorted(lengths.sum() / 2)])
