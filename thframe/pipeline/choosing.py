"""Which channel and which pixels of an input to use."""

from typing import Any, NamedTuple

import numpy as np

from thframe.core.errors import InputError
from thframe.core.histogram import Histogram, as_numbers
from thframe.core.image import Image


class Choice(NamedTuple):
    channel: int | str | None = None
    roi: Any = None
    ignore: float | None = None

    def of_image(self, image: Image) -> Image:
        if self.channel is not None:
            image = image.channel(self.channel)
        if self.ignore is not None:
            differs = image.pixels != self.ignore
            image = image.keeping(differs.any(axis=-1) if image.has_channels else differs)
        if self.roi is not None:
            roi = as_numbers(self.roi, "the roi")
            if roi.shape != image.shape[-roi.ndim :]:
                raise InputError(f"the roi has shape {roi.shape}, but the image {image.shape}")
            image = image.keeping(roi.astype(np.bool_, copy=False))
        return image

    def of_histogram(self, histogram: Histogram) -> Histogram:
        if self.roi is not None or self.channel is not None:
            raise InputError("a histogram has no pixels, so it takes no roi and no channel")
        return histogram if self.ignore is None else histogram[histogram.values != self.ignore]
