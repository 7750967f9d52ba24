"""A point whose cost is NaN is forbidden, and the fit goes on."""

import attrs
import numpy as np
import pytest
from scipy import stats

import thframe
import thframe.testing
from thframe import Histogram, Problem
from thframe.optimizers.descent import Descent

LEVELS = np.arange(256)
TWINS = Histogram(stats.norm.pdf(LEVELS, 70, 15) + stats.norm.pdf(LEVELS, 171, 15))


@attrs.frozen(kw_only=True)
class Textbook(thframe.Model):
    """Gaussians whose width may be 0, where the formula is 0 / 0."""

    name = "textbook"

    def bounds(self, bins):
        return np.zeros(3), np.array([200, bins - 1, 100])

    def start(self, area, mean, deviation, tails):
        return np.stack([area, mean, deviation], axis=-1)

    def curves(self, parameters, bins):
        area, mean, sigma = np.moveaxis(parameters, -1, 0)[..., None]
        bells = np.exp(-(((np.arange(bins) - mean) / sigma) ** 2) / 2)
        return (area * bells / (sigma * np.sqrt(2 * np.pi))).sum(axis=1)


class BadFirstStart(Textbook):
    def start(self, *moments):
        starts = super().start(*moments)
        starts[0, :, 2] = 0
        return starts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("optimizer", ["csa", "pso", "cmaes", "dcf", "multistart"])
def test_a_model_that_is_undefined_at_an_edge_is_fitted(optimizer):
    recipe = {"extends": "direct-fit", "model": BadFirstStart}
    result = thframe.threshold(TWINS, recipe | {"optimizer": {"use": optimizer, "budget": 8000}})
    assert result.thresholds[0] == pytest.approx(120, abs=1)
    assert result.fit.cost < 0.05


def test_such_a_model_keeps_the_contract():
    thframe.testing.check(Textbook)


@pytest.mark.parametrize("optimizer", ["pso", "cmaes", "dcf", "multistart"])
def test_it_is_an_error_if_every_point_is_undefined(optimizer):
    class Nowhere(Textbook):
        def curves(self, parameters, bins):
            return super().curves(parameters, bins) * np.nan

    recipe = {"extends": "direct-fit", "model": Nowhere, "optimizer": optimizer}
    with pytest.raises(thframe.PluginError, match=r"model 'textbook' returned NaN .* every point"):
        thframe.threshold(TWINS, recipe)


def test_an_optimizer_sees_infinity_in_place_of_nan():
    problem = Problem(np.zeros(1), np.ones(1), lambda x: np.where(x[:, 0] < 0.5, np.nan, x[:, 0]))
    assert problem.cost(np.array([[0.1], [0.9], [0.6]])).tolist() == [np.inf, 0.9, 0.6]
    assert problem.best_cost == 0.6


def test_a_descent_holds_a_parameter_whose_derivative_is_undefined():
    def least_squares(points):
        jacobians = np.tile(np.eye(3), (len(points), 1, 1))
        jacobians[:, 1] = np.nan
        return np.square(points - 0.5).sum(axis=1), points - 0.5, jacobians

    problem = Problem(
        np.zeros(3), np.ones(3), None, starts=np.ones((1, 3)), least_squares=least_squares
    )
    found = problem.solve(Descent(), np.random.default_rng(0)).point
    assert found == pytest.approx([0.5, 1, 0.5], abs=1e-3)
