"""What population methods share."""

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.component import option
from thframe.core.problem import Optimizer, Problem

MAX_POPULATION = 100_000


@attrs.frozen(kw_only=True)
class PopulationSearch(Optimizer):
    """Moves many points until the best stops improving."""

    iterations: int | None = option(None, "Stop after this many iterations.", minimum=1)
    tolerance: float = option(1e-9, "The least fall in cost that counts as a gain.", minimum=0)

    def scatter(self, problem: Problem, size: int, rng: np.random.Generator) -> Floats:
        """Return uniform random points. An inner run of `multistart` includes its one start."""
        points = problem.random(size, rng)
        if problem.origin is not None:
            points[0] = problem.origin
        return points


def keep_better(points: Floats, costs: Floats, trials: Floats, trial_costs: Floats) -> None:
    """Replace, in place, each point whose trial costs no more."""
    better = trial_costs <= costs
    np.copyto(points, trials, where=better[:, None])
    np.copyto(costs, trial_costs, where=better)
