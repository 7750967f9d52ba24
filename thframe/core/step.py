"""Steps before the histogram and after the threshold."""

from typing import ClassVar

import attrs

from thframe.core.arrays import Mask
from thframe.core.component import Component
from thframe.core.image import Image


@attrs.frozen(kw_only=True)
class PrepareStep(Component):
    """Changes an image's values, or leaves pixels out, before they are counted."""

    kind: ClassVar[str] = "prepare"

    #: Whether it takes the image with its channels. Otherwise colour is made gray first.
    takes_channels: ClassVar[bool] = False
    #: Whether it is meaningless once they are gone.
    needs_channels: ClassVar[bool] = False
    #: Whether each pixel's outcome depends on that pixel alone, so it can run piece by piece.
    pointwise: ClassVar[bool] = False

    def apply(self, image: Image) -> Image:
        """Return the changed image, of the same shape. Set its `units` if the values changed."""
        raise NotImplementedError


@attrs.frozen(kw_only=True)
class RefineStep(Component):
    """Cleans a mask."""

    kind: ClassVar[str] = "refine"

    def apply(self, mask: Mask, image: Image) -> Mask:
        """Return the changed mask. `image` is the gray image that was thresholded."""
        raise NotImplementedError
