"""Lend a recipe's model, objective and optimizer to its selector."""

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.errors import PluginError
from thframe.core.histogram import Histogram
from thframe.core.mixture import Fit, FittedComponent
from thframe.core.problem import Problem, Solution
from thframe.recipe import Recipe


class RecipeSolver:
    """The state of one run: its random generator and what its optimizer has found."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self.recipe, self.seed = recipe, seed
        self.solutions: list[Solution] = []
        self._rng: np.random.Generator | None = None

    @property
    def rng(self) -> "np.random.Generator":
        if self._rng is None:  # making one takes as long as thresholding a small image
            self._rng = np.random.default_rng(self.seed)
            self._unused_state = self._rng.bit_generator.state
        return self._rng

    @property
    def used_seed(self) -> bool:
        if self._rng is None:
            return False
        spawned = self._rng.bit_generator.seed_seq.n_children_spawned  # type: ignore[attr-defined]
        return spawned > 0 or self._rng.bit_generator.state != self._unused_state

    def fit(self, bins: Histogram, classes: int) -> Fit:
        from thframe.fitting.mixture import MixtureFitting

        model, objective = self.recipe.model, self.recipe.objective
        if model is None or objective is None:
            raise self._undeclared("fit")
        fitting = MixtureFitting(model, objective, bins, model.components or classes)
        return fitting.solve(self.minimize)

    def redraw(self, component: FittedComponent, bins: Histogram) -> Floats:
        model = component.model or self.recipe.model
        assert model is not None
        mean, scale = (
            (component.mean - bins.values[0]) / bins.spacing,
            component.scale / bins.spacing,
        )
        parameters = np.array([[[1.0, mean, scale, *component.shape]]])
        return model.over(bins).curves(parameters, len(bins.values))[0]

    def minimize(self, problem: Problem) -> Solution:
        if self.recipe.optimizer is None:
            raise self._undeclared("search")
        self.solutions.append(problem.solve(self.recipe.optimizer, self.rng))
        return self.solutions[-1]

    def _undeclared(self, use: str) -> PluginError:
        return PluginError(f'{self.recipe.selector.title} must declare uses = "{use}"')
