"""Find the round field of a lens."""

import attrs
import numpy as np

from thframe.core.arrays import Mask
from thframe.core.component import option
from thframe.core.image import Image
from thframe.core.step import PrepareStep
from thframe.steps.estimates import sample
from thframe.steps.filters import coarsen, distance_from_centre, enlarge
from thframe.steps.plane import Plane, planes_of

RINGS = 50


@attrs.frozen(kw_only=True)
class FieldOfView(PrepareStep):
    """Leaves out the dark surround of a round lens, if there is one. Put it before `channel`.

    The surround is dark in every colour, reaches a corner, and lies on rings that are mostly dark.
    The last test spares a dark object that touches it.
    """

    name = "field-of-view"
    takes_channels = True

    darkness: float = option(
        0.6, "The surround is under this share of the bright level.", above=0, below=1
    )
    margin: float = option(0.02, "How much more to leave out along its edge, in scales.", minimum=0)

    def apply(self, image: Image) -> Image:
        light = image.finite()
        if image.has_channels:  # pigment dims some colours only
            brightest = np.maximum.reduce(list(np.moveaxis(image.pixels, -1, 0)))
            light = light.replace(pixels=brightest, axes=image.axes[:-1])
        keep = np.ones(image.shape, bool)
        for window, plane in planes_of(light):
            if (inside := self._inside(plane)) is not None:
                keep[window] = inside.reshape(plane.image.shape)
        return image.keeping(keep)

    def _inside(self, plane: Plane) -> Mask | None:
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
        inside = enlarge(distance, factor, plane.shape) > self.margin * plane.scale
        return inside if inside.any() else None
