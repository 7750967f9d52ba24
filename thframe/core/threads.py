"""Share work among threads. NumPy and the kernels release the interpreter lock."""

import contextvars
import os
import weakref
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

T = TypeVar("T")
R = TypeVar("R")

ITEMS_PER_THREAD = 1 << 19


@cache
def cores() -> int:
    """Return how many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(work: Callable[[T], R], items: Sequence[T], threads: int | None = None) -> list[R]:
    """Return what `work` makes of each item. The caller works too, so calls may nest."""
    threads = min(cores(), threads or cores(), len(items))
    if threads < 2:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = list(reversed(range(len(items))))

    def take_turns() -> None:
        try:
            while True:
                try:
                    number = waiting.pop()
                except IndexError:
                    return
                results[number] = work(items[number])
        finally:
            waiting.clear()  # after a fault, the other threads stop too

    # A call that is cancelled waits in the queue of a busy pool, where it must hold no arrays.
    pool, turns = _pool(os.getpid()), weakref.ref(take_turns)
    others = [pool.submit(contextvars.copy_context().run, _call, turns) for _ in range(threads - 1)]
    take_turns()
    for other in others:
        if not other.cancel():
            other.result()
    return results


def _call(function: "weakref.ref[Callable[[], None]]") -> None:
    if alive := function():
        alive()


def map_slices(work: Callable[[slice], R], length: int, items: int | None = None) -> list[R]:
    """Call `work` on even slices of `range(length)`, on as many threads as `items` repay."""
    count = min(cores(), length, (length if items is None else items) // ITEMS_PER_THREAD)
    if count < 2:
        return [work(slice(0, length))]
    return thread_map(
        work, [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
    )


@cache
def _pool(process: int) -> "ThreadPoolExecutor":
    # Keyed by process because a forked child inherits the pool but not its threads.
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(cores() - 1, thread_name_prefix="thframe")
