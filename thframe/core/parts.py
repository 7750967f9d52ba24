"""The planes, volumes or frames of an array, each of which is worked on by itself."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from thframe.core.plan import Call, Tile, crop
from thframe.core.threads import thread_map
from thframe.core.tiled import Mosaic, Tiled, together
from thframe.core.windows import Box, Shape, inside, slab, tiles, whole

#: A part of up to this many pixels is read as one tile, and worked on in memory.
LOADED_PIXELS = 1 << 24


class Parts:
    """Splits arrays of one shape along all axes but the `spanned`.

    A part has the spanned axes in that order. None stands for a new axis of length 1.
    """

    def __init__(self, shape: Shape, spanned: Sequence[int | None]) -> None:
        self._whole_shape, self._spanned = shape, tuple(spanned)
        self.shape = self._of_part(shape, 1)
        self._box_shape = self._of_whole(self.shape, (1,) * len(shape))
        self._counts = [a // b for a, b in zip(shape, self._box_shape, strict=True)]
        self._is_whole = self._spanned == tuple(range(len(shape)))
        self._order = [n for n in dict.fromkeys([*spanned, *range(len(shape))]) if n is not None]

    def __len__(self) -> int:
        return math.prod(self._counts)

    def are_loaded(self, like: Tiled) -> bool:
        """Say whether parts are read into memory one by one, and forgotten after."""
        return (
            not like.backend.in_memory and len(self) > 1 and math.prod(self.shape) <= LOADED_PIXELS
        )

    def part(self, tiled: Tiled, number: int) -> Tiled:
        if self._is_whole:
            return tiled
        box = self._box(number)
        if tiled.array is not None:
            return Tiled.of(self._split(tiled.load(box)), self.shape, tiled.backend)
        return Tiled(
            self.shape,
            lambda inner: Call(self._split, [(tiled, self._of_whole(inner, box))]),
            [tiled],
            halo=self._of_part(tiled.halo, 0),
            block=tiled.block and self._of_part(tiled.block, 1),
        )

    def each(
        self, work: Callable[..., Any], *inputs: Tiled, numbers: Sequence[int] | None = None
    ) -> list[Any]:
        """Return what `work` makes of each part of the inputs."""
        if not self.are_loaded(inputs[0]):
            numbers = range(len(self)) if numbers is None else numbers
            return [work(*(self.part(tiled, n) for tiled in inputs)) for n in numbers]
        if numbers is None:  # small parts are read many at a time
            counts = slab(self._counts, inputs[0].backend.tile_pixels // math.prod(self.shape))
            boxes = tiles(whole(self._whole_shape), self._of_whole(self.shape, counts))
        else:
            boxes = [self._box(number) for number in numbers]

        def on_parts(box: Box, loaded: Tile) -> list[Any]:
            return [work(*given) for _, given in self._in_box(box, loaded)]

        return list(chain.from_iterable(together(*inputs).gather(on_parts, boxes)))

    def map(self, work: Callable[..., Tiled], *inputs: Tiled) -> Tiled:
        """Return one array of what `work` makes of each part's number and its inputs."""

        def on_part(number: int) -> Tiled:
            return work(number, *(self.part(tiled, number) for tiled in inputs))

        if len(self) > 1 and inputs[0].backend.in_memory:
            return self.stack(thread_map(lambda n: on_part(n).loaded(), range(len(self))))
        if not self.are_loaded(inputs[0]):
            return self.stack([on_part(number) for number in range(len(self))])

        def on_parts(box: Box, *loaded: Tile) -> Tile:
            parts = self._in_box(box, loaded)
            made = [work(self._number(where), *given).load() for where, given in parts]
            return self._stacked(box, tiles(box, self._box_shape), *made)

        def call(box: Box) -> Call:
            return Call(partial(on_parts, box), [(tiled, box) for tiled in inputs])

        halo = self._of_whole(self.shape, (0,) * len(self._counts))
        by_whole_parts = Tiled(self._whole_shape, call, inputs, halo=inputs[0].halo)
        return by_whole_parts.map(lambda tile: tile, halo=halo)

    def stack(self, parts: Sequence[Tiled]) -> Tiled:
        """Return the array that has these parts."""
        if self._is_whole:
            return parts[0]

        def call(box: Box) -> Call:
            boxes = tiles(box, self._box_shape)
            inputs = [(parts[self._number(b)], self._of_part(b, slice(0, 1))) for b in boxes]
            return Call(partial(self._stacked, box, boxes), inputs)

        halo = [max(sizes) for sizes in zip(*(part.halo for part in parts), strict=True)]
        zeros, ones = (0,) * len(self._counts), (1,) * len(self._counts)
        block = parts[0].block and self._of_whole(parts[0].block, ones)
        return Tiled(self._whole_shape, call, parts, halo=self._of_whole(halo, zeros), block=block)

    def _box(self, number: int) -> Box:
        index = np.unravel_index(number, self._counts)
        return self._of_whole(whole(self.shape), [slice(int(i), int(i) + 1) for i in index])

    def _number(self, box: Box) -> int:
        index = self._of_whole((0,) * len(self.shape), [span.start for span in box])
        return int(np.ravel_multi_index(index, self._counts))

    def _of_part(self, per_axis: Sequence[Any], new: Any) -> tuple[Any, ...]:
        return tuple([new if axis is None else per_axis[axis] for axis in self._spanned])

    def _of_whole(self, of_part: Sequence[Any], others: Sequence[Any]) -> tuple[Any, ...]:
        spanned = dict(zip(self._spanned, of_part, strict=True))
        return tuple([spanned.get(axis, other) for axis, other in enumerate(others)])

    def _in_box(self, box: Box, loaded: tuple[Tile, ...]) -> Iterator[tuple[Box, list[Tiled]]]:
        """Yield where each part in a box lies, and its share of each of the box's tiles."""
        everywhere = np.broadcast_to(True, self.shape)
        for where in tiles(box, self._box_shape):
            parts = map(self._split, crop(loaded, inside(where, box)))
            yield where, [Tiled.of(everywhere if p is None else p, self.shape) for p in parts]

    def _split(self, tile: Tile) -> Tile:
        if tile is None:
            return None
        moved = tile.transpose(*self._order, *range(len(self._order), tile.ndim))
        return moved.reshape(self._of_part(tile.shape, 1) + tile.shape[len(self._counts) :])

    def _joined(self, tile: Tile) -> Tile:
        if isinstance(tile, tuple):
            return tuple(map(self._joined, tile))
        if tile is None:
            return None
        sizes = [n for n, axis in zip(tile.shape, self._spanned, strict=False) if axis is not None]
        sizes += [1] * (len(self._order) - len(sizes)) + list(tile.shape[len(self.shape) :])
        back = [self._order.index(axis) for axis in range(len(self._order))]
        return tile.reshape(sizes).transpose(*back, *range(len(back), len(sizes)))

    def _stacked(self, box: Box, boxes: list[Box], *parts: Tile) -> Tile:
        if len(parts) == 1:
            return self._joined(parts[0])
        mosaic = Mosaic(box)
        for where, part in zip(boxes, parts, strict=True):
            mosaic.put(where, self._joined(part))
        return mosaic.tile
