"""An image layer as thframe's input."""

from pathlib import Path
from typing import Any

import attrs
import numpy as np

import thframe


@attrs.frozen(eq=False)
class Input:
    """A layer's pixels and how to read them. Only the interface's thread touches `layer`.

    Attributes:
        levels: The arrays of a multiscale layer from the finest, or else its one array.
        axes: A letter for each of their axes.
        pixel_size: The layer's own, if its scale has units of length.
        file: The layer's file as thframe reads it, with what napari leaves out.
        per: What shares one set of thresholds, as `--per` takes it.
    """

    layer: Any
    levels: list[Any]
    axes: str
    pixel_size: thframe.Geometry | None
    file: "File | None"
    channel: int | str | None = None
    per: str = "file"

    @classmethod
    def of(cls, layer: Any, axes: str, file: "File | None") -> "Input":
        levels = levels_of(layer)
        if levels[0].dtype.kind not in "biuf":
            raise thframe.InputError(f"{layer.name} holds {levels[0].dtype}, not gray values")
        if not {"Y", "X"} <= set(axes) or ("S" in axes) != layer.rgb or "S" in axes[:-1]:
            colour = "and end in S, for colour" if layer.rgb else "and call any channels C"
            raise thframe.InputError(f"the axes must have Y and X, {colour}, not {axes!r}")
        lengths = zip(axes, layer.scale, layer.units, strict=False)
        size = thframe.Geometry.of_lengths({a: (s, str(u)) for a, s, u in lengths if a in "ZYX"})
        made = cls(layer, levels, axes, size if {"Y", "X"} <= _known(size) else None, file)
        made.header()  # raises if the axes do not suit the shape
        return made

    @property
    def shape(self) -> tuple[int, ...]:
        """The layer's shape, without the axis of colour."""
        return tuple(self.levels[0].shape[: len(self.axes.removesuffix("S"))])

    @property
    def in_memory(self) -> bool:
        return isinstance(self.levels[0], np.ndarray) and not isinstance(self.levels[0], np.memmap)

    @property
    def geometry(self) -> thframe.Geometry | None:
        return self.pixel_size or (self.file.image.geometry if self.file else None)

    def header(self) -> thframe.Image:
        """Return an image with the layer's shape and channels, but not its pixels."""
        return self.image(np.broadcast_to(np.uint8(1), self.levels[0].shape), is_blank=True)

    def image(self, pixels: Any, is_blank: bool = False) -> thframe.Image:
        """Wrap some of the layer's pixels."""
        if is_blank and self.axes.endswith("S"):
            pixels = pixels[..., :3]  # or all of the alpha would be looked at
        image = thframe.Image.from_array(pixels, self.axes).replace(geometry=self.geometry)
        if self.file is None:
            return image
        names = self.file.image.channel_names if self.file.axes == self.axes else ()
        return image.replace(black=self.file.image.black, channel_names=names)

    def pixel_size_text(self) -> str | None:
        """Return the layer's own pixel size as `--pixel-size` takes it."""
        if self.pixel_size is None:
            return None
        spacing = self.pixel_size.in_unit("um").spacing
        return "x".join(repr(spacing[axis]) for axis in "ZYX" if axis in spacing) + "um"


@attrs.frozen(eq=False)
class File:
    """What thframe reads from a layer's file, and the axes in the layer's order."""

    image: thframe.Image
    axes: str


def read_file(path: str, pixels: Any) -> File | None:
    """Return a layer's file, unless thframe finds other pixels in it than the layer holds."""
    try:
        image = thframe.read(path)
    except thframe.ThframeError:
        return None
    if not isinstance(image, thframe.Image) or len(image.axes) != pixels.ndim:
        return None
    others, last = image.axes[:-1], image.axes[-1]
    places = range(pixels.ndim) if last == "C" else [len(others)]  # thframe puts channels last
    for place in reversed(places):
        moved = np.moveaxis(pixels, place, -1)[..., : 3 if last == "S" else None]
        if np.array_equal(moved, image.pixels, equal_nan=True):
            return File(image.replace(pixels=moved), others[:place] + last + others[place:])
    return None


def levels_of(layer: Any) -> list[Any]:
    return list(layer.data) if layer.multiscale else [layer.data]


def file_of(layer: Any) -> str | None:
    """Return the one file that a layer was read from, if it was read into memory."""
    path = layer.source.path
    return path if path and type(layer.data) is np.ndarray and Path(path).is_file() else None


def usual_axes(layer: Any) -> str:
    """Return the initials of the layer's axis labels, or else what thframe assumes of an array."""
    axes = "".join(label[:1] for label in layer.axis_labels).upper()
    if not (axes.endswith("YX") and set(axes) <= set("TCZYX")):
        axes = "TZYX"[-layer.ndim :].rjust(layer.ndim, "Q")
    return axes + "S" * layer.rgb


def _known(geometry: thframe.Geometry) -> set[str]:
    return set(geometry.spacing) if geometry.unit else set()
