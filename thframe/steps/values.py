"""Steps that give each pixel a new value without looking at its neighbours."""

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.component import option
from thframe.core.grid import TAIL, without_outliers
from thframe.core.image import Image
from thframe.core.step import PrepareStep


@attrs.frozen(kw_only=True)
class Channel(PrepareStep):
    """Keeps one channel. An image that is already gray passes through."""

    name = "channel"
    takes_channels = needs_channels = pointwise = True

    index: int | str = option(0, "The channel's position from 0, or its name.", minimum=0)

    def apply(self, image: Image) -> Image:
        return image.channel(self.index) if image.has_channels else image


@attrs.frozen(kw_only=True)
class ClipOutliers(PrepareStep):
    """Levels hot or dead pixels that lie far out on the background's side, where no object is."""

    name = "clip-outliers"

    def apply(self, image: Image) -> Image:
        histogram = image.histogram()
        if not histogram.total:
            return image
        end, clip = (-1, np.minimum) if image.foreground == "dark" else (0, np.maximum)
        limit = without_outliers(histogram).values[end]
        if limit == histogram.values[end]:
            return image
        return image.replace(pixels=clip(image.pixels, image.pixels.dtype.type(limit)))


@attrs.frozen(kw_only=True)
class Log(PrepareStep):
    """Takes the logarithm of the height above the lowest value, which evens out bright objects."""

    name = "log"

    offset: float = option(
        0.02, "Added first, as a share of the range of values.", minimum=1e-9, maximum=1e6
    )

    def apply(self, image: Image) -> Image:
        lowest, span = _range(image)
        origin = lowest - self.offset * span
        heights = _above(image, lowest) + self.offset * span
        return image.replace(pixels=np.log(heights), units=f"ln({_minus(image, origin)})")


@attrs.frozen(kw_only=True)
class Power(PrepareStep):
    """Raises the height above the lowest value to a power."""

    name = "power"

    exponent: float = option(0.5, "Under 1 spreads the dark values apart.", above=0, maximum=8)

    def apply(self, image: Image) -> Image:
        lowest, _ = _range(image)
        units = f"({_minus(image, lowest)})^{self.exponent:g}"
        return image.replace(pixels=_above(image, lowest) ** self.exponent, units=units)


def _range(image: Image) -> tuple[float, float]:
    """Return the lowest value, and the span above it without any hot pixels."""
    histogram = image.histogram()
    if not histogram.total:
        return 0.0, 1.0
    lowest, highest = histogram.values[[0, -1]].tolist()
    return lowest, histogram.quantile(1 - TAIL) - lowest or highest - lowest or 1.0


def _above(image: Image, lowest: float) -> Floats:
    heights = np.subtract(image.pixels, lowest, dtype=np.float64)
    return heights if image.valid is None else np.where(image.valid, heights, 0)


def _minus(image: Image, origin: float) -> str:
    return f"{image.units or 'value'} {'+' if origin < 0 else '-'} {abs(origin):.7g}"
