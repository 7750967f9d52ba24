"""What optimizers share that go downhill from a start."""

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.problem import Optimizer, Problem

SIDE_BY_SIDE = 256  # bounds the memory of the Jacobians
RANDOM_STARTS = 32


@attrs.frozen(kw_only=True)
class LocalSearch(Optimizer):
    """Descends from the first start that is not forbidden, or from many side by side."""

    def descend(self, problem: Problem, starts: Floats) -> str:
        """Go down from all of these starts at once, and return why that stopped."""
        raise NotImplementedError

    def minimize(self, problem: Problem, rng: np.random.Generator) -> str:
        starts = problem.starts if len(problem.starts) else problem.random(RANDOM_STARTS, rng)
        for start in starts:
            stopped = self.descend(problem, start[None])
            if problem.best_cost < np.inf:
                break
        return stopped

    def minimize_from(self, problem: Problem, starts: Floats, rng: np.random.Generator) -> None:
        for first in range(0, len(starts), SIDE_BY_SIDE):
            self.descend(problem, starts[first : first + SIDE_BY_SIDE])
