"""Trace the edges of a plane's pixels into closed rings."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Integers
from thframe.core.runs import Runs


class Rings(NamedTuple):
    """Closed rings through pixel corners, one after another, each with its pixels on the right.

    `corners` holds (row, column), with (0, 0) at the top left of the first pixel. Ring n is
    `corners[bounds[n]:bounds[n + 1]]`, and ends where it began. `owners[n]` is a run that it
    bounds. A ring comes before those of its holes.
    """

    corners: Integers
    bounds: Integers
    owners: Integers


def trace(runs: Runs, parts: Integers | None = None) -> Rings:
    """Return the rings round a plane's runs.

    Two that meet at a corner are joined, unless they belong to different `parts`.
    """
    width = runs.shape[-1] + 1
    starts, stops = runs.rows * width + runs.starts, runs.rows * width + runs.stops

    def run_at(rows: Integers, columns: Integers) -> Integers:
        """Return the run that holds each pixel, or -1."""
        run = starts.searchsorted(rows * width + columns, "right") - 1
        return np.where(rows * width + columns < stops[run], run, -1)

    part_of = np.append(np.ones(len(runs), int) if parts is None else parts + 1, 0)
    # An edge turns wherever a run starts, or stops, in just one of two rows. They come in reading
    # order, so an edge joins corners 2n and 2n + 1. Where pixels meet at a corner only, two turn.
    turns = [np.setxor1d(ends, ends + width, assume_unique=True) for ends in (starts, stops)]
    rows, columns = np.divmod(np.sort(np.concatenate(turns)), width)
    order, firsts = _walk(_vertical_partners(lambda *at: part_of[run_at(*at)], rows, columns))
    bounds = np.append(firsts, len(order))
    # A walk sets off east from its ring's top left corner, which for a hole is the wrong way round.
    top, left = rows[order[firsts]], columns[order[firsts]]
    is_hole = run_at(top, left) < 0
    ring = np.repeat(np.arange(len(firsts)), np.diff(bounds))
    position = np.arange(len(order))
    order = order[np.where(is_hole[ring], bounds[ring] + bounds[ring + 1] - 1 - position, position)]
    return Rings(
        np.column_stack([rows[order], columns[order]]), bounds, run_at(top - is_hole, left)
    )


def _vertical_partners(
    part_at: Callable[[Integers, Integers], Integers], rows: Integers, columns: Integers
) -> Integers:
    """Return the corner at the other end of each corner's vertical edge."""
    twice = np.flatnonzero((rows[1:] == rows[:-1]) & (columns[1:] == columns[:-1]))
    row, column = rows[twice], columns[twice]
    north_west, south_east = part_at(row - 1, column - 1), part_at(row, column)
    north_east, south_west = part_at(row - 1, column), part_at(row, column - 1)
    # The first copy has the western edge. It goes north unless that would part joined pixels.
    goes_south = twice[np.where(north_west, north_west == south_east, north_east != south_west)]
    downwards = np.arange(len(rows))
    downwards[goes_south], downwards[goes_south + 1] = goes_south + 1, goes_south
    downwards = downwards[np.argsort(columns, kind="stable")]
    partners = np.empty_like(downwards)
    partners[downwards[::2]], partners[downwards[1::2]] = downwards[1::2], downwards[::2]
    return partners


def _walk(partners: Integers) -> tuple[Integers, Integers]:
    """Return the corners ring by ring, and where each ring starts."""
    after = partners.tolist()
    is_walked = bytearray(len(after) // 2)
    order: list[int] = []
    starts = []
    edge = is_walked.find(0)
    while edge >= 0:
        starts.append(len(order))
        corner = 2 * edge
        while not is_walked[corner >> 1]:
            is_walked[corner >> 1] = 1
            order += corner, corner ^ 1
            corner = after[corner ^ 1]
        order.append(corner)
        edge = is_walked.find(0, edge)
    return np.array(order, np.intp), np.array(starts, np.intp)
