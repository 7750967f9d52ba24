"""Pose the fit of a mixture to a histogram as a problem for any optimizer."""

from collections.abc import Callable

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
        self.named, self.model, self.objective, self.bins = model, model.over(bins), objective, bins
        self.size, self.components = len(bins.counts), components
        self.unit = self.model.unit(bins.counts)
        self.fractions = bins.counts / self.unit
        # No pixel lies beyond the bins, so what a density puts there is lost to its likelihood.
        self.counts_beyond = objective.is_likelihood and model.is_density
        self.target = np.append(self.fractions, 0) if self.counts_beyond else self.fractions
        self.lower, self.upper = (
            np.broadcast_to(bound, (components, np.shape(bound)[-1]))
            for bound in self.model.bounds(self.size)
        )
        is_used = ~np.isnan(self.lower).ravel()
        self.used = slice(None) if is_used.all() else is_used

    def problem(self) -> Problem:
        has_residuals = isinstance(self.objective, LeastSquaresObjective)
        lower, upper = self._points(np.array([self.lower, self.upper]))
        return Problem(
            lower,
            upper,
            self._cost,
            starts=self._starts,
            least_squares=self._least_squares if has_residuals else None,
            update=self._update if self.model.has_update else None,
        )

    def solve(self, minimize: Callable[[Problem], Solution]) -> Fit:
        """Fit. A point at which a formula is undefined is forbidden, and worth no warning."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            solution = minimize(self.problem())
            if solution.cost == np.inf:
                curves = self.model.curves(self._parameters(solution.point[None]), self.size)
                culprit = self.objective if np.isfinite(curves).all() else self.model
                raise PluginError(f"{culprit.title} returned NaN or infinity for every point tried")
            return self.report(solution)

    def report(self, solution: Solution) -> Fit:
        """Return the solution in the image's units and in pixels."""
        parameters = self._parameters(solution.point[None])[0]
        amplitudes, curves = self.model.separate(parameters, self.size)
        values = self.bins.values
        first, width = float(values[0]), self.bins.spacing
        components = []
        for k, own in enumerate(parameters):
            _, mean, scale, *shape = own[~np.isnan(own)].tolist()
            numbers = float(amplitudes[k]), first + width * mean, width * scale, tuple(shape)
            components.append(
                FittedComponent(*numbers, curves[k] * self.unit, self.named.model_of(k))
            )
        return Fit(
            values,
            self.bins.counts,
            curves.sum(axis=0) * self.unit,
            tuple(sorted(components, key=lambda component: component.mean)),
            solution.cost,
            solution.evaluations,
            solution.stopped,
        )

    def _parameters(self, points: Floats) -> Floats:
        parameters = np.full((len(points), self.lower.size), np.nan)
        parameters[:, self.used] = points
        return parameters.reshape(len(points), *self.lower.shape)

    def _points(self, parameters: Floats) -> Floats:
        return parameters.reshape(len(parameters), self.lower.size)[:, self.used]

    def _starts(self) -> Floats:
        return self._points(self.model.start(*starting_components(self.fractions, self.components)))

    def _cost(self, points: Floats) -> Floats:
        return self._cost_of(self.model.curves(self._parameters(points), self.size), points)

    def _update(self, points: Floats) -> tuple[Floats, Floats]:
        curves, following = self.model.update(self._parameters(points), self.fractions)
        _check_shape(self.model, following, (len(points), *self.lower.shape))
        return self._cost_of(curves, points), self._points(following)

    def _cost_of(self, curves: Floats, points: Floats) -> Floats:
        costs = self.objective.cost(self._compared(curves, points), self.target)
        _check_shape(self.objective, costs, (len(points),))
        return costs

    def _compared(self, curves: Floats, points: Floats) -> Floats:
        """Return what the objective sees of the model's curves."""
        _check_shape(self.model, curves, (len(points), self.size))
        if not self.counts_beyond:
            return curves
        return np.concatenate([curves, np.maximum(1 - curves.sum(axis=1), 0)[:, None]], axis=1)

    def _least_squares(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        assert isinstance(self.objective, LeastSquaresObjective)
        curves, jacobians = self.model.derivatives(self._parameters(points), self.size)
        curves = self._compared(curves, points)
        _check_shape(self.model, jacobians, (len(points), self.lower.size, self.size))
        jacobians = np.ascontiguousarray(jacobians[:, self.used])
        if self.counts_beyond:
            beyond = -jacobians.sum(axis=2) * (curves[:, -1:] > 0)
            jacobians = np.concatenate([jacobians, beyond[..., None]], axis=2)
        residuals = self.objective.residuals(curves, self.target)
        _check_shape(self.objective, residuals, curves.shape)
        if (slopes := self.objective.slopes(curves, self.target)) is not None:
            jacobians *= slopes[:, None]
        costs = self.objective.cost_of(residuals, self.target)
        _check_shape(self.objective, costs, (len(points),))
        return costs, residuals, jacobians


def _check_shape(component: Component, array: Floats, shape: tuple[int, ...]) -> None:
    if getattr(array, "shape", None) != shape:
        raise PluginError(
            f"{component.title} returned shape {np.shape(array)}, not an array {shape}"
        )
