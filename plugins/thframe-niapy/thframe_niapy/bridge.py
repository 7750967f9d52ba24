"""Run a NiaPy algorithm on a thframe problem. Importing this imports NiaPy, which is slow."""

import difflib
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
from niapy.problems import Problem
from niapy.task import Task
from niapy.util.factory import get_algorithm

import thframe

FORBIDDEN = 1e30  # stands for an infinite cost, which several algorithms cannot rank
_NOT_PARAMETERS = {
    "args",
    "callbacks",
    "individual_type",
    "initialization_function",
    "kwargs",
    "seed",
}


class _UnitCube(Problem):
    """The problem with every bound at 0 and 1, since many algorithms take one step size for all."""

    def __init__(self, problem: thframe.Problem) -> None:
        super().__init__(problem.dimensions, 0.0, 1.0)
        self.problem, self.span = problem, problem.upper - problem.lower

    def _evaluate(self, x: np.ndarray) -> float:
        # Some algorithms step out of bounds, or divide by zero once their population has converged.
        point = self.problem.clip(self.problem.lower + np.where(np.isnan(x), 0.5, x) * self.span)
        return min(float(self.problem.cost(point[None])[0]), FORBIDDEN)


def create(name: str, parameters: Mapping[str, Any], seed: int = 0) -> Any:
    """Return an algorithm. NiaPy itself would ignore a misspelt parameter."""
    bases = type(get_algorithm(name)).__mro__
    taken = {key for base in bases for key in inspect.signature(base).parameters}
    known = sorted(taken - _NOT_PARAMETERS)
    for key in parameters:
        if key not in known:
            nearest = difflib.get_close_matches(key, known, n=1)
            cure = f"did you mean {nearest[0]!r}?" if nearest else f"it has {', '.join(known)}"
            raise thframe.RecipeError(f"{name} has no parameter {key!r}; {cure}")
    return get_algorithm(name, seed=seed, **parameters)


def run(algorithm: Any, problem: thframe.Problem, evaluations: int) -> None:
    with np.errstate(all="ignore"):
        algorithm.run(Task(_UnitCube(problem), max_evals=evaluations))
    if algorithm.bad_run():  # off the main thread or process, NiaPy keeps what was raised
        raise algorithm.exception
