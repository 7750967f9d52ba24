"""Decide when a compiled kernel or a second thread is worth what it costs to start."""

import os
import sys
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

T = TypeVar("T")

NUMBA_LOAD_SECONDS = 0.5
ITEMS_PER_THREAD = 1 << 19

# A Python process that has already lost this long is likely a loop or a notebook with more to come.
_patience = 0.02
_lost = 0.0


def worth_compiling(saving: float) -> bool:
    """Say whether to use a kernel that would save about `saving` seconds on this call."""
    global _lost
    _lost += saving
    return _lost >= _patience or "thframe.core.jit" in sys.modules


def expect_short_life() -> None:
    """Load Numba only once doing without it has cost as much as loading it: for commands."""
    global _patience
    _patience = NUMBA_LOAD_SECONDS


@cache
def cores() -> int:
    """Return how many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_shares(work: Callable[[slice], T], length: int, items: int | None = None) -> list[T]:
    """Call `work` on even shares of `range(length)`, on as many threads as `items` repay."""
    shares = min(cores(), length, (length if items is None else items) // ITEMS_PER_THREAD)
    if shares < 2:
        return [work(slice(0, length))]
    first, *rest = (slice(length * i // shares, length * (i + 1) // shares) for i in range(shares))
    futures = [_pool(os.getpid()).submit(work, share) for share in rest]
    return [work(first), *(future.result() for future in futures)]


@cache
def _pool(process: int) -> "ThreadPoolExecutor":
    # Keyed by process because a forked child inherits the pool but not its threads.
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(cores() - 1, thread_name_prefix="thframe")
