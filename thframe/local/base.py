"""What the methods with a sliding window share."""

import math
from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.component import option
from thframe.core.grid import lattice_step, without_outliers
from thframe.core.histogram import Histogram
from thframe.core.local import LocalSelector
from thframe.core.selection import Selection, Task
from thframe.core.source import Source
from thframe.core.tiled import Tiled
from thframe.core.units import Length
from thframe.steps.scale import MeasureScale

OBJECTS_PER_WINDOW = 8
NARROWEST = 15  # pixels
LEVELS_OF_A_LATTICE = 32  # fewer could be evenly spaced by chance
WINDOW = "Its side. By default it is measured, as a multiple of the objects' width."


class Shades(NamedTuple):
    """The papers are written for dark ink on paper, in light that runs from 0 to `span`.

    Attributes:
        ink: The value that is no light: black for dark objects, and white for bright ones.
        sign: 1 if values rise from there, as for dark objects, and else -1.
        never: A threshold that no pixel passes on the objects' side.
    """

    histogram: Histogram
    ink: float
    sign: int
    span: float
    never: float

    @classmethod
    def of(cls, image: Source, task: Task) -> "Shades":
        histogram = task.histogram.occupied()
        low, high = float(histogram.values[0]) - histogram.width, float(histogram.values[-1])
        black = min(low, 0)
        span = _full_range(without_outliers(histogram), black, image.header.pixels.dtype)
        if task.foreground == "bright":
            return cls(histogram, black + span, -1, span, high)
        return cls(histogram, black, 1, span, low - max(span / 255, abs(low) * 1e-6))

    def as_light(self, values: Floats) -> Floats:
        """Convert in place."""
        if self.sign < 0:
            return np.subtract(self.ink, values, out=values)
        return np.subtract(values, self.ink, out=values) if self.ink else values

    def as_values(self, light: Floats) -> Floats:
        """Convert back, in place."""
        if self.sign < 0:
            return np.subtract(self.ink, light, out=light)
        return np.add(light, self.ink, out=light) if self.ink else light

    def in_light(self, formula: Callable[..., Floats]) -> Callable[..., Floats]:
        """Return a formula of the mean and what follows it, for values in place of light."""
        return lambda mean, *rest: self.as_values(formula(self.as_light(mean), *rest))


@attrs.frozen(kw_only=True)
class WindowSelector(LocalSelector):
    """Judges each pixel by the window around it, in its plane or, in 3 dimensions, its volume."""

    window: float | Length | None = option(None, WINDOW, above=0)

    def of_part(self, part: Source, window: float | str, shades: Shades) -> Tiled:
        """Return the surface of one plane or volume."""
        raise NotImplementedError

    def surface(self, image: Source, task: Task) -> Selection:
        window, shades = (
            window_for(self.window, image, OBJECTS_PER_WINDOW),
            Shades.of(image, task),
        )
        axes = image.header.spatial_axes
        surface = image.map_parts(axes, lambda part: self.of_part(part, window, shades))
        return Selection((), surface=surface, details={"window": window})


def window_for(given: float | str | None, image: Source, objects: float) -> float | str:
    if given is not None:
        return given
    width = image.header.scale or MeasureScale().run_on(image).header.scale or 0
    return f"{max(int(objects * width) | 1, NARROWEST)}px"


def _full_range(histogram: Histogram, black: float, dtype: np.dtype[np.generic]) -> float:
    """Return the range of the fewest bits, from 8, that hold the values. The type may have more."""
    reach = float(histogram.values[-1]) - black
    step = lattice_step(histogram) if len(histogram.values) >= LEVELS_OF_A_LATTICE else None
    if step is None and (histogram.values % 1).any():
        return 1.0 if 1 / 16 < reach <= 1 else 2.0 ** math.ceil(math.log2(reach or 1))
    step = step or 1.0
    span = step * (2 ** max(round(reach / step).bit_length(), 8) - 1)
    return min(span, 256.0**dtype.itemsize - 1) if dtype.kind in "iu" else span
