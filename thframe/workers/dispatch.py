"""Keep a pool busy until every job is done, and outlive the death of any worker.

A worker hands back what it finished in a slice of time and the rest is queued again, so quick jobs
travel in bulk, slow ones are stored one by one, and nothing has to be guessed about their cost.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, Generic, Self, TypeVar

from thframe.workers.pools import Pool

SLICE_SECONDS = 0.5  # about what a kill can lose


class Job:
    """Something for a worker to do. One that is made of several runs overrides these."""

    def split(self, parts: int) -> list[Self]:
        """Return one of so many equal parts and then the rest, or only itself."""
        return [self]

    def is_worth_sharing(self) -> bool:
        return False

    def left_after(self, outcome: Any) -> Self | None:
        """Return what a worker that ran out of time has left undone."""
        return None


J = TypeVar("J", bound=Job)


class Dispatcher(Generic[J]):
    """Sends jobs to a pool, at `most` so many at a time."""

    def __init__(self, pool: Pool, jobs: Iterable[J], most: int) -> None:
        self._pool, self._queue, self._most = pool, deque(jobs), most
        self._running: dict[Any, list[J]] = {}
        self._retries: list[list[J]] = []  # halves of lists whose worker died
        self._suspects: list[J] = []  # smallest jobs whose worker died
        self._alone: Any = None  # the future of the suspect that is being tried

    def __iter__(self) -> Iterator[list[tuple[J, Any]]]:
        """Yield jobs with their outcomes as they finish; None if the job kills its worker."""
        self._fill()
        while self._running:
            for future in self._pool.finished(self._running):
                jobs, outcomes = self._running.pop(future), self._pool.result(future)
                if outcomes is None:
                    finished = self._after_death(jobs, was_alone=future is self._alone)
                else:
                    finished = self._accept(jobs, outcomes)
                self._fill()  # first, so that the workers go on while the caller stores these
                yield finished
            self._fill()  # a cluster may have grown

    def _fill(self) -> None:
        # One death breaks a whole pool, so only a job that ran alone can be blamed.
        if self._suspects and not self._running:
            self._alone = self._submit([self._suspects.pop()])
        if self._alone in self._running or self._suspects:
            return
        width = self._pool.width() if self._retries or self._queue else 0
        while len(self._running) < width and (self._retries or self._queue):
            self._submit(self._retries.pop() if self._retries else self._take(width))

    def _submit(self, jobs: list[J]) -> Any:
        self._running[future := self._pool.submit(jobs)] = jobs
        return future

    def _take(self, width: int) -> list[J]:
        """Return the next jobs, leaving a share for each other worker."""
        idle = width - len(self._running)
        if len(self._queue) < idle and self._queue[0].is_worth_sharing():
            first, *rest = self._queue.popleft().split(idle)
            self._queue.extendleft(rest)
            return [first]
        count = min(max(len(self._queue) // (2 * width), 1), self._most)
        return [self._queue.popleft() for _ in range(count)]

    def _accept(self, jobs: list[J], outcomes: list[Any]) -> list[tuple[J, Any]]:
        self._queue.extendleft(reversed(jobs[len(outcomes) :]))
        if (left := jobs[len(outcomes) - 1].left_after(outcomes[-1])) is not None:
            self._queue.appendleft(left)
        return list(zip(jobs, outcomes, strict=False))

    def _after_death(self, jobs: list[J], was_alone: bool) -> list[tuple[J, Any]]:
        if half := len(jobs) // 2:
            self._retries += [jobs[half:], jobs[:half]]
        elif len(halves := jobs[0].split(2)) > 1:
            self._retries += [[job] for job in reversed(halves)]
        elif was_alone:
            return [(jobs[0], None)]
        else:
            self._suspects += jobs
        return []
