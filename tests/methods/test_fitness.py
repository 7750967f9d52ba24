"""Costs in the units of the papers, and budgets that are spent."""

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from methods import formulas
from skimage.data import camera

import thframe
from thframe import Histogram
from thframe.core.criterion import ClassCosts
from thframe.criteria import Kapur
from thframe.optimizers.full_budget import FullBudget

MINIMISED = ("li", "kittler")


def fitness(name, values, counts, thresholds):
    cost = formulas.cost(name, values, counts, thresholds)
    if name == "otsu":  # the variance between classes is the whole one less that within them
        return np.cov(values, aweights=counts, ddof=0) - cost
    return {"li": cost, "kittler": 1 + 2 * cost}.get(name, -cost)


def test_otsus_fitness_is_the_variance_between_classes():
    details = thframe.threshold(camera(), "otsu", classes=3).details
    assert details == pytest.approx({"fitness": 5187.8, "cost": -5187.8}, abs=0.05)


@pytest.mark.parametrize("name", ["otsu", "kapur", "masi", "renyi", "tsallis", "yen", *MINIMISED])
@given(st.integers(0, 999), st.integers(2, 5), st.sampled_from(["exact", "search"]))
def test_the_fitness_is_the_papers_formula(name, seed, classes, selector):
    rng = np.random.default_rng(seed)
    values, counts = rng.integers(-99, 99) + np.arange(30) * 3, rng.integers(1, 900, 30)
    recipe = {"selector": {"use": selector, "criterion": name}, "classes": classes}
    recipe["optimizer"] = {"use": "pso", "population": 3, "budget": 12}
    found = thframe.threshold(Histogram(counts, values), recipe, seed=seed)
    expected = fitness(name, values, counts, found.thresholds)
    assert found.details["fitness"] == pytest.approx(expected, rel=1e-9)
    assert found.details["cost"] == pytest.approx(expected if name in MINIMISED else -expected)
    for solution in found.solutions:
        costs = [cost for _, cost in solution.history]
        assert costs == sorted(costs, reverse=True)
        assert costs[-1] == solution.cost == found.details["cost"]


def test_a_forbidden_point_stays_forbidden_in_any_units():
    problem = thframe.Problem([0], [1], lambda x: np.full(len(x), np.inf), report=np.tanh)
    assert problem.solve(FullBudget(budget=3), np.random.default_rng(0)).cost == np.inf


@pytest.mark.parametrize(("levels", "is_tabulated"), [(256, True), (257, False)])
def test_a_long_search_of_few_levels_looks_up_the_same_costs(levels, is_tabulated):
    counts = np.random.default_rng(0).integers(1, 99, levels)
    costs = ClassCosts(Kapur(), Histogram(counts, np.arange(levels, dtype=float)))
    for cut in range(1, 120):
        expected = formulas.cost("kapur", np.arange(levels), counts, [cut - 1, 199])
        assert costs.of_partitions(np.array([[cut, 200]]))[0] == pytest.approx(expected)
        assert ("_table" in vars(costs)) == (is_tabulated and cut > 100)


@pytest.mark.parametrize(
    "inner",
    ["csa", "dcf", "multistart", {"use": "pso", "iterations": 2}, {"use": "pso", "budget": 7}],
)
def test_every_optimizer_can_spend_its_whole_budget(inner):
    optimizer = {"use": "full-budget", "optimizer": inner, "budget": 1234}
    result = thframe.threshold(camera(), {"extends": "thcsa", "optimizer": optimizer})
    assert (result.evaluations, result.solutions[0].stopped) == (1234, "budget")


def test_a_full_budget_ignores_patience_and_starts_again_elsewhere():
    seen = []

    @attrs.frozen(kw_only=True)
    class Idle(thframe.Optimizer):
        def minimize(self, problem, rng):
            seen.append(len(problem.starts))
            for _ in problem.iterations(limit=10, patience=2):
                problem.cost(np.zeros((1, 1)))

    problem = thframe.Problem([0], [1], lambda x: x[:, 0], starts=np.zeros((1, 1)))
    problem.solve(FullBudget(optimizer=Idle(), budget=25), np.random.default_rng(0))
    assert seen == [1, 0, 0]


def test_a_full_budget_gives_up_on_an_optimizer_that_evaluates_nothing():
    @attrs.frozen(kw_only=True)
    class Lazy(thframe.Optimizer):
        def minimize(self, problem, rng):
            pass

    with pytest.raises(thframe.PluginError, match="without calling"):
        thframe.Problem([0], [1], np.ravel).solve(FullBudget(optimizer=Lazy()), None)
