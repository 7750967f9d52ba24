"""Compiled loops over the runs of a mask."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from thframe.core.arrays import Array, Floats, Integers
from thframe.core.jit import REORDER, kernel

ONE, LAST_BIT = np.uint64(1), np.uint64(63)


@kernel()
def find_runs(words: Array) -> tuple[Integers, Integers, Integers]:
    """Return the row, start and stop of each run of set bits. A row ends in a clear bit."""
    count = 0
    for row in range(words.shape[0]):
        carry = np.uint64(0)
        for word in words[row]:
            starts = word & ~(word << ONE | carry)
            carry = word >> LAST_BIT
            while starts:
                starts &= starts - ONE
                count += 1
    rows, ends = np.empty(count + 1, np.int64), np.empty(2 * count, np.int64)
    found = 0
    for row in range(words.shape[0]):
        carry = np.uint64(0)
        for at in range(words.shape[1]):
            word = words[row, at]
            changes = word ^ (word << ONE | carry)
            carry = word >> LAST_BIT
            while changes:
                bit = np.int64(trailing_zeros(changes))  # type: ignore[call-arg]
                rows[found >> 1], ends[found] = row, 64 * at + bit
                changes &= changes - ONE
                found += 1
    return rows[:count], ends[0::2].copy(), ends[1::2].copy()


@kernel(inline="always")
def _root(parents: Integers, member: int) -> int:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@kernel(inline="always")
def _unite(parents: Integers, a: int, b: int) -> None:
    a, b = _root(parents, a), _root(parents, b)
    parents[max(a, b)] = min(a, b)


@kernel()
def join_runs(
    starts: Integers, stops: Integers, owners: Integers, count: int, shifts: Integers, reach: int
) -> tuple[Integers, int]:
    """Number the groups of `count` owners whose runs touch, in the order of their least owner.

    The runs lie in order on one line, where a neighbouring row is one of `shifts` away. `reach` is
    1 if runs that meet at a corner touch.
    """
    parents = np.arange(count)
    for run in range(1, len(starts)):
        if stops[run - 1] == starts[run]:
            _unite(parents, owners[run - 1], owners[run])
    for shift in shifts:
        first = 0
        for run in range(len(starts)):
            while stops[first] + shift + reach <= starts[run]:
                first += 1
            other = first
            while other < run and starts[other] + shift < stops[run] + reach:
                _unite(parents, owners[other], owners[run])
                other += 1
    groups = 0
    for member in range(count):  # a parent comes first, so it already holds its group
        if parents[member] == member:
            parents[member] = groups
            groups += 1
        else:
            parents[member] = parents[parents[member]]
    return parents, groups


@kernel(fastmath=REORDER)
def sum_runs(values: Floats, rows: Integers, starts: Integers, stops: Integers) -> Floats:
    sums = np.empty(len(rows))
    for run in range(len(rows)):
        total = 0.0
        for column in range(np.uint64(starts[run]), np.uint64(stops[run])):
            total += values[np.uint64(rows[run]), column]
        sums[run] = total
    return sums


@kernel()
def paint_runs(
    array: Array, values: Array, rows: Integers, starts: Integers, stops: Integers
) -> None:
    for run in range(len(rows)):
        value = values[run]
        for column in range(np.uint64(starts[run]), np.uint64(stops[run])):
            array[np.uint64(rows[run]), column] = value


@kernel()
def divide_runs(labels: Integers, rows: Integers, starts: Integers, stops: Integers) -> Integers:
    """Return the row, start, stop and label of each stretch of one label other than 0."""
    count = 0
    for run in range(len(rows)):
        line = labels[rows[run], starts[run] : stops[run]]
        count += line[0] != 0
        for x in range(1, len(line)):
            count += (line[x] != line[x - 1]) & (line[x] != 0)
    found, count = np.empty((4, count), np.int64), 0
    for run in range(len(rows)):
        line, start = labels[rows[run]], starts[run]
        for stop in range(start + 1, stops[run] + 1):
            if stop == stops[run] or line[stop] != line[start]:
                if line[start]:
                    found[0, count], found[1, count] = rows[run], start
                    found[2, count], found[3, count] = stop, line[start]
                    count += 1
                start = stop
    return found
