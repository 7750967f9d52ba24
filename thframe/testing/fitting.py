"""Models and objectives give finite arrays of the right shape, and true derivatives."""

import itertools

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.grid import BINS
from thframe.core.mixture import LeastSquaresObjective, Model, Objective
from thframe.testing.expectations import call_twice, close, expect, expect_finite

CANDIDATES = 5
START_SPANS = (20, 40), (60, 200), (8, 25), (-0.5, 0.5)
NUDGE = 1e-5
SLOPE_TOLERANCE = 1e-3


def check_model(model: Model) -> None:
    lower, upper = map(np.asarray, model.bounds(BINS))
    is_box = lower.ndim in (1, 2) and lower.shape == upper.shape and lower.shape[-1] >= 3
    expect(is_box, model, "must give bounds for an amplitude, a location, a scale and any others")
    is_lacking = np.isnan(lower) & (lower.ndim == 2)
    is_sound = np.isfinite(upper - lower) & (lower < upper)
    expect((is_sound | is_lacking).all(), model, "must give finite bounds, the lower first")
    lower, upper, size = np.nan_to_num(lower), np.nan_to_num(upper), lower.shape[-1]
    is_high = np.array(list(itertools.product([False, True], repeat=size)))
    counts = (2, 3) if lower.ndim == 1 else (len(lower),)
    corners = np.where(is_high[:, None] ^ (np.arange(counts[0])[:, None] % 2 > 0), upper, lower)
    with np.errstate(all="ignore"):  # a formula may be undefined at an edge, which a fit avoids
        is_defined = ~np.isnan(model.curves(corners, BINS)).any(axis=1)
    if is_defined.any():
        _check_curves(model, corners[is_defined])

    rng = np.random.default_rng(0)
    for components in counts:
        shape = CANDIDATES, components
        _check_curves(model, rng.uniform(lower, upper, (*shape, size)))
        area, mean, sigma, tails = (rng.uniform(a, b, shape) for a, b in START_SPANS)
        starts = model.start(area / model.unit(np.ones(100)), mean, sigma, tails)
        if np.shape(starts) == (*shape, size):
            starts = np.where(is_lacking, 0, starts)
        expect_finite(starts, (*shape, size), model, "start")
        margin = (upper - lower) / 100
        starts = starts * rng.uniform(0.8, 1.2, starts.shape)
        _check_jacobian(model, starts.clip(lower + margin, upper - margin))


def _check_curves(model: Model, parameters: Floats) -> None:
    curves = call_twice(model, lambda: model.curves(parameters, BINS), parameters)
    expect_finite(curves, (len(parameters), BINS), model, "curves")
    expect(curves.min() >= 0, model, "returned a negative curve")
    alone = model.curves(parameters[-1:], BINS)
    expect(close(alone, curves[-1:]), model, "lets one candidate's curve depend on the others")
    amplitudes, parts = model.separate(parameters[-1], BINS)
    expect_finite(amplitudes, parameters.shape[1:2], model, "separate")
    expect_finite(parts, (len(amplitudes), BINS), model, "separate")
    adds_up = close(parts.sum(axis=0), curves[-1])
    expect(adds_up, model, "has components that do not add up to its curve; override separate")


def _check_jacobian(model: Model, parameters: Floats) -> None:
    curves, jacobians = model.derivatives(parameters, BINS)
    expect_finite(curves, (len(parameters), BINS), model, "derivatives")
    expect_finite(jacobians, (len(parameters), parameters[0].size, BINS), model, "derivatives")
    agree = close(curves, model.curves(parameters, BINS))
    expect(agree, model, "returns other curves from derivatives than from curves")
    for row, (component, parameter) in enumerate(np.ndindex(parameters.shape[1:])):
        nudge = np.zeros_like(parameters)
        nudge[:, component, parameter] = NUDGE
        rise = model.curves(parameters + nudge, BINS) - model.curves(parameters - nudge, BINS)
        agree = close(jacobians[:, row], rise / (2 * NUDGE), SLOPE_TOLERANCE)
        expect(agree, model, f"has a Jacobian unlike finite differences, in parameter {parameter}")


def check_objective(objective: Objective) -> None:
    rng = np.random.default_rng(0)
    target = rng.uniform(0.1, 1, BINS) * (np.arange(BINS) % 9 > 0)  # with empty bins
    curves = rng.uniform(0.1, 1, (CANDIDATES, BINS))
    curves[0], curves[1, ::7] = target, 0
    costs = call_twice(objective, lambda: objective.cost(curves, target), curves, target)
    expect_finite(costs, (CANDIDATES,), objective, "cost")
    expect(costs[0] < costs[1:].min(), objective, "must cost least for the histogram itself")
    alone = objective.cost(curves[-1:], target)
    expect(close(alone, costs[-1:]), objective, "lets one curve's cost depend on the others")
    if isinstance(objective, LeastSquaresObjective):
        _check_slopes(objective, curves[2:], target)


def _check_slopes(objective: LeastSquaresObjective, curves: Floats, target: Floats) -> None:
    expect_finite(objective.residuals(curves, target), curves.shape, objective, "residuals")
    slopes = objective.slopes(curves, target)
    slopes = np.ones_like(curves) if slopes is None else slopes
    expect_finite(slopes, curves.shape, objective, "slopes")
    rise = objective.residuals(curves + NUDGE, target) - objective.residuals(curves - NUDGE, target)
    agree = close(slopes, rise / (2 * NUDGE), SLOPE_TOLERANCE)
    expect(agree, objective, "has slopes unlike finite differences")
    totals = objective.total(np.arange(1.0, 9.0), target)
    expect((np.diff(totals) > 0).all(), objective, "must have a total that rises with the squares")
