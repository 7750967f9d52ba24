"""From a prepared image, or a histogram, to thresholds."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.errors import InputError, RecipeError
from thframe.core.histogram import Histogram
from thframe.core.image import Image
from thframe.core.policy import decide
from thframe.core.selection import Side, Task, turned
from thframe.core.source import Source
from thframe.fitting.solver import RecipeSolver
from thframe.pipeline.glance import patches
from thframe.pipeline.result import Result, Status
from thframe.pipeline.settle import side_of
from thframe.recipe import Recipe


class Counted(NamedTuple):
    """What a selector is shown of some pixels, and what its result is to say of them."""

    histogram: Histogram
    foreground: Side
    patches: Callable[[], list[Floats]] = list
    units: str = ""
    inverted: bool = False
    notes: tuple[str, ...] = ()
    image: Image | None = None


def count(prepared: Source) -> Counted:
    """Count an image that has been through `prepare`."""
    header, image = prepared.header, prepared.load() if prepared.in_memory else None
    about = header.units, header.black is not None, header.notes
    return Counted(prepared.histogram(), side_of(header), partial(patches, prepared), *about, image)


def count_histogram(histogram: Histogram, recipe: Recipe) -> Counted:
    """Do the same with no pixels at hand. Nothing then tells the side, so `auto` is bright."""
    if recipe.prepare:
        raise InputError(
            f"{recipe.prepare[0].title} needs pixels, and a histogram has none; "
            "give the image, or use a recipe without `prepare`"
        )
    return Counted(histogram, "dark" if recipe.foreground == "dark" else "bright")


def select(counted: Counted, recipe: Recipe, seed: int) -> Result:
    """Run the recipe's selector on the histogram of prepared pixels."""
    if not (type(seed) is int or isinstance(seed, np.integer)) or seed < 0:
        raise RecipeError(f"the seed must be a whole number from 0, not {seed!r}")
    seed = int(seed)
    solver = RecipeSolver(recipe, seed)
    seen: list[Floats] = []

    def sample() -> list[Floats]:
        if not seen:
            seen.extend(counted.patches())
        return seen

    side = turned(counted.foreground, counted.inverted)
    task = Task(counted.histogram, recipe.classes, side, solver, counted.image, sample)
    selection = decide(recipe.selector, task)
    status: Status = "fallback" if selection.reason else "ok"
    return Result(
        tuple(selection.thresholds),
        status if selection.thresholds else "no-threshold",
        selection.reason,
        counted.histogram,
        recipe,
        seed,
        counted.units,
        selection.fit,
        tuple(solver.solutions),
        selection.details,
        solver.used_seed,
        patches=seen,
        inverted=counted.inverted,
        foreground=counted.foreground,
        notes=counted.notes,
    )
