"""What is kept of one run."""

import bisect
import math
from collections.abc import Sequence
from typing import NamedTuple

from thframe.core.problem import Solution

#: The counts of evaluations at which convergence is recorded: two for each doubling.
MILESTONES = sorted({math.ceil(2 ** (half / 2)) for half in range(100)})


class RunRecord(NamedTuple):
    """A run's outcome. `seed` is None if it drew no random number, and so holds for every seed.

    `evaluations` and `curve` are of the optimizer's first run. `curve` is its best cost at each
    milestone and then at its end, or None before it has one.
    """

    seed: int | None
    status: str
    thresholds: Sequence[float] = ()
    message: str = ""
    scores: dict[str, float | None] = {}  # noqa: RUF012, as it is never changed
    seconds: float = math.nan
    evaluations: int = 0
    means: Sequence[float] = ()
    scales: Sequence[float] = ()
    curve: Sequence[float | None] = ()
    foreground: str = ""

    @property
    def failed(self) -> bool:
        return self.status == "error"


def convergence(solution: Solution) -> list[float | None]:
    counts = [count for count, _ in solution.history]
    costs = [None, *(cost for _, cost in solution.history)]
    reached = MILESTONES[: bisect.bisect_left(MILESTONES, solution.evaluations) + 1]
    return [costs[bisect.bisect_right(counts, milestone)] for milestone in reached]
