"""Steps that even out the background."""

import math

import attrs
import numpy as np

from thframe.core.arrays import Floats, Mask
from thframe.core.component import option
from thframe.core.regions import label_regions
from thframe.steps import estimates
from thframe.steps.estimates import background, rough_cut, sample
from thframe.steps.filters import blur, coarsen, enlarge, on_edge, opening, ratio
from thframe.steps.morphology import grow
from thframe.steps.plane import Plane, PlaneFilter

NARROWEST_WINDOW = 14  # pixels; a narrower one would follow the noise
BLOCKS_PER_WINDOW = 7
SOLID = 0.9  # of the typical height; anything wide and fainter is a stain


@attrs.frozen(kw_only=True)
class Flatten(PlaneFilter):
    """Subtracts the background: whatever is wider than a window. Dark objects go negative."""

    name = "flatten"

    width: float = option(
        0.25, "The window, in scales; wider than any object.", above=0, maximum=100
    )
    widest: float = option(
        0.0,
        "Spares wider objects, up to this many scales, if as strong as the rest; 0 for none.",
        minimum=0,
        maximum=1000,
    )
    relative: bool = option(False, "Give contrast as a share of the light, as suits ink.")
    follow: float = option(
        0.0,
        "Reach, in scales, of a second pass that follows narrower stains; 0 for none.",
        minimum=0,
        maximum=100,
    )

    def units(self, before: str) -> str:
        return (
            "contrast with the background" if self.relative else f"{before or 'value'} - background"
        )

    def filter(self, plane: Plane) -> Floats:
        upright, valid = plane.upright(plane.values), plane.valid
        width = max(self.width * plane.scale, NARROWEST_WINDOW)
        floor = _floor(upright, valid, width)
        if self.follow:  # the blur would leave a band along a step, such as the paper's edge
            floor = np.maximum(floor, opening(upright, width, valid))
        heights = self._above(upright, floor, valid)
        if self.widest * plane.scale > width:
            wide = _floor(upright, valid, self.widest * plane.scale)
            typical = estimates.heights(heights, valid, 1).typical
            solid = _inland(self._above(floor, wide, valid) > SOLID * typical)
            if solid.any():
                heights = np.where(grow(solid, width), self._above(upright, wide, valid), heights)
        level, _, cut = background(sample(heights, valid))
        heights -= level  # an opening runs along the bottom of the noise, not its middle
        if self.follow:
            between = (heights <= cut - level) & (True if valid is None else valid)
            # Under 3 pixels, each would be its own background.
            sigma = max(self.follow * plane.scale, 3)
            heights -= blur(heights * between, sigma) / (blur(between, sigma) + 0.02)
            heights -= background(sample(heights, valid)).level
        return plane.upright(heights)

    def _above(self, values: Floats, floor: Floats, valid: Mask | None) -> Floats:
        heights, light = values - floor, np.abs(floor)
        # Or a later step would scale rounding errors up into objects.
        heights *= np.abs(heights) > 100 * np.finfo(heights.dtype).eps * light
        if self.relative:  # blending in the mean light keeps a black margin's noise small
            light += 0.5 * sample(light, valid).mean()
            light /= 1.5
            darkest = 1e-12 * min(float(np.abs(sample(values, valid)).max()) or 1, 1)
            heights /= np.maximum(light, darkest, out=light)
        return heights


@attrs.frozen(kw_only=True)
class RemoveShading(PlaneFilter):
    """Divides by a tilted dome fitted to the background: for one object too large for `flatten`."""

    name = "remove-shading"

    stiffness: float = option(
        0.02, "Holds the dome flat where little background shows.", minimum=1e-9, maximum=1e6
    )

    def units(self, before: str) -> str:
        return f"({before}) / background" if before else "value / background"

    def filter(self, plane: Plane) -> Floats:
        factor = max(1, min(plane.shape) // 48)
        small, known = coarsen(plane.values, plane.valid, factor)
        known = np.ones(small.shape, bool) if known is None else known
        side, seen = math.sqrt(plane.values.size), small[known]
        least = float(np.median(seen)) / 10
        if least <= 0:  # these are not intensities, so there is nothing to divide by
            return plane.values
        v, u = (
            ((i + 0.5) * factor - n / 2) / side
            for i, n in zip(known.nonzero(), plane.shape, strict=True)
        )
        terms = np.stack([np.ones_like(u), u, v, u * u + v * v], axis=1)
        penalty = np.diag([0, 1, 1, 1]) * self.stiffness * len(seen)
        corrected = seen
        for _ in range(3):
            upright = plane.upright(corrected)
            clear = upright <= max(rough_cut(upright), upright.min())
            fit = np.linalg.solve(
                terms[clear].T @ terms[clear] + penalty, terms[clear].T @ seen[clear]
            )
            fit[3] = min(fit[3], 0)  # a lens darkens the rim; a bowl would be the object itself
            corrected = seen / np.maximum(terms @ fit, least)
        middle, across, down, bend = fit.tolist()
        y, x = ((np.arange(n, dtype=small.dtype) - (n - 1) / 2) / side for n in plane.shape)
        dome = (middle + down * y + bend * y * y)[:, None] + (across * x + bend * x * x)
        return plane.values / np.maximum(dome, least)


def _inland(mask: Mask) -> Mask:
    """Drop the regions that reach the image's edge, such as a scanner's black border."""
    labels, count = label_regions(mask, "YX")
    kept = np.arange(count + 1) > 0
    kept[on_edge(labels)] = False
    return kept.take(labels)


def _floor(values: Floats, valid: Mask | None, width: float) -> Floats:
    """Return a blurred opening, taken on a shrunken copy."""
    factor = max(1, min(int(width / BLOCKS_PER_WINDOW), *values.shape))
    small, known = coarsen(values, valid, factor)
    tilt = _tilt(small, known)  # an opening would leave the high end of a slope standing
    small = blur(opening(small - tilt, width / factor, known), width / factor / 8, known) + tilt
    if known is None:
        return enlarge(small, factor, values.shape)
    weights = known.astype(small.dtype)
    return ratio(
        enlarge(small * weights, factor, values.shape), enlarge(weights, factor, values.shape)
    )


def _tilt(values: Floats, valid: Mask | None) -> Floats:
    """Return the plane through the origin that has the median slope."""
    ramps = []
    for axes in ((0, 1), (1, 0)):
        rises = np.diff(values.transpose(axes)[:, ::4], axis=0)
        if valid is not None:
            usable = valid.transpose(axes)[:, ::4]
            rises = rises[usable[1:] & usable[:-1]]
        slope = float(np.median(rises)) if rises.size else 0.0
        ramps.append(slope * np.arange(values.shape[axes[0]], dtype=values.dtype))
    return ramps[0][:, None] + ramps[1]
