"""Spread a batch over processes, and outlive the death of any of them."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from thframe.batch.job import Item, Outcome, failure
from thframe.core.effort import expect_short_life

Work = Callable[[Item], Outcome]

AHEAD = 8  # inputs queued for each worker, so that one slow input does not idle the others
_work: Work


def in_order(work: Work, items: Sequence[Item], workers: int) -> Iterator[Outcome]:
    """Yield each item's outcome."""
    workers = min(workers, len(items))
    if workers < 2:
        yield from map(work, items)
        return
    left = deque(items)
    while left:
        yield from _until_broken(work, left, workers)
        if left:  # a worker died: try the first input alone, to learn whether it was the cause
            alone = deque([left.popleft()])
            yield from _until_broken(work, alone, 1)
            for item in alone:
                message = "its process was killed; it may need more memory, or be damaged"
                yield Outcome([failure(item, message, [])])


def _until_broken(work: Work, left: deque[Item], workers: int) -> Iterator[Outcome]:
    """Take items from `left` as they finish."""
    import multiprocessing
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, context, _start_worker, (work,))
    pending: deque[Future[Outcome]] = deque()
    try:
        while left:
            while len(pending) < min(len(left), AHEAD * workers):
                pending.append(pool.submit(_run, left[len(pending)]))
            outcome = pending.popleft().result()
            left.popleft()
            yield outcome
    except BrokenExecutor:
        return
    finally:
        if left:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Work) -> None:
    import multiprocessing

    def end_with(parent: Any) -> None:
        parent.join()
        os._exit(1)

    global _work
    _work = work
    expect_short_life()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()


def _run(item: Item) -> Outcome:
    return _work(item)
