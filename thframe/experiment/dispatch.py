"""Keep a pool busy until every job is done.

A worker hands back what it finished in a slice of time and the rest is queued again, so quick runs
travel in bulk, slow ones are stored one by one, and nothing has to be guessed about their cost.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait

from thframe.core.metric import Metric
from thframe.experiment.batch import Job
from thframe.experiment.pools import Pending, Pool
from thframe.experiment.record import Record

MOST_JOBS = 500
DIED = "the worker died in this run; it may have run out of memory"

Finished = list[tuple[int, list[Record]]]


class Dispatcher:
    def __init__(self, pool: Pool, jobs: Iterable[Job], metrics: Sequence[Metric]) -> None:
        self._pool, self._metrics = pool, metrics
        self._queue = deque(jobs)
        self._running: dict[Pending, list[Job]] = {}
        self._retries: list[list[Job]] = []  # halves of batches whose worker died
        self._suspects: list[Job] = []  # single runs whose worker died
        self._is_probing = False

    def __iter__(self) -> Iterator[Finished]:
        """Yield each batch's cells with their new records."""
        while self._queue or self._running or self._retries or self._suspects:
            self._fill()
            for future in wait(self._running, 1, FIRST_COMPLETED).done:
                batch, records = self._running.pop(future), self._pool.result(future)
                yield self._after_death(batch) if records is None else self._accept(batch, records)

    def _fill(self) -> None:
        width = self._pool.width()
        while len(self._running) < width and (self._retries or self._queue):
            self._submit(self._retries.pop() if self._retries else self._take(width))
        if not self._running:
            # One death breaks a whole pool, so only a run that was alone can be blamed.
            self._is_probing = True
            self._submit([self._suspects.pop()])

    def _submit(self, batch: list[Job]) -> None:
        self._running[self._pool.submit(batch, self._metrics)] = batch

    def _take(self, width: int) -> list[Job]:
        """Return the next jobs, leaving a share for each other worker."""
        idle, first = width - len(self._running), self._queue[0]
        if len(self._queue) < idle and first.is_random and len(first.seeds) > 1:
            share = max(len(first.seeds) // idle, 1)
            self._queue[0] = first._replace(seeds=first.seeds[share:])
            return [first._replace(seeds=first.seeds[:share])]
        count = min(max(len(self._queue) // (2 * width), 1), MOST_JOBS)
        return [self._queue.popleft() for _ in range(count)]

    def _accept(self, batch: list[Job], records: list[list[Record]]) -> Finished:
        self._queue.extendleft(reversed(batch[len(records) :]))
        job, last = batch[len(records) - 1], records[-1]
        if last[-1].seed is not None and len(last) < len(job.seeds):
            self._queue.appendleft(job._replace(seeds=job.seeds[len(last) :], is_random=True))
        return [(job.cell, done) for job, done in zip(batch, records, strict=False)]

    def _after_death(self, batch: list[Job]) -> Finished:
        job, half = batch[0], len(batch[0].seeds) // 2
        if len(batch) > 1:
            self._retries += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
        elif half:
            self._retries += [[job._replace(seeds=s)] for s in (job.seeds[half:], job.seeds[:half])]
        elif self._is_probing:
            return [(job.cell, [Record(job.seeds[0], "error", message=DIED)])]
        else:
            self._suspects.append(job)
        return []
