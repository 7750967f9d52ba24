"""A Dask array, whose tiles are computed on whichever scheduler the user has set."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, product
from typing import Any
from uuid import uuid4

import attrs
import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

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
#: A smaller task is all overhead, and a larger one's working space is many times its chunk.
LEAST_TILE_PIXELS, MOST_TILE_PIXELS = 1 << 18, 1 << 22


class Dask(Backend):
    """A task for each tile. It takes the chunks that it overlaps, and does all the steps."""

    in_memory = False
    rank = 2

    def __init__(self, chunks: tuple[tuple[int, ...], ...]) -> None:
        self._chunks = chunks
        self.tile_pixels = min(
            max(math.prod(map(max, chunks)), LEAST_TILE_PIXELS), MOST_TILE_PIXELS
        )

    def run(self, call: Callable[[Box], Call], boxes: Sequence[Box]) -> Iterator[Any]:
        tile_pixels = math.prod(shape_of(boxes[0])) if boxes else 1
        batch = min(max(BATCH_PIXELS // tile_pixels, 8), 1024)
        for start in range(0, len(boxes), batch):
            name = _new_name()
            calls = {(name, n): call(box) for n, box in enumerate(boxes[start : start + batch])}
            yield from Delayed(name, _graph(name, calls, {name: (list, list(calls))})).compute()

    def as_array(self, tiled: Tiled, dtype: Any) -> Any:
        """Return a lazy array, in the input's chunks."""
        boxes, name = tiled.tiles(), _new_name()
        chunks = [
            tuple({span.start: span.stop - span.start for span in spans}.values())
            for spans in zip(*boxes, strict=True)
        ]
        keys = product([name], *(range(len(sizes)) for sizes in chunks))
        calls = {key: Call(np.asarray, [(tiled, b)]) for key, b in zip(keys, boxes, strict=True)}
        array = da.Array(_graph(name, calls, {}), name, chunks, dtype)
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


def _new_name() -> str:
    return f"thframe-{uuid4().hex}"


def _graph(name: str, calls: dict[Any, Call], more: dict[Any, Any]) -> HighLevelGraph:
    """Return one layer of tasks on top of their chunks. A layer for each task takes far longer."""
    plans = {key: Plan(call) for key, call in calls.items()}
    tasks = {key: (plan, *(chunk.key for chunk in plan.remote)) for key, plan in plans.items()}
    arrays = {id(chunk.dask): chunk for plan in plans.values() for chunk in plan.remote}
    for plan in plans.values():
        plan.remote = []  # or each task would carry the whole graph to its worker
    return HighLevelGraph.from_collections(name, tasks | more, list(arrays.values()))


def _decode(raster: Raster, block: Array) -> tuple[Array, Mask | None]:
    image = raster.decode(np.asanyarray(block))
    return image.pixels, image.valid
