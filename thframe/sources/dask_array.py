"""A Dask array, whose tiles are computed on whichever scheduler the user has set."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import attrs
import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import delayed

from thframe.core.arrays import Array, Mask
from thframe.core.backend import Backend
from thframe.core.blocks import from_blocks
from thframe.core.errors import InputError
from thframe.core.plan import Call, Plan
from thframe.core.raster import Raster
from thframe.core.source import Source
from thframe.core.tiled import Tiled
from thframe.core.windows import Box, shape_of, whole

BATCH_PIXELS = 1 << 28


class Dask(Backend):
    """A task for each tile. It takes the chunks that it overlaps, and does all the steps."""

    in_memory = False
    rank = 2

    def __init__(self, chunks: tuple[tuple[int, ...], ...]) -> None:
        self._chunks = chunks
        self.tile_pixels = math.prod(map(max, chunks))

    def run(self, call: Callable[[Box], Call], boxes: Sequence[Box]) -> Iterator[Any]:
        batch = int(np.clip(BATCH_PIXELS // self.tile_pixels, 8, 256))
        for start in range(0, len(boxes), batch):
            yield from compute(*(_task(call(box)) for box in boxes[start : start + batch]))

    def as_array(self, tiled: Tiled, dtype: Any) -> Any:
        """Return a lazy array, in the input's chunks."""
        boxes = tiled.tiles()
        blocks = np.empty(len(boxes), object)
        for number, box in enumerate(boxes):
            task = _task(Call(np.asarray, [(tiled, box)]))
            blocks[number] = da.from_delayed(task, shape_of(box), dtype)
        counts = [len({span.start for span in spans}) for spans in zip(*boxes, strict=True)]
        array = da.block(blocks.reshape(counts).tolist())
        return (
            array.rechunk(self._chunks) if array.shape == tuple(map(sum, self._chunks)) else array
        )


def known_array(data: Any) -> Any:
    array = data if isinstance(data, da.Array) else data.data  # xarray wraps one
    if np.isnan(array.shape).any():
        raise InputError("the Dask array's shape is unknown; call its compute_chunk_sizes() first")
    return array


def open_dask(raster: Raster) -> Source:
    array = raster.array[raster.stored_window(whole(raster.shape))]
    array = array.rechunk(
        tuple(
            -1 if axis in "SC" else tuple(filter(None, sizes))
            for axis, sizes in zip(raster.stored_axes, array.chunks, strict=True)
        )
    )
    chunks = raster.without_channel(array.chunks)
    edges = [[0, *accumulate(sizes)] for sizes in chunks]
    blocks = array.to_delayed().reshape([len(sizes) for sizes in chunks])
    # A stand-in for the array, which would bloat every task.
    sizes = zip(raster.stored_axes, array.shape, strict=True)
    corner = np.zeros([size if axis in "SC" else 1 for axis, size in sizes], array.dtype)
    decoder = attrs.evolve(raster, array=corner)

    def block(box: Box) -> Call:
        index = tuple(bisect_left(ends, span.start) for ends, span in zip(edges, box, strict=True))
        return Call(partial(_decode, decoder), remote=[blocks[index]])

    return Source.from_tiles(decoder.decode(corner), from_blocks(edges, block, Dask(chunks)))


def _task(call: Call) -> Any:
    plan = Plan(call)
    return delayed(plan, pure=False, traverse=False)(*plan.remote)


def _decode(raster: Raster, block: Array) -> tuple[Array, Mask | None]:
    image = raster.decode(np.asanyarray(block))
    return image.pixels, image.valid
