"""The convex hulls of objects, for their solidity and their Feret diameter."""

from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.compiling import kernels
from thframe.core.runs import Runs
from thframe.core.tally import Groups

FEW_POINTS = 2000  # up to which it is quickest to try every pair
_FACES = np.concatenate([np.eye(3), -np.eye(3)]) / 2


def corner_runs(runs: Runs, numbers: Integers) -> Integers:
    """Return which runs decide their objects' hulls. They come by object, then in reading order."""
    planes = runs.rows // runs.shape[-2]
    firsts = np.flatnonzero(np.diff(numbers, prepend=0) | np.diff(planes, prepend=-1))
    bounds = np.append(firsts, len(runs))
    return np.flatnonzero(_kernels().corners(bounds, runs.rows, runs.starts, runs.stops - 1))


def hulls(runs: Runs, numbers: Integers, voxel: Floats) -> Floats:
    """Return the pixels in each object's hull, and its Feret diameter in pixels and in `voxel`."""
    bounds = Groups(numbers).bounds
    if len(voxel) == 2:
        return _kernels().plane_hulls(bounds, runs.rows, runs.starts, runs.stops - 1, voxel)
    ends = [np.column_stack([*runs.indices[-2:], x]) for x in (runs.starts, runs.stops - 1)]
    points = np.stack(ends, axis=1)
    origins = np.minimum.reduceat(points[:, 0], bounds[:-1])
    points -= origins.repeat(np.diff(bounds), axis=0)[:, None]
    measure = lru_cache(1 << 12)(partial(_volume_hull, voxel))  # specks have few shapes
    found = [measure(points[start:stop].tobytes()) for start, stop in pairwise(bounds.tolist())]
    return np.reshape(found, (-1, 3)).T


def _volume_hull(voxel: Floats, data: bytes) -> tuple[float, float, float]:
    from scipy.spatial import ConvexHull

    points = np.frombuffer(data, np.int64).reshape(-1, 3)
    hull = ConvexHull((points[:, None] + _FACES).reshape(-1, 3))
    planes, shape = hull.points[hull.simplices, 0], points.max(axis=0) + 1
    spans = _kernels().spans_inside(hull.equations, planes.min(axis=1), planes.max(axis=1), *shape)
    z, y, firsts, lasts = map(np.array, spans)
    marked = _kernels().corners(Groups(z + 1).bounds, y, firsts, lasts)
    points = np.concatenate([np.column_stack([z, y, x])[marked] for x in (firsts, lasts)])
    if len(points) > FEW_POINTS:  # QJ lets them lie in one plane
        points = points[ConvexHull(points, qhull_options="QJ").vertices]
    feret = partial(_kernels().feret_diameter, points)
    return (lasts - firsts + 1).sum(), feret(np.ones(3)), feret(voxel)


def _kernels() -> Any:
    return kernels("pipeline.hull")
