"""Formulas of a window's mean m and standard deviation s. R is half of the range of values."""

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.component import option
from thframe.core.source import Source
from thframe.core.tiled import Tiled
from thframe.local.base import Shades, WindowSelector
from thframe.local.window import radii_of, window_surface
from thframe.steps.layout import by_pixel


@attrs.frozen(kw_only=True)
class Formula(WindowSelector):
    def threshold(self, mean: Floats, deviation: Floats, span: float) -> Floats:
        """Return the threshold for dark objects. It may overwrite its arrays."""
        raise NotImplementedError

    def of_part(self, part: Source, window: float | str, shades: Shades) -> Tiled:
        formula = shades.in_light(lambda m, s: self.threshold(m, s, shades.span))
        return window_surface(part, radii_of(part, window), shades.histogram, formula)


@attrs.frozen(kw_only=True)
class Niblack(WindowSelector):
    """Cuts at m − k·s, of the window's mean and standard deviation (Niblack 1986).

    It marks noise wherever a window holds no object.
    """

    name = "niblack"

    k: float = option(0.2, "How far to cut on the objects' side.", minimum=-100, maximum=100)

    def of_part(self, part: Source, window: float | str, shades: Shades) -> Tiled:
        def formula(mean: Floats, deviation: Floats) -> Floats:
            deviation *= shades.sign * self.k
            return np.subtract(mean, deviation, out=mean)

        return window_surface(part, radii_of(part, window), shades.histogram, formula)


@attrs.frozen(kw_only=True)
class Sauvola(Formula):
    """Cuts at m·(1 + k·(s/R − 1)), well under a flat mean (Sauvola and Pietikäinen 2000)."""

    name = "sauvola"

    k: float = option(0.2, "The fraction under the mean in a flat window.", minimum=-1, maximum=1)
    r: float | None = option(None, "R; by default half of the range that the values use.", above=0)

    def threshold(self, mean: Floats, deviation: Floats, span: float) -> Floats:
        return by_pixel("sauvola", (1 - self.k, self.k / (self.r or span / 2)), mean, deviation)


@attrs.frozen(kw_only=True)
class Phansalkar(Formula):
    """Sauvola's cut plus m·p·exp(−q·m), for dim images (Phansalkar, More, Sabale and Joshi 2011).

    In the exponent, m is a fraction of the range of values.
    """

    name = "phansalkar"

    k: float = option(0.25, "As Sauvola's.", minimum=-1, maximum=1)
    p: float = option(2.0, "How much to raise the cut in a dim window.", minimum=0, maximum=100)
    q: float = option(10.0, "How quickly that fades as it brightens.", minimum=0, maximum=1000)

    def threshold(self, mean: Floats, deviation: Floats, span: float) -> Floats:
        deviation *= 2 * self.k / span
        deviation += 1 - self.k
        dimness = mean * (-self.q / span)
        np.exp(np.minimum(dimness, 0, out=dimness), out=dimness)
        dimness *= self.p
        deviation += dimness
        return np.multiply(mean, deviation, out=mean)


@attrs.frozen(kw_only=True)
class Nick(Formula):
    """Cuts at m + k·√(m² + s²), for pale pages (Khurshid, Siddiqi, Faure and Vincent 2009)."""

    name = "nick"

    k: float = option(-0.2, "From -0.2, for little noise, to -0.1.", minimum=-1, maximum=1)

    def threshold(self, mean: Floats, deviation: Floats, span: float) -> Floats:
        return by_pixel("nick", (self.k * span, 1 / span), mean, deviation)


@attrs.frozen(kw_only=True)
class Wolf(WindowSelector):
    """Cuts at m − k·(1 − s/S)·(m − M), whatever the contrast (Wolf and Jolion 2004).

    S is the greatest s of any window, and M the darkest value.
    """

    name = "wolf"

    k: float = option(
        0.5, "How far toward the darkest value in a flat window.", minimum=0, maximum=1
    )

    def of_part(self, part: Source, window: float | str, shades: Shades) -> Tiled:
        radii, histogram = radii_of(part, window), shades.histogram
        spreads = window_surface(part, radii, histogram, lambda _, deviation: deviation)
        widest = max(spreads.gather(lambda _, tile: float(np.fmax.reduce(tile, None, initial=0))))
        darkest = float(histogram.values[0 if shades.sign > 0 else -1])

        def formula(mean: Floats, deviation: Floats) -> Floats:
            deviation *= self.k / (widest or 1)
            deviation -= self.k
            deviation *= mean - darkest
            return np.add(mean, deviation, out=mean)

        return window_surface(part, radii, histogram, formula)


@attrs.frozen(kw_only=True)
class Bradley(WindowSelector):
    """Cuts a fraction under the window's mean (Bradley and Roth 2007)."""

    name = "bradley"

    t: float = option(0.15, "That fraction.", minimum=0, maximum=1)

    def of_part(self, part: Source, window: float | str, shades: Shades) -> Tiled:
        formula = shades.in_light(lambda mean: np.multiply(mean, 1 - self.t, out=mean))
        return window_surface(part, radii_of(part, window), shades.histogram, formula, spread=False)
