"""From an image or a histogram to thresholds."""

from collections.abc import Callable

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.errors import InputError, PluginError, RecipeError
from thframe.core.histogram import Histogram
from thframe.core.image import Image, patch_windows
from thframe.core.policy import SAFE_MAGNITUDE, decide
from thframe.core.selection import Task
from thframe.pipeline.result import Result, Status
from thframe.pipeline.solving import RecipeSolver
from thframe.recipe import Recipe

LEAST_FILTERED = 1e-24
MOST_IN_FLOAT32 = 1e12  # steps sum squares


def prepare(image: Image, recipe: Recipe) -> Image:
    """Run the recipe's `prepare` steps, and return a gray image."""
    if recipe.prepare or recipe.refine:
        image = image.replace(foreground=recipe.foreground)
    if not all(step.pointwise for step in recipe.prepare):
        image = _fit_for_filters(image)
    for step in recipe.prepare:
        given = image if step.takes_channels else image.gray().finite()
        image = step.apply(given)
        if not isinstance(image, Image) or image.shape != given.shape:
            raise PluginError(f"{step.title} must return an Image of shape {given.shape}")
    return image.gray()


def _fit_for_filters(image: Image) -> Image:
    """Widen floats that would overflow in a step, and refuse those that no float type can take."""
    pixels = image.pixels
    if pixels.dtype.kind != "f":
        return image
    kept = image.finite().valid
    counted = pixels if kept is None else pixels[kept]
    magnitude = max(-float(counted.min(initial=0)), float(counted.max(initial=0)))
    if magnitude and not LEAST_FILTERED <= magnitude <= SAFE_MAGNITUDE:
        raise InputError(
            f"the image's values reach {magnitude:.3g}, but steps need {LEAST_FILTERED:g} to "
            f"{SAFE_MAGNITUDE:g}; rescale it, or leave out a no-data value with `ignore`"
        )
    if magnitude < MOST_IN_FLOAT32:
        return image
    return image.replace(pixels=pixels.astype(np.float64, copy=False))


def threshold_image(prepared: Image, recipe: Recipe, seed: int) -> Result:
    """Pick thresholds for an image that has been through `prepare`."""

    def patches() -> list[Floats]:
        return [prepared.window(w).patch() for w in patch_windows(prepared.shape, prepared.axes)]

    return select(prepared.histogram(), recipe, seed, prepared.units, prepared, patches)


def threshold_histogram(histogram: Histogram, recipe: Recipe, seed: int) -> Result:
    """Pick thresholds with no pixels at hand."""
    if recipe.prepare:
        raise InputError(
            f"{recipe.prepare[0].title} needs pixels, and a histogram has none; "
            "give the image, or use a recipe without `prepare`"
        )
    return select(histogram, recipe, seed)


def select(
    histogram: Histogram,
    recipe: Recipe,
    seed: int,
    units: str = "",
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

    task = Task(histogram, recipe.classes, recipe.foreground, solver, image, sample)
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
    )
