"""Let results show themselves in a notebook, though drawing is the job of a higher layer."""

from collections.abc import Callable
from typing import Any, ClassVar


class Drawable:
    #: Returns PNG bytes. The package sets it when it is imported.
    draw: ClassVar[Callable[[Any], bytes]]

    def preview(self) -> Any:
        """Return as much of it as a picture can hold."""
        return self

    def _repr_png_(self) -> bytes:
        return Drawable.draw(self.preview())
