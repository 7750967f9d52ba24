"""The part of a layer that is in view, and where results of it belong."""

import math
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from napari.utils.transforms import CompositeAffine

import thframe
from thframe_napari.inputs import Input

#: Up to this many pixels, all of a plane is previewed, so that zooming changes no threshold.
MOST_PIXELS = 1 << 24
#: How far a view reaches each way along an axis that the recipe needs and the screen lacks.
REACH = 16


@attrs.frozen(slots=False)
class View:
    """A window of one level, with a range for each of the layer's axes."""

    input: Input
    level: int
    window: tuple[range, ...]

    @classmethod
    def whole(cls, input: Input) -> "View":
        return cls(input, 0, tuple(map(range, input.shape)))

    @classmethod
    def shown(cls, input: Input, dims: Any, dimensions: int) -> "View":
        """Take the plane or volume that napari's `dims` show; of a large one, the visible part."""
        layer, axes = input.layer, input.axes[: len(input.shape)]
        displayed = {axis - (dims.ndim - layer.ndim) for axis in dims.displayed}
        needed = "ZYXC" if dimensions == 3 else "YXC"
        spanned = [n in displayed or axis in needed for n, axis in enumerate(axes)]
        is_large = math.prod(np.compress(spanned, input.shape).tolist()) > MOST_PIXELS
        level = layer.data_level if is_large else 0
        shape = np.array(input.levels[level].shape[: layer.ndim])
        point = (layer.world_to_data(dims.point) + 0.5) * shape / input.shape
        window = []
        for n, (size, at) in enumerate(zip(shape, point.clip(0, shape - 1), strict=True)):
            start, stop = (0, size) if spanned[n] else (int(at), int(at) + 1)
            if is_large and spanned[n] and axes[n] != "C":
                if n not in displayed:
                    start, stop = max(int(at) - REACH, 0), min(int(at) + REACH + 1, size)
                elif dims.ndisplay == 2 and layer.corner_pixels.any():
                    start, stop = layer.corner_pixels[:, n].clip(0, size - 1) + np.array([0, 1])
            window.append(range(start, stop))
        step = math.ceil(math.sqrt(math.prod(map(len, window)) / MOST_PIXELS))
        thinned = (r[::step] if axis in "YX" else r for r, axis in zip(window, axes, strict=True))
        return cls(input, level, tuple(thinned))

    @property
    def is_whole(self) -> bool:
        return self == View.whole(self.input)

    @property
    def is_coarse(self) -> bool:
        return bool((self._steps > 1).any())

    @cached_property
    def image(self) -> thframe.Image:
        """The window's pixels, which a lazy layer reads now."""
        input = self.input
        where = tuple(slice(r.start, r.stop, r.step) for r in self.window)
        image = input.image(np.asanyarray(input.levels[self.level][where]))
        file = input.file
        if file and file.image.valid is not None and file.axes.find("C") == input.axes.find("C"):
            in_mask = (w for w, axis in zip(where, input.axes, strict=False) if axis != "C")
            image = image.keeping(file.image.valid[tuple(in_mask)])
        if self.is_whole:
            return image
        # Lengths in scales, and in real units, are to cover what they do in the whole image.
        steps = dict(zip(input.axes, self._steps.tolist(), strict=False))
        if geometry := image.geometry:
            spacing = {axis: size * steps.get(axis, 1) for axis, size in geometry.spacing.items()}
            image = image.replace(geometry=attrs.evolve(geometry, spacing=spacing, to_map=None))
        return image.replace(side=input.header().mean_side / math.sqrt(steps["Y"] * steps["X"]))

    def placement(self) -> dict[str, Any]:
        """Return the keywords that lay a layer of this window over the image."""
        layer = self.input.layer
        corner = (np.array([r.start for r in self.window]) + 0.5) * self._shrinkage - 0.5
        to_world = CompositeAffine(
            layer.scale, layer.translate, rotate=layer.rotate, shear=layer.shear
        )
        return {
            "scale": layer.scale * self._steps,
            "translate": to_world(corner),
            "rotate": layer.rotate,
            "shear": layer.shear,
            "affine": layer.affine.affine_matrix,
            "units": layer.units,
        }

    def on_all_channels(self, array: Any) -> Any:
        """Give a mask the layer's axis C, if it has one. Every channel shares the one mask."""
        if (axis := self.input.axes.find("C")) < 0:
            return array
        shape, strides = list(array.shape), list(array.strides)
        shape.insert(axis, self.input.shape[axis])
        strides.insert(axis, 0)
        return np.lib.stride_tricks.as_strided(array, shape, strides)

    @property
    def _shrinkage(self) -> Any:
        return np.divide(self.input.shape, self.input.levels[self.level].shape[: len(self.window)])

    @property
    def _steps(self) -> Any:
        """How many of the finest pixels lie between two of the window's, along each axis."""
        return self._shrinkage * [r.step for r in self.window]
