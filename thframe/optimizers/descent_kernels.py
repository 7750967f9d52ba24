"""The linear algebra of many small Levenberg–Marquardt descents, compiled."""

import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.jit import REORDER, kernel

FIRST_DAMPING = 1e-2
MOST_DAMPING = 1e8
FINALISTS = 3


class Descents:
    """Each descent's best point, with its squared error, normal equations and damping."""

    def __init__(self, starts: Floats, lower: Floats, upper: Floats) -> None:
        count, size = starts.shape
        self.lower, self.upper = lower, upper
        self.running = np.arange(count)
        self.points = starts.copy()
        self.errors = np.full(count, np.inf)
        self.dampings = np.full(count, FIRST_DAMPING)
        # JᵀJ, then a row for Jᵀr and one for the largest diagonal so far.
        self.systems = np.zeros((count, size + 2, size))

    def advance(
        self, trials: Floats, residuals: Floats, jacobians: Floats, tolerance: float, halve: bool
    ) -> Floats:
        """Judge the running descents' trials, and return the next ones of those that go on."""
        state = self.points, self.errors, self.dampings, self.systems
        self.running = _judge(self.running, *state, trials, residuals, jacobians, tolerance)
        if halve and len(self.running) > FINALISTS:
            ranked = self.running[self.errors[self.running].argsort(kind="stable")]
            self.running = ranked[: max(len(ranked) // 2, FINALISTS)]
        return _propose(
            self.running, self.points, self.dampings, self.systems, self.lower, self.upper
        )


@kernel(fastmath=REORDER)
def _judge(
    running: Integers,
    points: Floats,
    errors: Floats,
    dampings: Floats,
    systems: Floats,
    trials: Floats,
    residuals: Floats,
    jacobians: Floats,
    tolerance: float,
) -> Integers:
    """Move each descent to its trial if that is better, and return those not yet converged."""
    size, bins = jacobians.shape[1], jacobians.shape[2]
    going_on = np.empty_like(running)
    count = 0
    for n, descent in enumerate(running):
        error = 0.0
        for b in range(bins):
            error += residuals[n, b] * residuals[n, b]
        converged = abs(errors[descent] - error) <= tolerance * error
        if error < errors[descent]:
            errors[descent] = error
            dampings[descent] = max(dampings[descent] / 5, 1e-12)
            for i in range(size):
                points[descent, i] = trials[n, i]
                for j in range(i + 1):
                    product = 0.0
                    for b in range(bins):
                        product += jacobians[n, i, b] * jacobians[n, j, b]
                    systems[descent, i, j] = product
                product = 0.0
                for b in range(bins):
                    product += jacobians[n, i, b] * residuals[n, b]
                systems[descent, size, i] = product
                systems[descent, size + 1, i] = max(
                    systems[descent, size + 1, i] / 2, systems[descent, i, i]
                )
        else:
            dampings[descent] = max(dampings[descent] * 8, 1e-4)
        if not converged and dampings[descent] < MOST_DAMPING:
            going_on[count] = descent
            count += 1
    return going_on[:count]


@kernel()
def _propose(
    running: Integers,
    points: Floats,
    dampings: Floats,
    systems: Floats,
    lower: Floats,
    upper: Floats,
) -> Floats:
    """Solve each descent's damped normal equations by Cholesky's method, within the bounds."""
    size = points.shape[1]
    trials = np.empty((len(running), size))
    factor, step = np.empty((size, size)), np.empty(size)
    for n, descent in enumerate(running):
        point, system = points[descent], systems[descent]
        for i in range(size):
            gradient = system[size, i]
            held = (point[i] <= lower[i] and gradient > 0) or (
                point[i] >= upper[i] and gradient < 0
            )
            pivot = system[i, i] + dampings[descent] * system[size + 1, i]
            step[i] = -gradient
            for j in range(i):
                entry = system[i, j]
                for k in range(j):
                    entry -= factor[i, k] * factor[j, k]
                factor[i, j] = entry * factor[j, j]
                pivot -= factor[i, j] ** 2
                step[i] -= factor[i, j] * step[j]
            # The diagonal holds reciprocals, so zero takes a parameter out of the system.
            factor[i, i] = 0.0 if held or not pivot > 1e-100 else pivot**-0.5
            step[i] *= factor[i, i]
        for i in range(size - 1, -1, -1):
            for j in range(i + 1, size):
                step[i] -= factor[j, i] * step[j]
            step[i] *= factor[i, i]
            moved = point[i] + step[i] if np.isfinite(step[i]) else point[i]
            trials[n, i] = min(max(moved, lower[i]), upper[i])
    return trials
