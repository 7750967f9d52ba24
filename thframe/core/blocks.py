"""Arrays that are stored in blocks, and masks that are computed once and stored so."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from thframe.core.arrays import Mask
from thframe.core.backend import Backend
from thframe.core.plan import Call, Tile, crop
from thframe.core.tiled import Mosaic, Tiled
from thframe.core.windows import Box, Shape, inside, origin_of, overlap, shape_of


def from_blocks(
    edges: Sequence[Sequence[int]], block: Callable[[Box], Call], backend: Backend
) -> Tiled:
    """Return the array whose blocks lie between these edges, and are made by calls of no inputs."""

    def call(box: Box) -> Call:
        calls = [(where, block(where)) for where in blocks_under(box, edges)]
        makers = [(where, call.function, len(call.remote)) for where, call in calls]
        remote = [value for _, call in calls for value in call.remote]
        return Call(partial(_assemble, box, makers), remote=remote)

    shape = tuple(ends[-1] for ends in edges)
    largest = tuple(int(np.diff(ends).max()) for ends in edges)
    return Tiled(shape, call, block=largest, backend=backend)


def from_tiles(boxes: Sequence[Box], makers: Sequence[Callable[[], Tile]], like: Tiled) -> Tiled:
    """Return the array whose tiles these functions make."""
    if len(boxes) == 1 and like.backend.in_memory:
        return Tiled.of(makers[0](), like.shape)
    by_origin = {origin_of(box): maker for box, maker in zip(boxes, makers, strict=True)}
    edges = edges_of(boxes, like.shape)
    return from_blocks(edges, lambda box: Call(by_origin[origin_of(box)]), like.backend)


def edges_of(boxes: Sequence[Box], shape: Shape) -> list[list[int]]:
    """Return where tiles start and end along each axis."""
    starts = zip(*map(origin_of, boxes), strict=True)
    return [[*sorted(set(some)), size] for some, size in zip(starts, shape, strict=True)]


def blocks_under(box: Box, edges: Sequence[Sequence[int]]) -> list[Box]:
    spans = (
        [
            slice(ends[n], ends[n + 1])
            for n in range(bisect_right(ends, span.start) - 1, bisect_left(ends, span.stop))
        ]
        for ends, span in zip(edges, box, strict=True)
    )
    return list(product(*spans))


def stored(mask: Tiled) -> Tiled:
    """Compute a mask once. Of an image that is not in memory, it is held as compressed bits."""
    if mask.is_stored:
        return mask
    if mask.backend.in_memory:
        return mask.loaded()
    boxes = mask.tiles()
    held = from_tiles(boxes, list(mask.gather(lambda _, tile: packed(tile), boxes)), mask)
    held.is_stored = True
    return held


def packed(mask: Mask) -> Callable[[], Mask]:
    """Return a small function that gives the mask back."""
    from imagecodecs import zstd_encode

    return partial(_unpacked, bytes(zstd_encode(np.packbits(mask).tobytes(), 1)), mask.shape)


def _unpacked(data: bytes, shape: Shape) -> Mask:
    from imagecodecs import zstd_decode

    bits = np.frombuffer(zstd_decode(data), np.uint8)
    return np.unpackbits(bits, count=int(np.prod(shape))).view(bool).reshape(shape)


def _assemble(box: Box, makers: list[tuple[Box, Callable[..., Tile], int]], *remote: Any) -> Tile:
    mosaic = Mosaic(box)
    for where, make, count in makers:
        common = overlap(box, where)
        tile, remote = crop(make(*remote[:count]), inside(common, where)), remote[count:]
        if shape_of(common) == shape_of(box):
            return tile
        mosaic.put(common, tile)
    return mosaic.tile
