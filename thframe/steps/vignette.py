"""Leave out what surrounds the picture: the rim of a lens, or the border of a scan."""

import attrs
import numpy as np

from thframe.core.arrays import Mask
from thframe.core.component import option
from thframe.core.image import Image
from thframe.core.step import PrepareStep
from thframe.steps.estimates import sample
from thframe.steps.filters import coarsen, distance_from_centre, enlarge
from thframe.steps.morphology import grow
from thframe.steps.plane import Plane, planes_of

RINGS = 50


@attrs.frozen(kw_only=True)
class Surround(PrepareStep):
    """Leaves out a surround that is dark in every colour."""

    takes_channels = True

    def inside(self, plane: Plane) -> Mask | None:
        """Return the pixels to keep, or None if there is no surround."""
        raise NotImplementedError

    def apply(self, image: Image) -> Image:
        light = image.finite()
        if image.has_channels:  # pigment dims some colours only
            brightest = np.maximum.reduce(list(np.moveaxis(image.pixels, -1, 0)))
            light = light.replace(pixels=brightest, axes=image.axes[:-1])
        keep = np.ones(image.shape, bool)
        for window, plane in planes_of(light):
            if (inside := self.inside(plane)) is not None and inside.any():
                keep[window] = inside.reshape(plane.image.shape)
        return image.keeping(keep)


@attrs.frozen(kw_only=True)
class FieldOfView(Surround):
    """Leaves out the dark surround of a round lens, if there is one. Put it before `channel`.

    The surround is dark in every colour, reaches a corner, and lies on rings that are mostly dark.
    The last test spares a dark object that touches it.
    """

    name = "field-of-view"

    darkness: float = option(
        0.6, "The surround is under this share of the bright level.", above=0, below=1
    )
    margin: float = option(0.02, "How much more to leave out along its edge, in scales.", minimum=0)

    def inside(self, plane: Plane) -> Mask | None:
        from scipy import ndimage

        factor = max(1, min(plane.shape) // 128)
        light, known = coarsen(plane.values, plane.valid, factor)
        radius = distance_from_centre(light.shape)
        is_dark = light < self.darkness * np.percentile(sample(light, known), 85)
        labels, _ = ndimage.label(is_dark & (radius > 0.5))
        surround = np.isin(labels, labels[radius > 0.95]) & (labels > 0)
        ring = (radius * RINGS).astype(np.intp).ravel()
        dark_rings = np.flatnonzero(2 * np.bincount(ring, surround.ravel()) > np.bincount(ring))
        if not len(dark_rings):
            return None
        surround &= radius > dark_rings[0] / RINGS - 0.05
        distance = ndimage.distance_transform_edt(~surround).astype(np.float32) * factor
        return enlarge(distance, factor, plane.shape) > self.margin * plane.scale


@attrs.frozen(kw_only=True)
class ScanBorder(Surround):
    """Leaves out the black border of a scan, along each side that is mostly black."""

    name = "scan-border"

    darkness: float = option(
        0.3, "The border is under this share of the bright level.", above=0, below=1
    )
    margin: float = option(
        0.005, "How much more to leave out along its edge, in scales.", minimum=0, maximum=100
    )

    def inside(self, plane: Plane) -> Mask | None:
        factor = max(1, min(plane.shape) // 256)
        light, known = coarsen(plane.values, plane.valid, factor)
        is_dark = light < self.darkness * np.percentile(sample(light, known), 85)
        border = np.zeros_like(is_dark)
        for turns in range(4):
            dark, found = np.rot90(is_dark, turns), np.rot90(border, turns)
            if dark[0].mean() > 0.5:  # straight runs, so as not to spread through touching ink
                found |= np.logical_and.accumulate(dark, axis=0)
        if not border.any():
            return None
        border = grow(border, 1 + self.margin * plane.scale / factor)
        return enlarge(border.astype(np.float32), factor, plane.shape) < 0.5
