"""Treat a small image as a large one is treated."""

from thframe.core.backend import Backend
from thframe.core.image import Image
from thframe.core.plan import Call
from thframe.core.source import Source
from thframe.core.tiled import Tiled
from thframe.core.windows import Box, Shape


class SmallTiles(Backend):
    """Tiles of one size, however wide their halos."""

    in_memory = False
    rank = 1

    def __init__(self, sides: Shape) -> None:
        self._sides = sides

    def threads(self, tile: Box) -> int:
        return 1

    def tile_shape(self, shape: Shape, halo: Shape, cost: float) -> Shape:
        return ((1,) * len(shape) + self._sides)[-len(shape) :]


def in_tiles(image: Image, sides: Shape) -> Source:
    """Return a source that is read in tiles of these sides along its last axes, and else of 1."""
    arrays = Tiled.of((image.pixels, image.valid), image.shape)
    tiles = Tiled(image.shape, lambda box: Call(tuple, [(arrays, box)]), backend=SmallTiles(sides))
    return Source.from_tiles(image, tiles)
