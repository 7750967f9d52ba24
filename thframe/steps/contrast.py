"""Steps that even out the objects, so that one cut fits the dim ones and the bright."""

from typing import ClassVar

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.component import option
from thframe.steps.estimates import Heights, heights, sample
from thframe.steps.filters import (
    TINY,
    blur,
    coarsen,
    enlarge,
    highest,
    opening,
    shrink,
    slope_squared,
)
from thframe.steps.morphology import grow
from thframe.steps.plane import Plane, PlaneFilter


@attrs.frozen(kw_only=True)
class LocalContrast(PlaneFilter):
    """Divides by the height of the objects nearby, and puts 0 where their outline should be."""

    compression: ClassVar[float]

    outline: float = option(
        0.38, "The share of the local height that becomes 0.", minimum=0, maximum=1
    )

    def local_heights(self, values: Floats, plane: Plane, overall: Heights) -> tuple[Floats, int]:
        """Return the divisor on a shrunken grid, and by how much it is shrunk."""
        raise NotImplementedError

    def units(self, before: str) -> str:
        return "local object heights from the outline"

    def filter(self, plane: Plane) -> Floats:
        upright = plane.upright(plane.values)
        overall = heights(upright, plane.valid, self.compression)
        upright = upright - overall.level
        local, factor = self.local_heights(upright, plane, overall)
        upright /= enlarge(local, factor, plane.shape)
        upright -= self.outline
        return plane.upright(upright)


@attrs.frozen(kw_only=True)
class ScaleToPeaks(LocalContrast):
    """After `flatten`, divides by the height of the nearest object. Cut it with `fixed` at 0."""

    name = "scale-to-peaks"
    compression = 0.5

    reach: float = option(0.4, "How far to look for a peak, in scales.", above=0, maximum=100)
    speck: float = option(
        0.25, "Narrower bright spots are not peaks; in scales.", minimum=0, maximum=100
    )
    floor: float = option(
        0.3, "The least peak, as a share of the typical one.", above=0, maximum=100
    )
    strength: float = option(
        0.75, "From 0, the typical height, to 1, the local one.", minimum=0, maximum=1
    )
    noise: float = option(
        13.0, "The least divisor, in deviations of the noise.", minimum=0, maximum=1e6
    )

    def local_heights(self, values: Floats, plane: Plane, overall: Heights) -> tuple[Floats, int]:
        factor = max(1, min(int(self.reach * plane.scale / 4), *plane.shape))
        radius = self.reach * plane.scale / factor
        small, known = coarsen(values, plane.valid, factor)
        small = opening(small, self.speck * plane.scale / factor, known)
        peaks = blur(highest(small, 2 * radius, known), 0.4 * radius, known)
        local = overall.typical * np.maximum(peaks / overall.typical, self.floor) ** self.strength
        return np.maximum(local, self.noise * overall.noise), factor


@attrs.frozen(kw_only=True)
class ScaleToEdges(LocalContrast):
    """After `flatten`, divides by twice the level of the nearby edges. Cut it with `fixed` at 0."""

    name = "scale-to-edges"
    compression = 1.0

    reach: float = option(0.2, "How far to look for edges, in scales.", above=0, maximum=100)
    floor: float = option(
        0.3, "The least divisor, as a share of the typical height.", above=0, maximum=100
    )
    clutter: float = option(
        4.5, "The least divisor, in heights of stains and show-through.", minimum=0, maximum=1e6
    )
    noise: float = option(
        7.0, "The least divisor, in deviations of the noise.", minimum=0, maximum=1e6
    )
    least: float = option(
        0.0, "The least divisor, for a `relative` flattening.", minimum=0, maximum=1
    )

    def local_heights(self, values: Floats, plane: Plane, overall: Heights) -> tuple[Floats, int]:
        factor = max(1, min(int(self.reach * plane.scale / 2), *plane.shape))
        sigma = self.reach * plane.scale / factor
        unit = (values / overall.typical).clip(-1e6, 1e6)  # or the powers below could overflow
        slopes = slope_squared(unit, plane.valid)
        total, weight = (blur(shrink(a, factor), sigma) for a in (slopes * unit, slopes))
        # Away from any edge, the typical height stands in.
        prior = 0.01 * float(np.square(weight).sum()) / max(float(weight.sum()), TINY) + TINY
        local = overall.typical * ((2 * total + prior) / (weight + prior))
        # A faint mark is ink on clean paper, but not on paper that is full of faint marks.
        floor = max(self.floor, min(self.clutter * _clutter(unit, plane), 1))
        least = max(floor * overall.typical, self.noise * overall.noise, self.least)
        return np.maximum(local, least), factor


def _clutter(unit: Floats, plane: Plane) -> float:
    """Return how high the background gets, in typical heights, away from any clear object."""
    away = ~grow(unit > 0.5, 0.7 * plane.scale)
    some = sample(unit, away if plane.valid is None else away & plane.valid)
    return float(np.percentile(some, 97)) if some.size else 0.0
