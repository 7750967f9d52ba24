"""The recipes that are one change of structure away from another. Plugins' parts are among them."""

from collections.abc import Iterator
from contextlib import suppress

from thframe.core.component import Component
from thframe.core.units import Length, Size
from thframe.recipe import Recipe
from thframe.registry import registry
from thframe.steps.scale import MeasureScale
from thframe.steps.weighted_sum import WeightedSum
from thframe.tuning.space import REFUSALS, changed, numbers_of, rounded, with_value

#: A new step's first length is tried at these multiples of its default.
FACTORS = {"prepare": (0.4, 1), "refine": (0.4, 1, 2.5, 6)}
#: A default length is a fraction of the image's side, which is about so many objects wide.
OBJECTS_ACROSS = 20
#: One is learned, and the other would change what all later lengths mean.
UNSUITED = WeightedSum, MeasureScale


def without_a_refine_step(recipe: Recipe) -> Iterator[Recipe]:
    for n in range(len(recipe.refine)):
        if fewer := changed(recipe, refine=(*recipe.refine[:n], *recipe.refine[n + 1 :])):
            yield fewer


def with_a_step(recipe: Recipe, slot: str, side: float | None) -> Iterator[Recipe]:
    """Yield it with each step that it lacks: the first on the gray image, or the last on the mask.

    `side` is the images', unless the scale there is the objects' width.
    """
    steps = getattr(recipe, slot)
    place = len(steps) if slot == "refine" else sum(step.takes_channels for step in steps)
    for step in _with_defaults(slot):
        if isinstance(step, UNSUITED) or any(type(other) is type(step) for other in steps):
            continue
        if not (longer := changed(recipe, **{slot: (*steps[:place], step, *steps[place:])})):
            continue
        own = (n for n in numbers_of(longer) if n.path[:2] == (slot, place))
        if not (number := next((n for n in own if n.kind in (Length, Size)), None)):
            yield longer
            continue
        scale = 1 if number.unit else side or OBJECTS_ACROSS
        unit = number.unit or "px" * bool(side)
        for factor in FACTORS[slot]:
            value = rounded(number.value * (factor * scale) ** (2 if number.kind is Size else 1), 2)
            if sized := with_value(longer, number.path, f"{value:g}{unit}" if unit else value):
                yield sized


def with_another(recipe: Recipe, slot: str) -> Iterator[Recipe]:
    """Yield it with each other selector, or each other way to number objects."""
    for component in _with_defaults(slot):
        is_same = type(component) is type(getattr(recipe, slot))
        if not is_same and (other := changed(recipe, **{slot: component})):
            yield other


def _with_defaults(kind: str) -> list[Component]:
    made = []
    for entry in registry.entries(kind).values():
        with suppress(*REFUSALS):  # it needs an option that only its user can give
            made.append(entry.component())
    return made
