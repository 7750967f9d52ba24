"""Selectors that answer with a surface: a threshold at each pixel."""

from typing import ClassVar

import attrs

from thframe.core.arrays import Array
from thframe.core.errors import InputError, PluginError
from thframe.core.selection import Selection, Selector, Task
from thframe.core.source import Source
from thframe.core.tiled import Tiled


@attrs.frozen(kw_only=True)
class LocalSelector(Selector):
    """Picks a threshold for each pixel. A value at or below its own is in the lower class."""

    is_local: ClassVar[bool] = True

    def surface(self, image: Source, task: Task) -> Tiled | Array | Selection:
        """Return the thresholds, in the image's units and shape, or a `Selection` that has them."""
        raise NotImplementedError

    def select(self, task: Task) -> Selection:
        if task.source is None:
            raise InputError(
                f"{self.title} gives each pixel a threshold of its own, so it needs one image; "
                "it takes neither a histogram nor pooled inputs"
            )
        answer = self.surface(task.source, task)
        selection = answer if isinstance(answer, Selection) else Selection((), surface=answer)
        surface, shape = selection.surface, task.source.shape
        if surface is None and selection is answer:
            return selection
        if getattr(surface, "shape", None) != shape:
            raise PluginError(f"{self.title} must return a surface of shape {shape}")
        if not isinstance(surface, Tiled):
            selection.surface = Tiled.of(surface, backend=task.source.pixels.backend)
        return selection
