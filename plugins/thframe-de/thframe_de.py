"""Differential evolution for thframe."""

import attrs
import numpy as np

import thframe
from thframe import option


@attrs.frozen(kw_only=True)
class DifferentialEvolution(thframe.Optimizer):
    """Differential evolution, rand/1/bin (Storn and Price 1997)."""

    name = "de"

    population: int = option(50, "Number of points.", minimum=4, maximum=100_000)
    weight: float = option(0.6, "Scale of a difference.", above=0, maximum=2)
    crossover: float = option(0.9, "Chance that a coordinate mutates.", minimum=0, maximum=1)
    patience: int = option(100, "Stop after this many generations without a gain.", minimum=1)

    def minimize(self, problem: thframe.Problem, rng: np.random.Generator) -> None:
        points = problem.random(self.population, rng)
        costs = problem.cost(points)
        rows = np.arange(self.population)
        for _ in problem.iterations(patience=self.patience, tolerance=1e-9):
            ring = rng.permutation(rows)  # the next three in the ring are a point's partners
            a, b, c = (points[np.roll(ring, -k)[ring.argsort()]] for k in (1, 2, 3))
            mutates = rng.random(points.shape) < self.crossover
            mutates[rows, rng.integers(problem.dimensions, size=self.population)] = True
            trials = problem.clip(np.where(mutates, a + self.weight * (b - c), points))
            trial_costs = problem.cost(trials)
            better = trial_costs <= costs
            points[better], costs[better] = trials[better], trial_costs[better]


@thframe.hookimpl
def thframe_optimizers() -> list[type[thframe.Optimizer]]:
    return [DifferentialEvolution]
