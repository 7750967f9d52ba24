"""An optimizer keeps to its bounds and its budget, stops, and repeats itself for a seed."""

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.problem import Optimizer, Problem, Solution
from thframe.testing.expectations import call_twice, expect

BUDGETS = (1, 7, 1013)  # the first two end a run before most populations are complete
ENDLESS = 5_000_000


def check_optimizer(optimizer: Optimizer) -> None:
    """`Problem` itself refuses a point that is out of bounds, NaN or of the wrong shape."""
    for dimensions in (1, 6):
        for budget in BUDGETS:
            _check_run(attrs.evolve(optimizer, budget=budget), dimensions)
    parts = [part for part in optimizer.parts() if isinstance(part, Optimizer)]
    if not any(part.needs_residuals or part.needs_update for part in parts):
        _solve(attrs.evolve(optimizer, budget=BUDGETS[-1]), _steps())
    if optimizer.budget is None:
        solution = _solve(attrs.evolve(optimizer, budget=ENDLESS), _bowl(2))
        remedy = "loop over problem.iterations(limit, patience), or give `budget` a default"
        expect(solution.stopped != "budget", optimizer, f"never stops without a budget; {remedy}")


def _check_run(optimizer: Optimizer, dimensions: int) -> None:
    def run() -> Floats:
        solution = _solve(optimizer, _bowl(dimensions))
        return np.r_[solution.point, np.ravel(solution.history), solution.evaluations]

    call_twice(optimizer, run)


def _solve(optimizer: Optimizer, problem: Problem) -> Solution:
    bounds = np.array([problem.lower, problem.upper])
    solution = problem.solve(optimizer, np.random.default_rng(0))
    kept = np.array_equal(bounds, [problem.lower, problem.upper])
    expect(kept, optimizer, "changed the problem's bounds")
    stopped_in_time = solution.evaluations != optimizer.budget or solution.stopped == "budget"
    expect(stopped_in_time, optimizer, "went on past its budget; do not catch BaseException")
    return solution


def _bowl(dimensions: int) -> Problem:
    """Return a sum of squares over unlike ranges, whose least lies beyond the last upper bound."""
    span = 10.0 ** (np.arange(dimensions) % 3)
    lower = span * (-1) ** np.arange(dimensions)
    least = lower + span * np.linspace(0.3, 1.2, dimensions)

    def least_squares(points: Floats) -> tuple[Floats, Floats, Floats]:
        residuals = (points - least) / span
        jacobians = np.tile(np.diag(1 / span), (len(points), 1, 1))
        return np.square(residuals).sum(axis=1), residuals, jacobians

    def cost(points: Floats) -> Floats:
        return least_squares(points)[0]

    def update(points: Floats) -> tuple[Floats, Floats]:
        return cost(points), (points + least) / 2

    return Problem(lower, lower + span, cost, least_squares=least_squares, update=update)


def _steps() -> Problem:
    """Return a problem like a threshold search: negative costs, plateaus and forbidden points."""

    def cost(points: Floats) -> Floats:
        return np.where(points[:, 0] < 20, np.inf, np.abs(points // 8 - 12).sum(axis=1) - 100)

    return Problem(np.zeros(3), np.full(3, 255.0), cost)
