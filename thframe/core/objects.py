"""How a mask becomes numbered objects, and which of those are kept."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs

from thframe.core.arrays import Integers, Mask
from thframe.core.component import Component, option
from thframe.core.image import Image
from thframe.core.source import Source
from thframe.core.tiled import Tiled
from thframe.core.units import Size


@attrs.frozen(kw_only=True)
class Objects(Component):
    """Gives each connected region of a mask one number, or several if it splits the region."""

    kind: ClassVar[str] = "objects"

    #: Whether it must see each region whole. If not, tiles need next to no halo.
    splits: ClassVar[bool] = True
    #: False if it never looks at the image's pixels, which then need not be computed again.
    reads_values: ClassVar[bool] = True

    per_slice: bool = option(False, "Whether each slice of a stack has objects of its own.")
    drop_border: bool = option(
        False, "Whether to drop objects that touch the border, or pixels that are left out."
    )
    min_size: Size | None = option(None, "The least area, or volume, to keep.")
    max_size: Size | None = option(None, "The greatest area, or volume, to keep.")
    min_circularity: float | None = option(
        None, "The least circularity to keep; a disc's is about 1.", minimum=0, maximum=1
    )
    min_solidity: float | None = option(
        None, "The least fraction of its convex hull that an object fills.", minimum=0, maximum=1
    )
    max_elongation: float | None = option(
        None, "The greatest ratio of the major to the minor axis.", minimum=1, maximum=1000
    )
    min_mean: float | None = option(None, "The least mean of the raw values to keep.")
    max_mean: float | None = option(None, "The greatest mean of the raw values to keep.")
    mean_channel: int | str | None = option(
        None, "The channel of those means; by default the one that was thresholded."
    )

    def measure_mask(self, mask: Tiled, image: Source) -> Mapping[str, Any]:
        """Return what holds for the whole image, as keywords for `apply`."""
        return {}

    def apply(self, mask: Mask, image: Image, **measured: Any) -> Integers:
        """Return a number above 0 for each object's pixels, in any order, and 0 elsewhere.

        `image` is the gray image that was thresholded, with the axes "YX" or "ZYX".
        """
        raise NotImplementedError
