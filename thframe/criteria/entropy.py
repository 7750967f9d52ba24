"""Criteria that want the most entropy within classes."""

from typing import Any

import attrs
import numpy as np

from thframe.core.arrays import Floats, Integers, Mask
from thframe.core.component import option
from thframe.core.criterion import Criterion
from thframe.core.errors import RecipeError
from thframe.core.histogram import Histogram

SLACK = 1e-9  # keeps a bound safe from the rounding of a fraction, and from 0 / 0


@attrs.frozen(kw_only=True)
class Entropy(Criterion):
    """The cost of a class is minus its entropy, Shannon's or Rényi's."""

    is_maximised = True


@attrs.frozen(kw_only=True)
class Kapur(Entropy):
    """Greatest sum of Shannon entropies (Kapur, Sahoo and Wong 1985)."""

    name = "kapur"

    def terms(self, position: Floats, counts: Floats) -> tuple[Floats, ...]:
        return counts, counts * np.log(counts)

    def cost(self, *sums: Floats) -> Floats:
        weight, information = sums
        return information / weight - np.log(weight)

    def least_cost(self, inner: Floats, outer: Floats, spare: Integers) -> Floats:
        return -_most_entropy(-Kapur.cost(self, *inner), inner[0] / outer[0], spare, 1)


@attrs.frozen(kw_only=True)
class Masi(Kapur):
    """Greatest sum of Masi entropies log(1 + (1 − r)·H) / (1 − r) (Nie et al. 2017).

    H is a class's Shannon entropy. Above r = 1, a class with H ≥ 1 / (r − 1) is ruled out.
    """

    name = "masi"

    order: float = option(
        0.5, "The entropic parameter r; near 1 this is `kapur`.", above=0, maximum=2
    )

    def __attrs_post_init__(self) -> None:
        _refuse_order_one(self.order)

    def cost(self, *sums: Floats) -> Floats:
        shannon = Kapur.cost(self, *sums)
        return np.where(self._is_defined(shannon), self._from_shannon(shannon), np.inf)

    def least_cost(self, inner: Floats, outer: Floats, spare: Integers) -> Floats:
        # Weight times entropy grows with each level, which bounds the entropy from below.
        most = np.fmin(Kapur.cost(self, *inner) * inner[0] / outer[0], 0)
        least = self._from_shannon(Kapur.least_cost(self, inner, outer, spare))
        return np.where(self._is_defined(most), least, np.inf)

    def _is_defined(self, cost: Floats) -> Mask:
        return (1 - self.order) * cost < 1

    def _from_shannon(self, cost: Floats) -> Floats:
        return np.log(np.maximum(1 - (1 - self.order) * cost, 1e-300)) / (self.order - 1)


@attrs.frozen(kw_only=True)
class Renyi(Entropy):
    """Greatest sum of Rényi entropies of one order (Sahoo, Wilkins and Yeager 1997).

    The selector `sahoo` blends three orders, as that paper goes on to do.
    """

    name = "renyi"

    order: float = option(0.5, "The order α; near 1 this is `kapur`.", above=0, maximum=8)

    def __attrs_post_init__(self) -> None:
        _refuse_order_one(self.order)

    def terms(self, position: Floats, counts: Floats) -> tuple[Floats, ...]:
        fraction = counts / counts.max()
        return fraction, np.maximum(fraction**self.order, 1e-300)

    def cost(self, *sums: Floats) -> Floats:
        weight, power = sums
        return (np.log(power) - self.order * np.log(weight)) / (self.order - 1)

    def least_cost(self, inner: Floats, outer: Floats, spare: Integers) -> Floats:
        return -_most_entropy(-self.cost(*inner), inner[0] / outer[0], spare, self.order)


@attrs.frozen(kw_only=True)
class Tsallis(Renyi):
    """Greatest Tsallis entropy of the classes together (Portes de Albuquerque et al. 2004).

    Classes combine by 1 + (1 − q)·S = ∏(1 + (1 − q)·Sᵢ), the paper's rule for two. Its logarithm
    is a sum of Rényi entropies, so the optimum is that of `renyi` at the same order. The form
    ΣSᵢ + (1 − q)·∏Sᵢ, used by some papers for more classes, does not decompose and is not offered.
    """

    name = "tsallis"

    order: float = option(0.8, "The entropic index q.", above=0, maximum=8)

    def fitness(self, cost: Any, histogram: Histogram) -> Any:
        return np.expm1((self.order - 1) * cost) / (1 - self.order)


@attrs.frozen(kw_only=True)
class Yen(Renyi):
    """Greatest total correlation (Yen, Chang and Chang 1995): Rényi's entropy of order 2."""

    name = "yen"

    order: float = attrs.field(default=2.0, init=False)


def _most_entropy(entropy: Floats, kept: Floats, spare: Integers, order: float) -> Floats:
    """Return the most entropy that `spare` more levels can give a class, if it keeps a fraction.

    They do best if they are equal, and hold as many pixels each as the class's exp(H) effective
    levels do, or as near to that as `kept` allows.
    """
    own, new = np.fmax(np.exp(entropy), 1e-3), spare + SLACK  # an empty class has NaN
    added = np.minimum(1 + SLACK - kept, new / (own + new))
    parts = (1 - added, own), (added, new)
    if order == 1:
        return np.add(*(fraction * np.log(levels / fraction) for fraction, levels in parts))
    powers = (fraction * (levels / fraction) ** (1 - order) for fraction, levels in parts)
    return np.log(np.add(*powers)) / (1 - order)


def _refuse_order_one(order: float) -> None:
    if order == 1:
        raise RecipeError("the formula is undefined at order 1; its limit there is `kapur`")
