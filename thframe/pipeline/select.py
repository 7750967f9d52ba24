"""From a prepared image, or a histogram, to thresholds."""

from collections.abc import Callable

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.errors import InputError, RecipeError
from thframe.core.histogram import Histogram
from thframe.core.image import PATCHES, Image, patch_windows
from thframe.core.policy import decide
from thframe.core.selection import Task
from thframe.core.source import Source
from thframe.fitting.solver import RecipeSolver
from thframe.pipeline.result import Result, Status
from thframe.recipe import Recipe


def threshold_image(prepared: Source, recipe: Recipe, seed: int) -> Result:
    """Pick thresholds for an image that has been through `prepare`."""
    header, image = prepared.header, prepared.load() if prepared.in_memory else None
    inverted = header.black is not None
    return select(
        prepared.histogram(), recipe, seed, header.units, inverted, image, lambda: patches(prepared)
    )


def threshold_histogram(histogram: Histogram, recipe: Recipe, seed: int) -> Result:
    """Pick thresholds with no pixels at hand."""
    if recipe.prepare:
        raise InputError(
            f"{recipe.prepare[0].title} needs pixels, and a histogram has none; "
            "give the image, or use a recipe without `prepare`"
        )
    return select(histogram, recipe, seed)


def patches(prepared: Source, most: int = PATCHES) -> list[Floats]:
    """Return evenly spread parts of an image's planes."""
    windows = patch_windows(prepared.shape, prepared.axes)
    most = min(most, len(windows))
    boxes = [windows[(2 * n + 1) * len(windows) // (2 * most)] for n in range(most)]
    return list(prepared.gather(Image.patch, boxes))


def select(
    histogram: Histogram,
    recipe: Recipe,
    seed: int,
    units: str = "",
    inverted: bool = False,
    image: Image | None = None,
    patches: Callable[[], list[Floats]] = list,
) -> Result:
    """Run the recipe's selector on the histogram of prepared pixels."""
    if not (type(seed) is int or isinstance(seed, np.integer)) or seed < 0:
        raise RecipeError(f"the seed must be a whole number from 0, not {seed!r}")
    seed = int(seed)
    solver = RecipeSolver(recipe, seed)
    seen: list[Floats] = []

    def sample() -> list[Floats]:
        if not seen:
            seen.extend(patches())
        return seen

    task = Task(histogram, recipe.classes, recipe.stored_side(inverted), solver, image, sample)
    selection = decide(recipe.selector, task)
    status: Status = "fallback" if selection.reason else "ok"
    return Result(
        tuple(selection.thresholds),
        status if selection.thresholds else "no-threshold",
        selection.reason,
        histogram,
        recipe,
        seed,
        units,
        selection.fit,
        tuple(solver.solutions),
        selection.details,
        solver.used_seed,
        patches=seen,
        inverted=inverted,
    )
