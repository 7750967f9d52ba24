"""Pose the fit of a mixture to a histogram as a problem for any optimizer."""

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.component import Component
from thframe.core.errors import PluginError
from thframe.core.histogram import Histogram
from thframe.core.mixture import Fit, FittedComponent, LeastSquaresObjective, Model, Objective
from thframe.core.problem import Problem, Solution
from thframe.fitting.starts import starting_components


class MixtureFitting:
    """One model with a set number of components, one objective, and evenly spaced bins."""

    def __init__(
        self, model: Model, objective: Objective, bins: Histogram, components: int
    ) -> None:
        self.model, self.objective, self.bins, self.components = model, objective, bins, components
        self.size = len(bins.counts)
        self.unit = model.unit(bins.counts)
        self.target = bins.counts / self.unit

    def problem(self) -> Problem:
        lower, upper = (np.tile(bound, self.components) for bound in self.model.bounds(self.size))
        has_residuals = isinstance(self.objective, LeastSquaresObjective)
        least_squares = self._least_squares if has_residuals else None
        return Problem(lower, upper, self._cost, starts=self._starts, least_squares=least_squares)

    def report(self, solution: Solution) -> Fit:
        """Return the solution in the image's units and in pixels."""
        parameters = solution.point.reshape(self.components, -1)
        amplitudes, curves = self.model.separate(parameters, self.size)
        values = self.bins.values
        first, width = float(values[0]), self.bins.spacing
        components = [
            FittedComponent(amplitude, first + width * mean, width * scale, tuple(shape), curve)
            for amplitude, (_, mean, scale, *shape), curve in zip(
                amplitudes.tolist(), parameters.tolist(), curves * self.unit, strict=True
            )
        ]
        return Fit(
            values,
            self.bins.counts,
            curves.sum(axis=0) * self.unit,
            tuple(sorted(components, key=lambda component: component.mean)),
            solution.cost,
            solution.evaluations,
            solution.stopped,
        )

    def _starts(self) -> Floats:
        starts = self.model.start(*starting_components(self.target, self.components))
        return starts.reshape(len(starts), -1)

    def _cost(self, points: Floats) -> Floats:
        curves = self.model.curves(points.reshape(len(points), self.components, -1), self.size)
        _check_shape(self.model, curves, (len(points), self.size))
        return self._checked(self.objective.cost(curves, self.target), curves)

    def _least_squares(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        assert isinstance(self.objective, LeastSquaresObjective)
        parameters = points.reshape(len(points), self.components, -1)
        curves, jacobians = self.model.derivatives(parameters, self.size)
        _check_shape(self.model, curves, (len(points), self.size))
        _check_shape(self.model, jacobians, (*points.shape, self.size))
        residuals = self.objective.residuals(curves, self.target)
        _check_shape(self.objective, residuals, curves.shape)
        if (slopes := self.objective.slopes(curves, self.target)) is not None:
            jacobians *= slopes[:, None]
        costs = self._checked(self.objective.cost_of(residuals, self.target), curves)
        return costs, residuals, jacobians

    def _checked(self, costs: Floats, curves: Floats) -> Floats:
        _check_shape(self.objective, costs, curves.shape[:1])
        if np.isnan(costs.min()):
            culprit = self.objective if np.isfinite(curves).all() else self.model
            raise PluginError(f"{culprit.title} returned NaN")
        return costs


def _check_shape(component: Component, array: Floats, shape: tuple[int, ...]) -> None:
    if getattr(array, "shape", None) != shape:
        raise PluginError(
            f"{component.title} returned shape {np.shape(array)}, not an array {shape}"
        )
