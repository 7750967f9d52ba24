import itertools

import ckwrap
import numpy as np
import pytest
from methods import formulas

import thframe
from thframe import Histogram

CRITERIA = ["otsu", "li", "kapur", "kittler", "yen", "renyi", "tsallis", "masi"]


def brute_force(name, values, counts, classes):
    cuts = itertools.combinations(values[counts > 0][:-1], classes - 1)
    return min(formulas.cost(name, values, counts, thresholds) for thresholds in cuts)


@pytest.mark.parametrize("name", CRITERIA)
@pytest.mark.parametrize("classes", [2, 3, 4, 5])
def test_equals_brute_force(either_engine, name, classes):
    rng = np.random.default_rng(classes)
    for _ in range(4):
        counts = rng.integers(1, 10 ** rng.integers(1, 5, 12)) * (rng.random(12) > 0.2)
        values = np.arange(12) + rng.integers(-20, 20)
        found = thframe.threshold(Histogram(counts, values), name, classes=classes).thresholds
        assert len(found) == classes - 1
        best = brute_force(name, values, counts, classes)
        assert formulas.cost(name, values, counts, found) == pytest.approx(best, abs=1e-10)


@pytest.mark.parametrize("name", CRITERIA)
@pytest.mark.parametrize("classes", [2, 3])
def test_light_levels_count_beside_billions_of_pixels(either_engine, name, classes):
    counts, values = np.array([3, 8e12, 5e11, 7, 1, 2, 9, 1, 4]).astype(int), np.arange(9)
    found = thframe.threshold(Histogram(counts), name, classes=classes).thresholds
    best = brute_force(name, values, counts, classes)
    assert formulas.cost(name, values, counts, found) == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize(("levels", "classes"), [(256, 32), (4096, 5), (65_536, 8), (65_536, 32)])
def test_otsu_reaches_the_optimum_of_ckwrap(levels, classes):
    rng = np.random.default_rng(levels)
    values = np.arange(levels)
    counts = rng.poisson(1 + 60 * np.sin(values / levels * 11) ** 4) + 1
    peer = ckwrap.ckmeans(values.astype(float), classes, weights=counts.astype(float))
    best = formulas.cost("otsu", values, counts, np.flatnonzero(np.diff(peer.labels)))
    found = thframe.threshold(Histogram(counts), "otsu", classes=classes).thresholds
    assert formulas.cost("otsu", values, counts, found) <= best * (1 + 1e-12)


@pytest.mark.parametrize("modes", [2, 3, 5])
@pytest.mark.parametrize("recipe", ["otsu", "kittler", "multi-threshold"])
def test_auto_classes_counts_separate_modes(recipe, modes):
    rng = np.random.default_rng(modes)
    centres = np.linspace(30, 225, modes)
    pixels = rng.normal(centres, 6, (20_000, modes)).round().ravel()
    result = thframe.threshold(pixels, recipe, classes="auto")
    np.testing.assert_allclose(result.counts, [20_000] * modes, rtol=0.01)


@pytest.mark.parametrize("optimizer", ["csa", "pso"])
@pytest.mark.parametrize("name", ["otsu", "kapur"])
def test_search_finds_a_small_optimum_and_never_beats_it(optimizer, name):
    counts = np.random.default_rng(1).integers(1, 500, 24)
    recipe = {"selector": {"use": "search", "criterion": name}, "optimizer": optimizer}
    found = thframe.threshold(Histogram(counts), recipe, classes=3)
    values = np.arange(24)
    best = brute_force(name, values, counts, 3)
    assert formulas.cost(name, values, counts, found.thresholds) == pytest.approx(best)
    exact = thframe.threshold(Histogram(counts), name, classes=3)
    assert found.details["cost"] == pytest.approx(exact.details["cost"])


def test_masi_above_one_rules_out_classes_where_it_is_undefined():
    recipe = {"selector": {"use": "exact", "criterion": {"use": "masi", "order": 2}}}
    result = thframe.threshold(np.arange(200), recipe)
    assert result.status == "no-threshold"
    assert "undefined" in result.reason
