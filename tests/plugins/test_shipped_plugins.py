"""The two packages under plugins/."""

import ast
import pickle
import typing
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from skimage.filters import threshold_multiotsu

import thframe
import thframe.testing
from thframe.experiment import load_experiment, run_experiment
from thframe.registry import registry
from thframe.registry.lookup import Registration
from thframe.testing.expectations import sample_images

PLUGINS = Path(__file__).parents[2] / "plugins"


@pytest.fixture
def de(monkeypatch):
    monkeypatch.syspath_prepend(PLUGINS / "thframe-de")
    return import_module("thframe_de").DifferentialEvolution


@pytest.fixture
def niapy(monkeypatch):
    monkeypatch.syspath_prepend(PLUGINS / "thframe-niapy")
    return import_module("thframe_niapy").NiaPy


@pytest.mark.parametrize("path", sorted(PLUGINS.glob("*/**/*.py")), ids=lambda path: path.name)
def test_they_use_only_the_public_interface(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "thframe":
            assert node.attr in thframe.__all__
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("thframe.") for alias in node.names)
        if isinstance(node, ast.ImportFrom):
            assert not node.module.startswith("thframe.")
            assert node.module != "thframe" or {a.name for a in node.names} <= set(thframe.__all__)


def test_both_keep_the_contract_and_pickle(de, niapy):
    for optimizer in (de(), niapy(algorithm="CuckooSearch", parameters={"population_size": 9})):
        thframe.testing.check(optimizer)
        assert {pickle.loads(pickle.dumps(optimizer))} == {optimizer}


def test_both_find_the_classes_that_scikit_image_finds(de, niapy):
    image = sample_images()[0].pixels
    expected = np.digitize(image, threshold_multiotsu(image, 3), right=True)
    for optimizer in (de(), niapy(budget=2000)):
        recipe = {"selector": {"use": "search", "criterion": "otsu"}, "optimizer": optimizer}
        assert np.array_equal(thframe.segment(image, recipe, classes=3).labels, expected)


def solve(optimizer, seed=0):
    problem = thframe.Problem(-np.ones(4), np.full(4, 300), lambda x: np.abs(x - 9).sum(axis=1))
    solution = problem.solve(optimizer, np.random.default_rng(seed))
    return solution.evaluations, solution.stopped, solution.history


def test_every_algorithm_is_seeded_and_spends_exactly_its_budget(niapy):
    from niapy.util.factory import _algorithm_options

    names = typing.get_args(import_module("thframe_niapy.names").Algorithm)
    assert set(names) <= set(_algorithm_options())
    for name in names:
        optimizer = niapy(algorithm=name, budget=333)
        first = solve(optimizer)
        assert first[:2] == (333, "budget"), name
        assert solve(optimizer) == first != solve(optimizer, seed=1), name


def test_the_bridge_works_alike_off_the_main_thread(niapy):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(solve, niapy(budget=99)).result() == solve(niapy(budget=99))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "GrayWolfOptimizer"}, "did you mean 'GreyWolfOptimizer'"),
        ({"parameters": {"population": 9}}, "did you mean 'population_size'"),
        ({"parameters": {"seed": 9}}, "has no parameter 'seed'"),
    ],
)
def test_a_misspelling_is_refused_when_the_recipe_loads(niapy, options, message):
    with pytest.raises(thframe.RecipeError, match=message):
        thframe.load_recipe({"extends": "thcsa", "optimizer": {"use": niapy, **options}})


def test_a_failure_inside_niapy_names_the_algorithm(niapy):
    with pytest.raises(thframe.PluginError, match="NiaPy's DifferentialEvolution failed"):
        solve(niapy(parameters={"population_size": 0}))


def test_the_installed_bridge_is_listed_and_checked_without_importing_niapy(
    install, python, tmp_path
):
    install(PLUGINS / "thframe-niapy")
    recipe = "extends: thcsa\noptimizer: {use: niapy, algorithm: BatAlgorithm}\n"
    (tmp_path / "bat.yaml").write_text(recipe)
    for arguments, expected in [("list", "thframe-niapy"), ("check bat.yaml", "valid")]:
        outcome = python("-X", "importtime", "-m", "thframe", *arguments.split())
        assert expected in outcome.stdout
        assert "niapy" not in {line.split()[-1] for line in outcome.stderr.splitlines()}


@pytest.fixture
def by_name(niapy, monkeypatch):
    monkeypatch.setitem(registry.entries("optimizer"), "niapy", Registration(niapy, "a test"))


def test_the_plugins_paper_runs_fourteen_optimizers_at_one_budget(by_name):
    changes = {"seeds": 1, "budget": 70, "data.0.samples": 1, "metrics": ["evaluations"]}
    changes |= {"vary": {"classes": [3], "selector.criterion": ["kapur"]}}
    results = run_experiment(PLUGINS / "thframe-niapy" / "paper.yaml", changes=changes, workers=1)
    assert [row["evaluations"] for row in results.runs] == [70] * 14


@pytest.mark.parametrize(
    ("second", "labels"),
    [
        ("KrillHerd", ["exact", "pso", "BatAlgorithm", "KrillHerd"]),
        ("BatAlgorithm", ["exact", "pso", "niapy(algorithm=BatAlgorithm, budget=5)"]),
    ],
)
def test_an_algorithm_goes_by_its_own_name_if_that_tells_it_apart(by_name, second, labels):
    borrowed = [
        {"use": "niapy", "algorithm": name, "budget": budget}
        for name, budget in (("BatAlgorithm", 5), (second, 6))
    ]
    recipes = [{"selector": "exact"}, {"selector": "search", "optimizer": "pso"}]
    spec = {"data": {"samples": 1}, "recipes": recipes, "vary": {"optimizer": ["pso", *borrowed]}}
    assert load_experiment(spec).groups[0].labels[: len(labels)] == labels
