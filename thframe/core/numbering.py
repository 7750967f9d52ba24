"""Numbered objects in an array of any size. They join across tiles, and are held as runs."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Array, Integers, Mask
from thframe.core.blocks import blocks_under, edges_of
from thframe.core.plan import Call
from thframe.core.regions import in_order, least_of_each
from thframe.core.runs import Runs
from thframe.core.tiled import Tiled, gather_windows
from thframe.core.windows import Box, Shape, grown, inside, origin_of, seams_of, shape_of, whole

Held = Callable[[], tuple[Runs, Integers]]


class _Pieces(NamedTuple):
    """What one tile holds of objects, and which pixels round it it takes for theirs."""

    first_pixels: Integers
    seam_runs: Runs
    seam_owners: Integers
    ring_pixels: Integers
    ring_owners: Integers
    held: Held


class Numbering:
    """Numbers objects from 1, by their first pixels in a mask flattened with `strides`.

    Args:
        label: Takes the arrays in a tile and its halo, and returns the objects' runs there, with
            any number for each object. Objects join across tiles along the axes with a halo.
    """

    def __init__(
        self,
        label: Callable[..., tuple[Runs, Integers]],
        arrays: Sequence[Tiled],
        halo: Shape,
        strides: Sequence[int],
    ) -> None:
        self._shape, self._backend, self._halo = arrays[0].shape, arrays[0].backend, halo
        ring = [min(reach, 1) for reach in halo]
        work = partial(_pieces, label, self._shape, ring, strides, self._backend.in_memory)
        boxes = [whole(self._shape)] if self._backend.in_memory else None
        self._boxes, found = zip(*gather_windows(work, halo, arrays, boxes), strict=True)
        self._held = [pieces.held for pieces in found]
        self._firsts = [0, *accumulate(len(pieces.first_pixels) for pieces in found)]
        objects, self.count = _joined(found, self._firsts)
        first_pixels = np.concatenate([pieces.first_pixels for pieces in found])
        self._numbers = in_order(objects, self.count, first_pixels).astype(np.int32) + 1

    def keep(self, kept: Mask) -> None:
        """Drop the other objects, and number these from 1 again."""
        self._numbers = np.append(0, kept.cumsum() * kept).astype(np.int32)[self._numbers]
        self.count = int(np.count_nonzero(kept))

    @property
    def labels(self) -> Tiled:
        """Each pixel's number, or 0."""
        shape, edges = self._shape, edges_of(self._boxes, self._shape)
        blocks = {
            origin_of(box): (box, held, self._numbers[first:last])
            for box, held, (first, last) in zip(
                self._boxes, self._held, pairwise(self._firsts), strict=True
            )
        }

        def call(box: Box) -> Call:
            under = [blocks[origin_of(where)] for where in blocks_under(box, edges)]
            return Call(partial(_painted, shape, box, under))

        if self._backend.in_memory:
            return Tiled.of(call(whole(shape)).function())
        # With the halo, whatever reads it takes tiles much like those that it is held in.
        return Tiled(shape, call, halo=self._halo, backend=self._backend)


def _pieces(
    label: Callable[..., tuple[Runs, Integers]],
    shape: Shape,
    ring: Sequence[int],
    strides: Sequence[int],
    in_memory: bool,
    box: Box,
    window: Box,
    *tiles: Array,
) -> tuple[Box, _Pieces]:
    seen, numbers = label(*tiles)
    runs, which = seen.within(inside(box, window))
    names, owners = np.unique(numbers[which], return_inverse=True)
    placed, faces = runs.placed(box, shape), seams_of(box, shape)
    on_seam = runs.touch(faces)
    near, which = seen.within(inside(wider := grown(box, ring, shape), window))
    in_ring = np.flatnonzero(near.touch(faces))
    in_ring = in_ring[np.isin(numbers[which[in_ring]], names)]
    near = near[in_ring].placed(wider, shape)
    return box, _Pieces(
        least_of_each(owners, len(names), placed.first_pixels(strides)),
        placed[on_seam],
        owners[on_seam],
        np.append(near.first_pixels(), near.first_pixels() + near.lengths - 1),
        np.tile(names.searchsorted(numbers[which[in_ring]]), 2),
        (lambda: (runs, owners)) if in_memory else _packed(runs, owners),
    )


def _joined(found: Sequence[_Pieces], firsts: Sequence[int]) -> tuple[Integers, int]:
    """Return each piece's object, and how many there are. Pieces that claim a pixel are one."""
    count = firsts[-1]
    if not any(len(pieces.seam_runs) for pieces in found):
        return np.arange(count), count
    from scipy.sparse import coo_array, csgraph

    seams, order = Runs.concatenate([pieces.seam_runs for pieces in found])
    starts, numbered = seams.first_pixels(), list(zip(found, firsts, strict=False))
    owners = np.concatenate([pieces.seam_owners + first for pieces, first in numbered])[order]
    links = []
    for pieces, first in numbered:
        run = starts.searchsorted(pieces.ring_pixels, "right") - 1
        holds = (run >= 0) & (pieces.ring_pixels - starts[run] < seams[run].lengths)
        links.append(np.array([pieces.ring_owners[holds] + first, owners[run[holds]]], np.int32))
    pairs = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (count, count))
    count, objects = csgraph.connected_components(graph, directed=False)
    return objects, count


def _packed(runs: Runs, owners: Integers) -> Held:
    from imagecodecs import zstd_encode

    columns = np.array([runs.rows, runs.starts, runs.lengths, owners], np.int32)
    steps = np.diff(columns, prepend=np.int32(0))
    return partial(_unpacked, runs.shape, bytes(zstd_encode(steps.tobytes(), 1)))


def _unpacked(shape: Shape, data: bytes) -> tuple[Runs, Integers]:
    from imagecodecs import zstd_decode

    steps = np.frombuffer(zstd_decode(data), np.int32).reshape(4, -1)
    rows, starts, lengths, owners = steps.cumsum(axis=1, dtype=np.int64)
    return Runs(shape, rows, starts, starts + lengths), owners


def _painted(shape: Shape, box: Box, blocks: Sequence[tuple[Box, Held, Integers]]) -> Integers:
    labels = np.zeros(shape_of(box), np.int32)
    for where, held, numbers in blocks:
        runs, owners = held()
        runs, which = runs.placed(where, shape).within(box)
        runs.paint(labels, numbers[owners[which]])
    return labels
