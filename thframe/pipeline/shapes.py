"""The size and shape of objects, from what was measured of them."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.tally import Tally
from thframe.pipeline.measuring import Measure, outline_steps, surface_area

ROUNDING = 1e-12  # of the greatest variance, in a direction along which an object is flat


def diameter(sizes: Floats, voxel: Floats) -> Floats:
    """Return that of the disc, or the ball, of the same size."""
    return (2 * len(voxel) * sizes * voxel.prod() / math.pi) ** (1 / len(voxel))


def axis_lengths(positions: Tally, voxel: Floats) -> Floats:
    """Return those of the ellipse, or ellipsoid, with the same second moments, longest first."""
    spatial = positions.covariances[-len(voxel) :, -len(voxel) :]
    variances = np.linalg.eigvalsh(spatial.T * np.outer(voxel, voxel)).T[::-1]
    return 2 * np.sqrt(
        (len(voxel) + 2) * np.where(variances > ROUNDING * variances[0], variances, 0)
    )


def perimeter(steps: Floats, voxel: Floats) -> Floats:
    height, width = voxel[-2:]
    return steps[0] * height + steps[1] * width + steps[2] * math.hypot(height, width)


def boundary_measures(voxel: Floats) -> dict[str, Measure]:
    """Return what `circularity` needs, beside the positions."""
    surface = {"surface": Measure(partial(surface_area, voxel))} if len(voxel) == 3 else {}
    return {"steps": Measure(outline_steps), **surface}


def circularity(measured: Mapping[str, Any], voxel: Floats) -> Floats:
    """Return 4π area / perimeter², or in a volume the sphericity. A lone pixel's is 1."""
    round_boundary = math.pi * diameter(measured["positions"].counts, voxel) ** (len(voxel) - 1)
    if len(voxel) == 3:
        return round_boundary / measured["surface"]
    length = perimeter(measured["steps"], voxel)
    return (round_boundary / np.where(length, length, round_boundary)) ** 2


def solidity(measured: Mapping[str, Any]) -> Floats:
    return measured["positions"].counts / measured["hulls"][0]
