"""Readers and writers of files."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from thframe.core.arrays import Array
from thframe.core.component import Component

if TYPE_CHECKING:
    from thframe.core.geometry import Geometry
    from thframe.core.histogram import Histogram
    from thframe.core.raster import Raster

HEAD_BYTES = 4096

Pieces = Iterable[tuple[tuple[slice, ...], Array]]


class Reader(Component):
    """Opens the files of one format. No recipe names it: it is chosen by what it recognizes."""

    kind: ClassVar[str] = "reader"

    #: How its files' names usually end, in lower case.
    suffixes: ClassVar[tuple[str, ...]] = ()
    #: A regular expression for their first bytes. Without one, the suffix decides.
    signature: ClassVar[bytes | None] = None
    #: How the names end of files that accompany its images, and are no inputs themselves.
    sidecars: ClassVar[tuple[str, ...]] = ()
    #: The modules that decode for it, whose versions a run records.
    libraries: ClassVar[tuple[str, ...]] = ()
    #: Whether a file usually holds several images, so that a batch should look for them.
    is_container: ClassVar[bool] = False

    def recognizes(self, path: Path, head: bytes) -> bool:
        """Say whether a file that starts with `head` is in this format. A folder has no head."""
        if self.signature is None:
            return path.name.lower().endswith(self.suffixes)
        return re.match(self.signature, head, re.DOTALL) is not None

    def members(self, entries: Sequence[Path]) -> Collection[Path]:
        """Return those of a folder's entries that make one image, which `read(folder)` opens."""
        return ()

    def count(self, path: Path) -> int:
        """Return how many inputs a batch is to make of a file or a folder."""
        images = self.read(path) if self.is_container else None
        return len(images) if isinstance(images, list | tuple) else 1

    def sidecars_of(self, path: Path) -> Iterable[str]:
        """Return the paths that a file's sidecars would have."""
        stems = str(path).removesuffix(path.suffix), str(path)
        return (stem + ending for ending in self.sidecars for stem in stems)

    def linked_files(self, path: Path) -> Collection[Path]:
        """Return the other files that `read(path)` takes pixels from, so that changes are seen."""
        return ()

    def read(self, path: Path) -> "Raster | Sequence[Raster] | Histogram":
        """Return the file's image, or each of its images. Raise `InputError` to name a fault."""
        raise NotImplementedError


class OutputImage(NamedTuple):
    """A mask or a label image to be written.

    `pieces(flat)` yields windows and their values in C order; if `flat`, none spans planes.
    Only an image in memory comes as one piece of many planes whatever `flat` says.
    `dtype` is uint8 for a mask or for classes, and uint16 or uint32 for the numbers of objects.
    """

    shape: tuple[int, ...]
    axes: str
    geometry: "Geometry"
    is_labels: bool
    pieces: Callable[[bool], Pieces]
    dtype: type[np.unsignedinteger[Any]] = np.uint8

    def whole(self, true: int = 1) -> Array:
        """Return all of it as its `dtype`, with `true` for a mask's foreground."""
        whole = np.empty(self.shape, self.dtype)
        for window, values in self.pieces(False):
            if values.shape == self.shape:  # as it lies in memory, which need not be C order
                return self.as_bytes(values, true)
            whole[window] = self.as_bytes(values, true)
        return whole

    def as_bytes(self, values: Array, true: int) -> Array:
        if self.is_labels:
            return values.astype(self.dtype, copy=False)
        return values.view(np.uint8) * np.uint8(true)

    def ending_in(self, last: str) -> "OutputImage":
        """Return it with those of these axes that it has at the end, in this order."""
        order = sorted(range(len(self.axes)), key=lambda n: last.find(self.axes[n]))
        if order == sorted(order):
            return self
        values = self.whole().transpose(order)
        piece = tuple(slice(0, size) for size in values.shape), values
        axes = "".join(self.axes[n] for n in order)
        return self._replace(shape=values.shape, axes=axes, pieces=lambda _: [piece])


class Writer(Component):
    """Saves masks and label images in one format. It is chosen by the name of the file."""

    kind: ClassVar[str] = "writer"

    #: How its files' names end, in lower case; the usual one first.
    suffixes: ClassVar[tuple[str, ...]] = ()

    def write(self, path: Path, image: OutputImage) -> None:
        """Write to `path`, a temporary name. Raise `OutputError` if the format cannot hold it."""
        raise NotImplementedError


def head_of(path: Path) -> bytes:
    """Return a file's first bytes, or none if it cannot be read."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b""
