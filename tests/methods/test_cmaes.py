"""CMA-ES, on functions whose least is known."""

import subprocess
import sys

import numpy as np
import pytest

from thframe import Problem
from thframe.optimizers.evolution import CovarianceAdaptation


def solve(problem, **options):
    return problem.solve(CovarianceAdaptation(**options), np.random.default_rng(0))


@pytest.mark.parametrize("dimensions", [1, 2, 7])
def test_it_finds_the_least_over_unlike_ranges(dimensions):
    span = 10.0 ** (np.arange(dimensions) - 3)
    least = span * np.linspace(0.3, 1, dimensions)  # the last is on its bound
    problem = Problem(-span, span, lambda x: np.square((x - least) / span).sum(axis=1))
    assert solve(problem, restarts=0).point / span == pytest.approx(least / span, abs=1e-3)


def test_it_follows_rosenbrocks_valley():
    def cost(x):
        return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)

    solution = solve(Problem(np.full(3, -2.0), np.full(3, 3.0), cost), restarts=0)
    assert solution.point == pytest.approx(1, abs=1e-3)


def test_it_sets_out_from_the_cheapest_start():
    def cost(x):  # a narrow well, which the slope of the rest leads away from
        distance = np.linalg.norm(x - 0.9, axis=1)
        return np.where(distance < 0.05, distance - 1, x.sum(axis=1))

    starts = np.array([[0.2] * 4, [0.91] * 4, [0.5] * 4])
    problem = Problem(np.zeros(4), np.ones(4), cost, starts=starts)
    assert solve(problem, step=0.01, restarts=0).point == pytest.approx(0.9, abs=1e-4)


def test_restarts_find_what_one_run_misses():
    def rastrigin():
        def cost(x):
            return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)

        return Problem(np.full(2, -4.0), np.full(2, 6.0), cost)

    assert solve(rastrigin(), restarts=4).cost < 1e-6 < solve(rastrigin(), restarts=0).cost


def test_a_coordinate_may_be_fixed_and_points_forbidden():
    def cost(x):
        return np.where(x[:, 1] < 0.5, np.inf, np.square(x[:, 1] - 0.6))

    solution = solve(Problem(np.array([3.0, 0]), np.array([3.0, 1]), cost))
    assert solution.point == pytest.approx([3, 0.6], abs=1e-3)


def test_the_library_is_imported_only_when_used():
    code = "import sys, thframe.optimizers; sys.exit('cmaes' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
