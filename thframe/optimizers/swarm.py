"""Particle swarm optimization."""

import attrs
import numpy as np

from thframe.core.component import option
from thframe.core.problem import Problem
from thframe.optimizers.population import MAX_POPULATION, PopulationSearch, keep_better


@attrs.frozen(kw_only=True)
class ParticleSwarm(PopulationSearch):
    """A global-best particle swarm. The defaults are Clerc and Kennedy's constriction values."""

    name = "pso"

    population: int = option(50, "Number of particles.", minimum=2, maximum=MAX_POPULATION)
    inertia: float = option(
        0.7298, "Fraction of its velocity that a particle keeps.", minimum=0, maximum=2
    )
    cognitive: float = option(1.49618, "Pull to a particle's own best.", minimum=0, maximum=10)
    social: float = option(1.49618, "Pull to the swarm's best.", minimum=0, maximum=10)
    patience: int = option(100, "Stop after this many iterations without a gain.", minimum=1)

    def minimize(self, problem: Problem, rng: np.random.Generator) -> None:
        points = self.scatter(problem, self.population, rng)
        velocities = (problem.random(self.population, rng) - points) / 2
        bests, costs = points.copy(), problem.cost(points)
        for _ in problem.iterations(self.iterations, self.patience, self.tolerance):
            own, shared = rng.random((2, *points.shape))
            velocities *= self.inertia
            velocities += self.cognitive * own * (bests - points)
            velocities += self.social * shared * (bests[costs.argmin()] - points)
            moved = points + velocities
            points = problem.clip(moved)
            velocities[points != moved] *= -0.5  # a bounce, so particles do not stick to a bound
            keep_better(bests, costs, points, problem.cost(points))
