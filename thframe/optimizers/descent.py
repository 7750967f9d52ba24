"""Bounded least squares by Levenberg and Marquardt's method."""

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.compiling import kernels
from thframe.core.component import option
from thframe.core.problem import Optimizer, Problem

SIDE_BY_SIDE = 256  # bounds the memory of the Jacobians


@attrs.frozen(kw_only=True)
class Descent(Optimizer):
    """Direct curve fitting: one bounded Levenberg–Marquardt descent from the problem's first start.

    Under `multistart` the descents run side by side.
    """

    name = "dcf"
    needs_residuals = True

    iterations: int = option(200, "Stop after this many steps.", minimum=1)
    tolerance: float = option(1e-8, "Stop when a step gains less than this fraction.", minimum=0)
    race: float | None = option(
        None, "Drop a descent that would need this many steps to catch the best one.", minimum=1
    )

    def minimize(self, problem: Problem, rng: np.random.Generator) -> str:
        starts = problem.starts[:1] if len(problem.starts) else problem.random(1, rng)
        return self._descend(problem, starts)

    def minimize_from(self, problem: Problem, starts: Floats, rng: np.random.Generator) -> None:
        for first in range(0, len(starts), SIDE_BY_SIDE):
            self._descend(problem, starts[first : first + SIDE_BY_SIDE])

    def _descend(self, problem: Problem, starts: Floats) -> str:
        race = float(self.race or np.inf)
        descents, trials = (
            kernels("optimizers.descent").Descents(starts, problem.lower, problem.upper),
            starts,
        )
        rounds = self.iterations + 1  # the first only evaluates the starts
        for _ in range(min(rounds, self.budget or rounds)):
            _, residuals, jacobians = problem.least_squares(trials)
            trials = descents.advance(trials, residuals, jacobians, self.tolerance, race)
            if not len(trials):
                return "converged"
        return "iterations"
