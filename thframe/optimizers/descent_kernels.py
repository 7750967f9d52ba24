"""The linear algebra of many small Levenberg–Marquardt descents, compiled."""

import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.jit import REORDER, kernel

FIRST_DAMPING = 0.1
MOST_DAMPING = 1e8
PACE_MEMORY = 0.5

# The columns of a descent's state.
ERROR, DAMPING, PREDICTED, PACE = range(4)


class Descents:
    """Each descent's best point, with its normal equations and its progress."""

    def __init__(self, starts: Floats, lower: Floats, upper: Floats) -> None:
        count, size = starts.shape
        self.lower, self.upper = lower, upper
        self.running: Integers = np.arange(count)
        self.points = starts.copy()
        self.states = np.tile([np.inf, FIRST_DAMPING, np.inf, 0.0], (count, 1))
        # The lower triangle of JᵀJ, a row for Jᵀr, and one for the damping.
        self.systems = np.zeros((count, size + 2, size))

    def advance(
        self, trials: Floats, residuals: Floats, jacobians: Floats, tolerance: float, race: float
    ) -> Floats:
        """Judge the running descents' trials, and return the next ones of those that go on."""
        own = self.points, self.states, self.systems
        self.running = _judge(self.running, *own, trials, residuals, jacobians, tolerance, race)
        return _propose(self.running, *own, self.lower, self.upper)


@kernel(fastmath=REORDER)
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel(fastmath=REORDER)
def _normal_equations(jacobian: Floats, residuals: Floats, system: Floats) -> None:
    """Fill in JᵀJ and Jᵀr. Four sums at a time share their loads."""
    size, bins = jacobian.shape
    for i in range(0, size, 2):
        next_i = min(i + 1, size - 1)
        for j in range(0, i + 1, 2):
            next_j = min(j + 1, size - 1)
            a = b = c = d = 0.0
            for g in range(bins):
                a += jacobian[i, g] * jacobian[j, g]
                b += jacobian[i, g] * jacobian[next_j, g]
                c += jacobian[next_i, g] * jacobian[j, g]
                d += jacobian[next_i, g] * jacobian[next_j, g]
            system[i, j], system[i, next_j], system[next_i, j], system[next_i, next_j] = a, b, c, d
        a = b = 0.0
        for g in range(bins):
            a += jacobian[i, g] * residuals[g]
            b += jacobian[next_i, g] * residuals[g]
        system[size, i], system[size, next_i] = a, b
    for i in range(size):
        if not np.isfinite(system[i, i]):  # a derivative is undefined here, so its parameter stays
            system[i, :] = 0
            system[: size + 1, i] = 0
        system[size + 1, i] = max(system[size + 1, i] / 2, system[i, i])


@kernel()
def _judge(
    running: Integers,
    points: Floats,
    states: Floats,
    systems: Floats,
    trials: Floats,
    residuals: Floats,
    jacobians: Floats,
    tolerance: float,
    race: float,
) -> Integers:
    """Move each descent to its trial if that is better, and return those that should go on."""
    leader = np.inf
    for descent in range(len(states)):
        leader = min(leader, states[descent, ERROR])
    going_on = np.empty_like(running)
    count = 0
    for n, descent in enumerate(running):
        state = states[descent]
        error = _dot(residuals[n], residuals[n])
        gain = state[ERROR] - error
        if gain > 0:
            for i in range(points.shape[1]):
                points[descent, i] = trials[n, i]
            _normal_equations(jacobians[n], residuals[n], systems[descent])
            state[ERROR] = error
            state[PACE] = PACE_MEMORY * state[PACE] + (1 - PACE_MEMORY) * min(gain, error)
            if gain < np.inf:  # Nielsen's rule: damp less when the model foretold the gain well
                trust = gain / max(state[PREDICTED], 1e-300)
                state[DAMPING] = max(state[DAMPING] * max(0.2, 1 - (2 * trust - 1) ** 3), 1e-12)
        else:
            state[DAMPING] = max(state[DAMPING] * 6, 1e-4)
        converged = abs(gain) <= tolerance * error < np.inf or state[DAMPING] > MOST_DAMPING
        outrun = state[ERROR] - leader > race * state[PACE]
        if state[ERROR] < np.inf and not (converged or outrun):
            going_on[count] = descent
            count += 1
    return going_on[:count]


@kernel(fastmath=REORDER)
def _eliminate(factor: Floats, i: int) -> None:
    """Take the rows above from row i of a Cholesky factor. Four at a time share its loads."""
    row, columns = factor[i], range(np.uint64(i), np.uint64(factor.shape[1]))  # no wraparound
    for k in range(0, i - 3, 4):
        a, b, c, d = factor[k, i], factor[k + 1, i], factor[k + 2, i], factor[k + 3, i]
        for j in columns:
            row[j] -= (
                a * factor[k, j]
                + b * factor[k + 1, j]
                + c * factor[k + 2, j]
                + d * factor[k + 3, j]
            )
    for k in range(i - i % 4, i):
        a = factor[k, i]
        for j in columns:
            row[j] -= a * factor[k, j]


@kernel()
def _propose(
    running: Integers, points: Floats, states: Floats, systems: Floats, lower: Floats, upper: Floats
) -> Floats:
    """Solve each descent's damped normal equations by Cholesky's method, within the bounds."""
    size = points.shape[1]
    trials = np.empty((len(running), size))
    # The upper factor. Its last column carries Jᵀr through the forward substitution.
    factor, step = np.empty((size, size + 1)), np.empty(size)
    for n, descent in enumerate(running):
        point, system, damping = points[descent], systems[descent], states[descent, DAMPING]
        for i in range(size):
            for j in range(i, size + 1):
                factor[i, j] = system[j, i]
            factor[i, i] += damping * system[size + 1, i]
            _eliminate(factor, i)
            slope, pivot = system[size, i], factor[i, i]
            held = (point[i] <= lower[i] and slope > 0) or (point[i] >= upper[i] and slope < 0)
            # The diagonal holds reciprocals, so zero takes a parameter out of the system.
            factor[i, i] = scale = 0.0 if held or not pivot > 1e-100 else 1 / np.sqrt(pivot)
            for j in range(i + 1, size + 1):
                factor[i, j] *= scale
        predicted = 0.0
        for i in range(size - 1, -1, -1):
            step[i] = (
                -(factor[i, size] + _dot(factor[i, i + 1 : size], step[i + 1 :])) * factor[i, i]
            )
            predicted += step[i] * (damping * system[size + 1, i] * step[i] - system[size, i])
            moved = point[i] + step[i] if np.isfinite(step[i]) else point[i]
            trials[n, i] = min(max(moved, lower[i]), upper[i])
        states[descent, PREDICTED] = predicted
    return trials
