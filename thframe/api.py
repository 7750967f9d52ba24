"""The two functions that most users need."""

from typing import Any

from thframe.core.errors import InputError
from thframe.core.histogram import Histogram
from thframe.core.selection import Classes, Foreground
from thframe.pipeline.choosing import Choice
from thframe.pipeline.result import Result
from thframe.pipeline.segmentation import Segmentation, segment_image
from thframe.pipeline.sources import open_source
from thframe.pipeline.thresholding import prepare, threshold_histogram, threshold_image
from thframe.recipe.loading import DEFAULT_RECIPE, RecipeSource, with_keywords


def threshold(
    data: Any,
    recipe: RecipeSource = DEFAULT_RECIPE,
    *,
    classes: Classes | None = None,
    foreground: Foreground | None = None,
    roi: Any = None,
    channel: int | str | None = None,
    ignore: float | None = None,
    axes: str | None = None,
    seed: int = 0,
) -> Result:
    """Pick thresholds for an array, a file or a `Histogram`.

    Args:
        recipe: A name, a path, a mapping shaped like the YAML, or a loaded recipe.
        classes: How many classes to make, or "auto". None takes the recipe's.
        foreground: "bright" or "dark". None takes the recipe's.
        roi: A mask, or the path of one, that is true where pixels count.
        channel: The channel to use, by index or name. Colour is otherwise made gray.
        ignore: A pixel value to leave out, such as padding.
        axes: A letter for each axis of a bare array, such as "ZYX" for a stack three pixels wide.
        seed: Fixes the result of a recipe that draws random numbers.

    >>> threshold([[10, 12, 11], [90, 95, 99]], "otsu").thresholds
    (51,)
    """
    loaded = with_keywords(recipe, classes, foreground)
    source = open_source(data, axes, Choice(channel, roi, ignore))
    if isinstance(source, Histogram):
        return threshold_histogram(source, loaded, seed)
    return threshold_image(prepare(source, loaded), loaded, seed)


def segment(
    image: Any,
    recipe: RecipeSource = DEFAULT_RECIPE,
    *,
    classes: Classes | None = None,
    foreground: Foreground | None = None,
    roi: Any = None,
    channel: int | str | None = None,
    ignore: float | None = None,
    axes: str | None = None,
    seed: int = 0,
) -> Segmentation:
    """Pick thresholds for an array or a file, and apply them. The keywords are `threshold`'s.

    >>> segment([[10, 12, 11], [90, 95, 99]], "otsu").mask
    array([[False, False, False],
           [ True,  True,  True]])
    """
    loaded = with_keywords(recipe, classes, foreground)
    source = open_source(image, axes, Choice(channel, roi, ignore))
    if isinstance(source, Histogram):
        raise InputError("a histogram has no pixels to segment; use thframe.threshold")
    return segment_image(source, loaded, seed)
