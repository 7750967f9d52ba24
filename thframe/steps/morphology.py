"""Steps that move a mask's outline."""

import math

import attrs
import numpy as np

from thframe.core.arrays import Array, Mask
from thframe.core.component import option
from thframe.steps.filters import blur
from thframe.steps.plane import Plane, PlaneRefinement

WIDEST_BY_SHIFTS = 400


def grow(mask: Mask, radius: float) -> Mask:
    """Dilate by a disc. Shifting packed bits beats a distance transform, unless it is huge."""
    if radius > WIDEST_BY_SHIFTS and mask.any():
        from scipy import ndimage

        return ndimage.distance_transform_edt(~mask) <= radius
    radius = min(radius, WIDEST_BY_SHIFTS)
    packed = np.zeros((len(mask), -(-mask.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-mask.shape[1] // 8)] = np.packbits(mask, axis=1, bitorder="little")
    bits: Array = packed.view("<u8")
    grown, tall, reach = np.zeros_like(bits), bits.copy(), 0
    for column in range(int(radius), -1, -1):  # each round widens the columns added before it
        while reach < int(math.sqrt(radius**2 - column**2)):
            reach += 1
            tall[reach:] |= bits[:-reach]
            tall[:-reach] |= bits[reach:]
        wider = tall | grown | grown << 1 | grown >> 1
        wider[:, :-1] |= grown[:, 1:] << 63
        wider[:, 1:] |= grown[:, :-1] >> 63
        grown[:] = wider
    return np.unpackbits(grown.view(np.uint8), 1, mask.shape[1], "little").view(bool)


@attrs.frozen(kw_only=True)
class Dilate(PlaneRefinement):
    """Grows the mask by a disc. A radius under one pixel changes nothing."""

    name = "dilate"

    radius: float = option(0.005, "The disc's radius, in scales.", minimum=0, maximum=100)

    def refine(self, mask: Mask, plane: Plane) -> Mask:
        return grow(mask, self.radius * plane.scale)


@attrs.frozen(kw_only=True)
class Close(Dilate):
    """Fills the gaps and bays that a disc cannot enter."""

    name = "close"

    def refine(self, mask: Mask, plane: Plane) -> Mask:
        radius = self.radius * plane.scale
        return ~grow(~grow(mask, radius), radius)


@attrs.frozen(kw_only=True)
class Open(Close):
    """Removes the specks and spurs in which a disc does not fit."""

    name = "open"

    def refine(self, mask: Mask, plane: Plane) -> Mask:
        return ~Close.refine(self, ~mask, plane)


@attrs.frozen(kw_only=True)
class Expand(PlaneRefinement):
    """Grows the mask in step with its size, since a larger object has a wider faint rim."""

    name = "expand"

    share: float = option(
        0.02, "A share of the radius of a disc with the mask's area.", minimum=0, maximum=100
    )

    def refine(self, mask: Mask, plane: Plane) -> Mask:
        return grow(mask, self.share * math.sqrt(np.count_nonzero(mask) / math.pi))


@attrs.frozen(kw_only=True)
class SmoothOutline(PlaneRefinement):
    """Takes a local majority, which cuts thin bridges and closes thin gaps."""

    name = "smooth-outline"

    sigma: float = option(
        0.01, "The deviation of its Gaussian window, in scales.", minimum=0, maximum=100
    )

    def refine(self, mask: Mask, plane: Plane) -> Mask:
        return blur(mask, self.sigma * plane.scale, plane.valid) > 0.5
