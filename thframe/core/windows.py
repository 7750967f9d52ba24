"""Boxes of indices: the windows and tiles of an array."""

import math
from collections.abc import Sequence
from itertools import product

#: A slice with a start and a stop for each axis.
Box = tuple[slice, ...]
Shape = tuple[int, ...]


def whole(shape: Sequence[int]) -> Box:
    return tuple([slice(0, size) for size in shape])


def shape_of(box: Box) -> Shape:
    return tuple([span.stop - span.start for span in box])


def origin_of(box: Box) -> Shape:
    return tuple([span.start for span in box])


def tiles(within: Box, tile_shape: Sequence[int]) -> list[Box]:
    """Return the tiles that cover a box, in C order."""
    spans = (
        [slice(start, min(start + side, span.stop)) for start in range(span.start, span.stop, side)]
        for span, side in zip(within, tile_shape, strict=True)
    )
    return list(product(*spans))


def slab(shape: Sequence[int], most: int) -> Shape:
    """Return the largest tile of up to `most` elements that follow each other in C order."""
    return tuple(
        [min(size, max(most // math.prod(shape[n + 1 :]), 1)) for n, size in enumerate(shape)]
    )


def grown(box: Box, halo: Sequence[int], shape: Sequence[int]) -> Box:
    """Return a box with a halo round it, as far as an array of that shape goes."""
    return tuple(
        [
            slice(max(span.start - reach, 0), min(span.stop + reach, size))
            for span, reach, size in zip(box, halo, shape, strict=True)
        ]
    )


def hull(a: Box, b: Box) -> Box:
    return tuple(
        [slice(min(s.start, t.start), max(s.stop, t.stop)) for s, t in zip(a, b, strict=True)]
    )


def overlap(a: Box, b: Box) -> Box:
    return tuple(
        [slice(max(s.start, t.start), min(s.stop, t.stop)) for s, t in zip(a, b, strict=True)]
    )


def inside(box: Box, outer: Box) -> Box:
    """Return where a box lies in the array that holds the box `outer`."""
    return tuple(
        [slice(s.start - t.start, s.stop - t.start) for s, t in zip(box, outer, strict=True)]
    )


def seams_of(box: Box, shape: Shape) -> list[tuple[bool, bool]]:
    """Say for each axis which of a tile's two faces meet another tile."""
    return [(span.start > 0, span.stop < size) for span, size in zip(box, shape, strict=True)]


def spread_windows(shape: Shape, count: int, pixels: int) -> list[Box]:
    """Return about `count` windows of about `pixels` each, evenly spread and never overlapping."""
    sides, numbers = [1] * len(shape), [1] * len(shape)
    while math.prod(sides) < min(pixels, math.prod(shape)):
        axis = min((n for n in range(len(shape)) if sides[n] < shape[n]), key=sides.__getitem__)
        sides[axis] = min(2 * sides[axis], shape[axis])
    while math.prod(numbers) < count:
        room = [size / (side * n) for size, side, n in zip(shape, sides, numbers, strict=True)]
        if max(room) < 2:
            break
        numbers[room.index(max(room))] *= 2
    spans = (
        [slice(start := (size * (2 * i + 1) // n - side) // 2, start + side) for i in range(n)]
        for size, side, n in zip(shape, sides, numbers, strict=True)
    )
    return list(product(*spans))
