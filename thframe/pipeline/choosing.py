"""Which channel and which pixels of an input to use."""

from typing import Any, NamedTuple

import numpy as np

from thframe.core.arrays import Array
from thframe.core.errors import InputError
from thframe.core.histogram import Histogram, as_numbers
from thframe.core.image import Image


class Choice(NamedTuple):
    channel: int | str | None = None
    roi: Any = None
    ignore: float | None = None
    #: False if the caller will only ever look at gray values.
    needs_colour: bool = True

    def of_image(self, image: Image) -> Image:
        if self.channel is not None:
            image = image.channel(self.channel)
        if self.ignore is not None:
            differs = self._differs(image.pixels)
            image = image.keeping(
                np.asarray(differs.any(axis=-1)) if image.has_channels else differs
            )
        if self.roi is not None:
            roi = as_numbers(self.roi, "the roi")
            covered = covered_axes(roi.shape, image.shape, image.axes)
            inside = roi if roi.dtype.kind == "b" else np.nan_to_num(roi) != 0
            spread = tuple(slice(None) if n in covered else None for n in range(len(image.shape)))
            image = image.keeping(inside[spread])
        return image

    def of_histogram(self, histogram: Histogram) -> Histogram:
        if self.roi is not None or self.channel is not None:
            raise InputError("a histogram has no pixels, so it takes no roi and no channel")
        return histogram if self.ignore is None else histogram[self._differs(histogram.values)]

    def _differs(self, values: Array) -> Array:
        # As a Python number it is rounded to the pixels' type, as a no-data value was when stored.
        ignored = self.ignore.item() if isinstance(self.ignore, np.generic) else self.ignore
        if not isinstance(ignored, int | float):
            raise InputError(f"ignore must be one number, not {ignored!r}; for more, give a roi")
        with np.errstate(over="ignore"):
            return values != ignored


def covered_axes(roi: tuple[int, ...], shape: tuple[int, ...], axes: str) -> list[int]:
    """Return which of an image's axes a roi of this shape spans: its plane, or its last ones."""
    plane = [n for n, axis in enumerate(axes) if axis in "YX"]
    for covered in (plane, list(range(len(shape)))[-len(roi) :]):
        if roi == tuple(shape[n] for n in covered):
            return covered
    raise InputError(
        f"the roi has shape {roi}, but the image {shape}; give a mask of the image or of one plane"
    )
