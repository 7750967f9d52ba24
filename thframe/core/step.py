"""Steps before the histogram and after the threshold."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np

from thframe.core.arrays import Mask
from thframe.core.component import Component
from thframe.core.errors import PluginError
from thframe.core.image import Image
from thframe.core.source import Source
from thframe.core.tiled import Tiled
from thframe.core.windows import Shape

Halo = float | Mapping[str, float] | None


@attrs.frozen(kw_only=True)
class Step(Component):
    """First measures what it needs of the whole image, and then applies to any tile of it."""

    #: Whether each pixel's outcome depends on that pixel alone, so that its halo is 0.
    pointwise: ClassVar[bool] = False

    def measure_image(self, image: Source) -> Mapping[str, Any]:
        """Return what holds for the whole image, as keywords for `apply` and `halo_pixels`."""
        return {}

    def halo_pixels(self, image: Image, **measured: Any) -> Halo:
        """Return how far `apply` looks from a pixel: along every axis, or by the axis's letter.

        `image` has the whole image's shape and attributes, but not its pixels.
        """
        return 0 if self.pointwise else None

    @property
    def runs_in_tiles(self) -> bool:
        """False if it declares no halo, and so must be handed the whole image."""
        return self.pointwise or type(self).halo_pixels is not Step.halo_pixels

    def _halo(self, image: Source, measured: Mapping[str, Any]) -> Shape:
        halo = self.halo_pixels(image.header, **measured)
        if halo is None:
            return image.shape
        reaches = [halo.get(axis, 0) if isinstance(halo, Mapping) else halo for axis in image.axes]
        if not all(isinstance(reach, int | float | np.number) and reach >= 0 for reach in reaches):
            raise PluginError(f"{self.title} must return pixels from 0 as its halo, not {halo!r}")
        return tuple(math.ceil(min(*pair)) for pair in zip(reaches, image.shape, strict=True))


@attrs.frozen(kw_only=True)
class PrepareStep(Step):
    """Changes an image's values, or leaves pixels out, before they are counted."""

    kind: ClassVar[str] = "prepare"

    #: Whether it takes the image with its channels. Otherwise colour is made gray first.
    takes_channels: ClassVar[bool] = False
    #: Whether it is meaningless once they are gone.
    needs_channels: ClassVar[bool] = False
    #: Whether it compares time points, and so runs before an image is split into frames or slices.
    spans_time: ClassVar[bool] = False
    #: False if it never sets the image's `scale`.
    may_set_scale: ClassVar[bool] = True

    def apply(self, image: Image, **measured: Any) -> Image:
        """Return the changed image, of the same shape. Set its `units` if the values changed."""
        raise NotImplementedError

    def run_on(self, image: Source) -> Source:
        """Measure an image of any size, and return it changed."""
        image = image.without_nan()
        measured = self.measure_image(image)
        return image.map(partial(self._checked, measured), self._halo(image, measured))

    def _checked(self, measured: Mapping[str, Any], image: Image) -> Image:
        changed = self.apply(image, **measured)
        if not isinstance(changed, Image) or changed.shape != image.shape:
            raise PluginError(f"{self.title} must return an Image of shape {image.shape}")
        if changed is image:
            return image
        return changed.replace(  # a new `Image` knows nothing of what later steps measure in
            geometry=changed.geometry or image.geometry,
            scale=changed.scale or image.scale,
            dimensions=image.dimensions,
            side=image.side,
        )


@attrs.frozen(kw_only=True)
class RefineStep(Step):
    """Cleans a mask."""

    kind: ClassVar[str] = "refine"

    def apply(self, mask: Mask, image: Image, **measured: Any) -> Mask:
        """Return the changed mask. `image` is the gray image that was thresholded."""
        raise NotImplementedError

    def run_on(self, mask: Tiled, image: Source) -> Tiled:
        """Measure an image of any size, and return its mask changed."""
        image = image.without_nan()
        measured = self.measure_image(image)
        header = image.tile_header

        def on_tile(mask: Mask, pixels: Any, valid: Mask | None = None) -> Mask:
            tile = header.replace(pixels=pixels, valid=valid)
            refined = self.apply(mask.copy(), tile, **measured)  # a step may write to its mask
            if getattr(refined, "shape", None) != mask.shape or refined.dtype != np.bool_:
                raise PluginError(f"{self.title} must return a boolean array of shape {mask.shape}")
            return refined

        return mask.apply(on_tile, *image.arrays, halo=self._halo(image, measured))

    def joined_with(self, later: "RefineStep") -> "RefineStep | None":
        """Return one step that does the work of this and the next more quickly, if there is one."""
        return None
