"""Trace the edges of a plane's pixels into closed rings."""

from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Array, Integers


class Rings(NamedTuple):
    """Closed rings through pixel corners, one after another, each with its pixels on the right.

    `corners` holds (row, column), with (0, 0) at the top left of the first pixel. Ring n is
    `corners[bounds[n]:bounds[n + 1]]`, and ends where it began. `owners[n]` is the (row, column)
    of a pixel that it bounds. A ring comes before those of its holes.
    """

    corners: Integers
    bounds: Integers
    owners: Integers


def trace(plane: Array) -> Rings:
    """Return the rings round the nonzero pixels. Two that meet at a corner are joined if equal."""
    padded = np.pad(plane, 1)
    rows, columns = _corners(padded.astype(np.bool_, copy=False))
    order, starts = _walk(_vertical_partners(padded, rows, columns))
    bounds = np.append(starts, len(order))
    # A walk sets off east from its ring's top left corner, which for a hole is the wrong way round.
    top, left = rows[order[starts]], columns[order[starts]]
    is_hole = padded[top + 1, left + 1] == 0
    ring = np.repeat(np.arange(len(starts)), np.diff(bounds))
    position = np.arange(len(order))
    order = order[np.where(is_hole[ring], bounds[ring] + bounds[ring + 1] - 1 - position, position)]
    corners = np.column_stack([rows[order], columns[order]])
    return Rings(corners, bounds, np.column_stack([top - is_hole, left]))


def _corners(inside: Array) -> tuple[Integers, Integers]:
    """Return where edges turn, in reading order, so that an edge joins corners 2n and 2n + 1.

    Where two pixels meet at a corner only, two rings turn, and the point is listed twice.
    """
    has_vertical = inside[:, 1:] != inside[:, :-1]
    has_horizontal = inside[1:] != inside[:-1]
    turns = has_vertical[1:] | has_vertical[:-1]
    turns &= has_horizontal[:, 1:] | has_horizontal[:, :-1]
    rows, columns = np.divmod(np.flatnonzero(turns), turns.shape[1])
    copies = 1 + (has_vertical[rows, columns] & has_vertical[rows + 1, columns])
    return rows.repeat(copies), columns.repeat(copies)


def _vertical_partners(padded: Array, rows: Integers, columns: Integers) -> Integers:
    """Return the corner at the other end of each corner's vertical edge."""
    twice = np.flatnonzero((rows[1:] == rows[:-1]) & (columns[1:] == columns[:-1]))
    row, column = rows[twice], columns[twice]
    north_west, south_east = padded[row, column], padded[row + 1, column + 1]
    north_east, south_west = padded[row, column + 1], padded[row + 1, column]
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
