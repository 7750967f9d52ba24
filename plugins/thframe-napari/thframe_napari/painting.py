"""Labels that the user paints, and tuning on them."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np

import thframe
from thframe_napari.inputs import Input
from thframe_napari.views import View

OBJECT, BACKGROUND = 1, 2
#: Up to this many pixels, one layer of scribbles covers all the planes of a stack.
MOST_PIXELS = 1 << 27


class Painting(NamedTuple):
    """A labels layer over a view. In scribbles 0 is unlabelled, and in a mask it is background."""

    layer: Any
    view: View
    is_scribbles: bool


def view_to_scribble_on(shown: View) -> View:
    input = shown.input
    is_small = input.in_memory and math.prod(input.shape) <= MOST_PIXELS
    return View.whole(input) if is_small else at_full_resolution(shown)


def at_full_resolution(view: View) -> View:
    if view.is_coarse:
        raise thframe.InputError("Zoom in until the image is at full resolution, and paint there.")
    return view


def mask_shape(view: View) -> tuple[int, ...]:
    return tuple(
        len(r) for r, axis in zip(view.window, view.input.axes, strict=False) if axis != "C"
    )


def tune(
    paintings: list[Painting],
    chosen: Input,
    start: thframe.Recipe | None,
    progress: Callable[[float], bool],
) -> thframe.Tuned:
    """Tune on the channel that is chosen now, as the recipe will be run on that."""
    images = [_image(painting.view, chosen.channel) for painting in paintings]
    scribbles = [_as_scribbles(painting) for painting in paintings]
    return thframe.tune(images, scribbles, scribbles=OBJECT, start=start, progress=progress)


def _image(view: View, channel: int | str | None) -> thframe.Image:
    if channel is None:
        return view.image
    image = thframe.segment(view.image, "mean", channel=channel).image  # it may be a computed one
    return attrs.evolve(image, notes=())


def _as_scribbles(painting: Painting) -> Any:
    labels, view = np.array(painting.layer.data), painting.view
    if labels.ndim == len(view.window) and "C" in view.input.axes:
        labels = labels.max(axis=view.input.axes.index("C"))
    if painting.is_scribbles:
        return labels
    # The blank planes of a stack are taken to be unlabelled, as `thframe tune` takes them.
    in_plane = tuple(map(view.input.axes.replace("C", "").index, "YX"))
    is_labelled = labels.any(axis=in_plane, keepdims=True) | (not labels.any())
    return np.where(labels != 0, np.uint8(OBJECT), is_labelled * np.uint8(BACKGROUND))
