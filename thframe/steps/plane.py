"""Bases for steps that work on one plane at a time."""

import math
from collections.abc import Iterator
from functools import cached_property

import attrs
import numpy as np

from thframe.core.arrays import Floats, Mask
from thframe.core.image import Image, Window
from thframe.core.step import PrepareStep, RefineStep


class Plane:
    """One two-dimensional part of an image. `scale` is the pixels in one unit of length."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self.shape = (1, *image.shape)[-2:]
        self.valid = None if image.valid is None else image.valid.reshape(self.shape)
        self.scale = image.scale or math.sqrt(math.prod(self.shape))

    @cached_property
    def values(self) -> Floats:
        """Finite floats: 0 where left out, so that a weight of zero removes them."""
        pixels = self.image.pixels.reshape(self.shape)
        values: Floats = pixels.astype(
            np.float32 if np.can_cast(pixels.dtype, np.float32) else np.float64, copy=False
        )
        return values if self.valid is None else np.where(self.valid, values, 0)

    def upright(self, values: Floats) -> Floats:
        """Turn values so that objects are high. Doing it twice turns them back."""
        return -values if self.image.foreground == "dark" else values


def planes_of(image: Image) -> Iterator[tuple[Window, Plane]]:
    """Yield each plane that has a pixel left."""
    for window in image.planes():
        plane = Plane(image.window(window))
        if plane.valid is None or plane.valid.any():
            yield window, plane


@attrs.frozen(kw_only=True)
class PlaneFilter(PrepareStep):
    """Gives each plane new values."""

    def filter(self, plane: Plane) -> Floats:
        raise NotImplementedError

    def units(self, before: str) -> str:
        """Return what the new values are, given what the old were. Empty is the image's units."""
        return before

    def apply(self, image: Image) -> Image:
        pixels = None
        for window, plane in planes_of(image):
            values = self.filter(plane).reshape(plane.image.shape)
            if values.shape == image.shape:
                pixels = values
                continue
            pixels = np.zeros(image.shape, values.dtype) if pixels is None else pixels
            pixels[window] = values
        return (
            image if pixels is None else image.replace(pixels=pixels, units=self.units(image.units))
        )


@attrs.frozen(kw_only=True)
class PlaneRefinement(RefineStep):
    """Changes the mask of each plane that has any foreground."""

    def refine(self, mask: Mask, plane: Plane) -> Mask:
        raise NotImplementedError

    def apply(self, mask: Mask, image: Image) -> Mask:
        refined = np.zeros_like(mask)
        for window, plane in planes_of(image):
            if mask[window].any():
                changed = self.refine(mask[window].reshape(plane.shape), plane)
                refined[window] = changed.reshape(plane.image.shape)
        return refined
