"""The two functions that most users need, and their forms for slices and for many inputs."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from thframe.core.errors import InputError
from thframe.core.histogram import Histogram
from thframe.core.selection import Classes, Foreground
from thframe.pipeline.choosing import Choice
from thframe.pipeline.result import Result
from thframe.pipeline.running import Method, with_pixels
from thframe.pipeline.segmentation import Segmentation
from thframe.pipeline.sources import open_lazily
from thframe.recipe.loading import DEFAULT_RECIPE, RecipeSource, with_keywords

if TYPE_CHECKING:
    from thframe.pipeline.sources import Source


class Keywords(TypedDict, total=False):
    """The keywords of `threshold`."""

    classes: Classes | None
    foreground: Foreground | None
    roi: Any
    channel: int | str | None
    ignore: float | None
    axes: str | None
    seed: int
    interval: float | None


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
    interval: float | None = None,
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
        interval: A level, such as 0.95, at which to fill in `result.interval`.

    >>> threshold([[10, 12, 11], [90, 95, 99]], "otsu").thresholds
    (51,)
    """
    method = Method(with_keywords(recipe, classes, foreground), seed, interval)
    return method.threshold(open_lazily(data, axes, Choice(channel, roi, ignore)))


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
    interval: float | None = None,
) -> Segmentation:
    """Pick thresholds for an array or a file, and apply them. The keywords are `threshold`'s.

    >>> segment([[10, 12, 11], [90, 95, 99]], "otsu").mask
    array([[False, False, False],
           [ True,  True,  True]])
    """
    method = Method(with_keywords(recipe, classes, foreground), seed, interval)
    return method.segment(with_pixels(open_lazily(image, axes, Choice(channel, roi, ignore))))


def segment_slices(
    image: Any, recipe: RecipeSource = DEFAULT_RECIPE, **keywords: Unpack[Keywords]
) -> Segmentation:
    """Segment each plane of a stack by thresholds of its own, which `.results` lists.

    >>> [r.thresholds for r in segment_slices([[[1, 9]], [[20, 40]]], "otsu").results]
    [(5,), (30,)]
    """
    return _method(recipe, keywords).segment_slices(with_pixels(_open(image, keywords)))


def threshold_together(
    inputs: Iterable[Any], recipe: RecipeSource = DEFAULT_RECIPE, **keywords: Unpack[Keywords]
) -> Result:
    """Pick one set of thresholds for many arrays, files or histograms, reading one at a time.

    >>> threshold_together([[1, 9], [90, 99]], "otsu").thresholds
    (49,)
    """
    method, listed = _method(recipe, keywords), _listed(inputs)
    return method.threshold_together(
        method.survey(_open(data, keywords), n, len(listed)) for n, data in enumerate(listed)
    )


def segment_together(
    images: Iterable[Any], recipe: RecipeSource = DEFAULT_RECIPE, **keywords: Unpack[Keywords]
) -> list[Segmentation]:
    """Segment many arrays or files by the thresholds that `threshold_together` picks."""
    method, listed = _method(recipe, keywords), _listed(images)
    result = threshold_together(listed, recipe, **keywords)
    return [method.apply(result, with_pixels(_open(image, keywords))) for image in listed]


def _method(recipe: RecipeSource, keywords: Keywords) -> Method:
    for unknown in keywords.keys() - Keywords.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown!r}")
    loaded = with_keywords(recipe, keywords.get("classes"), keywords.get("foreground"))
    return Method(loaded, keywords.get("seed", 0), keywords.get("interval"))


def _open(data: Any, keywords: Keywords) -> "Source":
    choice = Choice(keywords.get("channel"), keywords.get("roi"), keywords.get("ignore"))
    return open_lazily(data, keywords.get("axes"), choice)


def _listed(inputs: Iterable[Any]) -> list[Any]:
    if isinstance(inputs, str | os.PathLike | Histogram) or not (listed := list(inputs)):
        raise InputError("give a list of one or more arrays, files or histograms")
    return listed
