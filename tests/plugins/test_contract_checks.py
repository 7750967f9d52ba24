"""The contract checks catch broken components, and a run names the one that broke."""

import contextlib

import numpy as np
import pytest

import thframe
import thframe.testing
from thframe.criteria.clustering import Otsu
from thframe.models.gaussian import Gaussian
from thframe.objectives.distances import Hellinger
from thframe.testing.expectations import sample_images

UNSEEDED = np.random.default_rng(0)


def broken(base, **members):
    return type("Broken", (base,), {"name": "broken", **members})


def optimizer(points):
    def minimize(self, problem, rng):
        problem.cost(points(problem, rng))

    return broken(thframe.Optimizer, minimize=minimize)


def endless(self, problem, rng):
    while True:
        problem.cost(problem.random(10_000, rng))


def deaf(self, problem, rng):
    for _ in range(3):
        with contextlib.suppress(BaseException):
            problem.cost(problem.random(5, rng))


def model(curves):
    return broken(Gaussian, curves=lambda self, *given: curves(Gaussian.curves(self, *given)))


def steep(self, parameters, bins):
    curves, jacobians = Gaussian.derivatives(self, parameters, bins)
    jacobians[:, 2] *= 1.01
    return curves, jacobians


def objective(cost):
    return broken(thframe.Objective, cost=lambda self, curves, target: cost(curves - target))


def criterion(cost, **members):
    return broken(Otsu, **{"cost": staticmethod(cost), "monge_cost": None, **members})


def wavy(weight, moment):
    return np.sin(weight)


def selector(select):
    return broken(thframe.Selector, select=lambda self, task: select(task.histogram))


def prepare(apply, **members):
    return broken(thframe.PrepareStep, apply=lambda self, image: apply(image), **members)


def in_place(image):
    image.pixels[0] = 0
    return image


def refine(apply):
    return broken(thframe.RefineStep, apply=lambda self, mask, image: apply(mask))


def metric(score):
    return broken(thframe.Metric, score=lambda self, run: score(run))


CAUGHT_IN_A_RUN = [
    (optimizer(lambda p, rng: p.random(5, rng) + 1e6), "out of bounds"),
    (optimizer(lambda p, rng: p.random(5, rng) * np.nan), "NaN"),
    (optimizer(lambda p, rng: p.lower), "shape"),
    (broken(thframe.Optimizer, minimize=lambda *_: None), "without calling problem.cost"),
    (model(lambda curves: curves * np.nan), "NaN"),
    (model(lambda curves: curves[:, 1:]), "shape"),
    (objective(lambda error: error.sum(axis=1) * np.nan), "NaN"),
    (objective(lambda error: np.abs(error).sum()), "shape"),
    (criterion(lambda weight, moment: weight * np.nan), "NaN"),
    (criterion(lambda weight, moment: weight.sum()), "shape"),
    (selector(lambda histogram: [np.nan]), "NaN"),
    (selector(lambda histogram: 100.0), "flat list"),
    (selector(lambda histogram: histogram.values[:2]), "2 thresholds for 2 classes"),
    (prepare(lambda image: image.pixels), "must return an Image"),
    (refine(lambda mask: mask.astype(int)), "boolean array"),
    (refine(lambda mask: mask[1:]), "shape"),
]
CAUGHT_BY_THE_CHECKS = [
    (optimizer(lambda p, rng: p.random(5, UNSEEDED)), "another result for the same input and seed"),
    (broken(thframe.Optimizer, minimize=endless), "never stops"),
    (broken(thframe.Optimizer, minimize=deaf), "past its budget"),
    (model(lambda curves: -curves), "negative"),
    (model(lambda curves: curves / curves.sum()), "depend on the others"),
    (broken(Gaussian, derivatives=steep), "unlike finite differences, in parameter 2"),
    (objective(lambda error: -np.abs(error).sum(axis=1)), "must cost least"),
    (broken(Hellinger, slopes=lambda *_: None), "slopes unlike finite differences"),
    (criterion(wavy, monge_cost=staticmethod(wavy)), "quadrangle inequality"),
    (criterion(Otsu.cost, monge_cost=staticmethod(wavy)), "differs from its cost"),
    (criterion(wavy, least_cost=lambda _, inner, *rest: wavy(*inner)), "least_cost above"),
    (selector(lambda histogram: [len(histogram.values) // 2]), "not bin indices"),
    (selector(lambda histogram: [UNSEEDED.choice(histogram.values)]), "another result"),
    (prepare(in_place), "changed its input"),
    (prepare(lambda image: thframe.Image(image.pixels, image.axes)), "brought back pixels"),
    (prepare(lambda image: image.replace(pixels=image.pixels * np.nan)), "NaN"),
    (prepare(lambda i: i.replace(pixels=i.pixels / i.pixels.max()), pointwise=True), "pointwise"),
    (metric(lambda run: np.nan), "NaN"),
    (metric(lambda run: run.thresholds), "must return a number"),
]


def label(value):
    return getattr(value, "kind", value)


@pytest.mark.parametrize(("cls", "fault"), CAUGHT_IN_A_RUN + CAUGHT_BY_THE_CHECKS, ids=label)
def test_the_checks_name_the_component_and_its_fault(cls, fault):
    with pytest.raises(thframe.PluginError, match=f"^{cls.kind} 'broken' .*{fault}"):
        thframe.testing.check(cls)


@pytest.mark.parametrize(("cls", "fault"), CAUGHT_IN_A_RUN, ids=label)
def test_a_run_names_the_component_and_its_fault(cls, fault):
    recipe = {"extends": "direct-fit", "optimizer": {"use": "pso", "budget": 200}}
    recipe |= {"selector": {"use": "exact", "criterion": cls}} if cls.kind == "criterion" else {}
    recipe |= {} if cls.kind == "criterion" else {cls.kind: cls}
    with pytest.raises(thframe.PluginError, match=f"{cls.kind} 'broken' .*{fault}"):
        thframe.segment(sample_images()[0].pixels, recipe)
