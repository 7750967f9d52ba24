"""Compiled loops for convex hulls.

As in scikit-image, a hull goes round the middles of the pixels' edges, and holds the pixels whose
centres are in it or on it. A span is a row, with its first and last column. Spans come by row.
"""

import numpy as np

from thframe.core.arrays import Floats, Integers, Mask
from thframe.core.jit import kernel

TOLERANCE = 1e-9


@kernel()
def _chain(ys: Integers, xs: Integers) -> Integers:
    """Return the points that are corners of the hull's left side (Andrew's monotone chain)."""
    chain, size = np.empty(len(ys), np.int64), 0
    for point in range(len(ys)):
        y, x = ys[point], xs[point]
        if size and ys[chain[size - 1]] == y:
            if xs[chain[size - 1]] <= x:
                continue
            size -= 1
        while size > 1:
            a, b = chain[size - 2], chain[size - 1]
            if (xs[b] - xs[a]) * (y - ys[a]) < (x - xs[a]) * (ys[b] - ys[a]):
                break
            size -= 1
        chain[size] = point
        size += 1
    return chain[:size]


@kernel()
def corners(bounds: Integers, rows: Integers, firsts: Integers, lasts: Integers) -> Mask:
    """Mark the spans that hold a corner of the hull of their group, which lies in one plane."""
    marked, mirrored = np.zeros(len(rows), np.bool_), -lasts
    for group in range(len(bounds) - 1):
        start, stop = bounds[group], bounds[group + 1]
        for xs in (firsts, mirrored):
            for point in _chain(rows[start:stop], xs[start:stop]):
                marked[start + point] = True
    return marked


@kernel()
def _first_columns(rows: Integers, firsts: Integers) -> Integers:
    """Return the hull's first column in each row. The work is in half pixels."""
    chain = _chain(rows, firsts)
    ys, xs = np.empty(3 * len(chain), np.int64), np.empty(3 * len(chain), np.int64)
    for n in range(len(ys)):
        ys[n], xs[n] = 2 * rows[chain[n // 3]] + n % 3 - 1, 2 * firsts[chain[n // 3]] - n % 3 % 2
    chain, edge = _chain(ys, xs), 0
    columns = np.empty(rows[-1] - rows[0] + 1, np.int64)
    for n in range(len(columns)):
        y = 2 * (rows[0] + n)
        while ys[chain[edge + 1]] < y:
            edge += 1
        a, b = chain[edge], chain[edge + 1]
        rise = ys[b] - ys[a]
        columns[n] = -(-(xs[a] * rise + (xs[b] - xs[a]) * (y - ys[a])) // (2 * rise))
    return columns


@kernel()
def feret_diameter(points: Integers, voxel: Floats) -> float:
    """Return the greatest distance between the middles of any faces of these voxels."""
    longest = 0.0
    for a in range(len(points)):
        for b in range(a + 1):
            squared = outwards = 0.0
            for axis in range(len(voxel)):
                distance = abs(points[a, axis] - points[b, axis]) * voxel[axis]
                squared += distance**2
                outwards = max(outwards, (2 * distance + voxel[axis]) * voxel[axis])
            longest = max(longest, squared + outwards)
    return np.sqrt(longest)


@kernel()
def plane_hulls(
    bounds: Integers, rows: Integers, firsts: Integers, lasts: Integers, pixel: Floats
) -> Floats:
    """Return the pixels in each group's hull, and its Feret diameter in pixels and in `pixel`."""
    measures, mirrored, square = np.empty((3, len(bounds) - 1)), -lasts, np.ones(2)
    for group in range(len(bounds) - 1):
        start, stop = bounds[group], bounds[group + 1]
        lefts = _first_columns(rows[start:stop], firsts[start:stop])
        rights = _first_columns(rows[start:stop], mirrored[start:stop])
        ys, size = np.empty(len(lefts), np.int64), 0
        measures[0, group] = 0
        for y in range(len(lefts)):
            width = 1 - rights[y] - lefts[y]
            if width > 0:
                measures[0, group] += width
                ys[size], lefts[size], rights[size] = y, lefts[y], rights[y]
                size += 1
        points, count = np.empty((2 * size, 2), np.int64), 0
        for sign, xs in ((1, lefts), (-1, rights)):
            for n in _chain(ys[:size], xs[:size]):
                points[count, 0], points[count, 1] = ys[n], sign * xs[n]
                count += 1
        measures[1, group] = feret_diameter(points[:count], square)
        measures[2, group] = feret_diameter(points[:count], pixel)
    return measures


@kernel()
def spans_inside(
    all_facets: Floats, lows: Floats, highs: Floats, depth: int, height: int, width: int
) -> Integers:
    """Return the plane, row, first and last column of each span behind all of a hull's facets.

    Each facet reaches from a low plane to a high one.
    """
    spans, count = np.empty((4, depth * height), np.int64), 0
    for z in range(depth):
        facets = all_facets[np.flatnonzero((lows <= z) & (z <= highs))]
        for y in range(height):
            first, last = 0.0, width - 1.0
            for facet in range(len(facets)):
                room = TOLERANCE - facets[facet, 0] * z - facets[facet, 1] * y - facets[facet, 3]
                slope = facets[facet, 2]
                if slope * last > room and slope * first > room:
                    first = np.inf
                    break
                if slope * last > room:
                    last = room / slope
                elif slope * first > room:
                    first = room / slope
            if np.ceil(first) <= last:
                spans[0, count], spans[1, count] = z, y
                spans[2, count], spans[3, count] = np.ceil(first), np.floor(last)
                count += 1
    return spans[:, :count]
