"""Steps that remove fine detail and keep the image's units."""

import math

import attrs

from thframe.core.arrays import Floats
from thframe.core.component import option
from thframe.steps.estimates import heights, roughness
from thframe.steps.filters import TINY, blur, opening
from thframe.steps.plane import Plane, PlaneFilter


@attrs.frozen(kw_only=True)
class Smooth(PlaneFilter):
    """Blurs with a Gaussian."""

    name = "smooth"

    sigma: float = option(0.005, "Its deviation, in scales.", minimum=0, maximum=100)

    def filter(self, plane: Plane) -> Floats:
        return blur(plane.values, self.sigma * plane.scale, plane.valid)


@attrs.frozen(kw_only=True)
class Denoise(PlaneFilter):
    """After `flatten`, blurs just enough for the objects to stand clear of the noise."""

    name = "denoise"

    ratio: float = option(
        20.0, "The objects' height to aim for, in deviations of the noise.", minimum=0, maximum=1e6
    )
    limit: float = option(0.1, "The widest blur, in scales.", minimum=0, maximum=100)

    def filter(self, plane: Plane) -> Floats:
        upright, widest = plane.upright(plane.values), max(self.limit * plane.scale, 1.0)
        # Height is judged on a blurred copy, or the noise's own peaks would count as objects.
        height = heights(blur(upright, widest, plane.valid), plane.valid, 0.5).typical
        needed = self.ratio * roughness(upright, plane.valid) / max(height, TINY)
        sigma = needed / (2 * math.sqrt(math.pi))  # which divides white noise by `needed`
        return blur(plane.values, min(sigma, widest), plane.valid)


@attrs.frozen(kw_only=True)
class RemoveHair(PlaneFilter):
    """Paints over thin dark lines, by a gray closing."""

    name = "remove-hair"

    width: float = option(0.015, "The thickest hair, in scales.", minimum=0, maximum=100)

    def filter(self, plane: Plane) -> Floats:
        return -opening(-plane.values, self.width * plane.scale, plane.valid)
