"""Generalized Gaussians, compiled.

Numba calls the C library for `exp` and `log` one number at a time. These polynomials inline, so the
loops over bins vectorise. The curves stay within 1e-8 of a component's height of the true ones.
They live in this file because Numba's cache does not notice changes in another.
"""

import math
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.polynomial import Chebyshev, Polynomial

from thframe.core.arrays import Floats
from thframe.core.jit import REORDER, kernel

LN2 = math.log(2)
LOG2E = 1 / LN2
MANTISSA = 52
ROUNDER = 1.5 * 2.0**MANTISSA  # adding it leaves the nearest integer in the low bits
ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
NEAREST = 1e-100  # keeps the logarithm finite at the mean
LOWEST_POWER = -300.0  # keeps products of two values from turning denormal, which is slow


def _polynomial(function: Any, degree: int, low: float, high: float) -> tuple[float, ...]:
    """Return a near-minimax polynomial's coefficients, the highest power first."""
    fitted = Chebyshev.interpolate(function, degree, [low, high]).convert(kind=Polynomial)
    return tuple(fitted.coef[::-1].tolist())


EXP_SERIES = _polynomial(np.exp2, 6, -0.5, 0.5)
# log2(m) / s as a function of s², where s = (m - 1) / (m + 1) and m lies between √½ and √2.
LOG_SERIES = _polynomial(lambda q: 2 * LOG2E * np.arctanh(q**0.5) / q**0.5, 3, 0, 0.0295)

_inline = numba.njit(inline="always", error_model="numpy", fastmath={"contract"})


def _reinterpret(source: Any, target: Any) -> Any:
    def declare(context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.bitcast(arguments[0], context.get_value_type(target))

        return target(source), generate

    return intrinsic(declare)


_bits = _reinterpret(numba.float64, numba.int64)
_float = _reinterpret(numba.int64, numba.float64)


@_inline  # type: ignore[untyped-decorator]
def _exp2(x: float) -> float:
    x = x if x > LOWEST_POWER else LOWEST_POWER
    shifted = x + ROUNDER
    r = x - (shifted - ROUNDER)
    c = EXP_SERIES
    series = (((((c[0] * r + c[1]) * r + c[2]) * r + c[3]) * r + c[4]) * r + c[5]) * r + c[6]
    return _float(_bits(series) + (_bits(shifted) << MANTISSA))


@_inline  # type: ignore[untyped-decorator]
def _log2(x: float) -> float:
    exponent = (_bits(x) - ROOT_HALF_BITS) >> MANTISSA
    mantissa = _float(_bits(x) - (exponent << MANTISSA))
    s = (mantissa - 1) / (mantissa + 1)
    q, c = s * s, LOG_SERIES
    return exponent + s * (((c[0] * q + c[1]) * q + c[2]) * q + c[3])


@kernel(fastmath={"contract"})
def _component(parameters: Floats, log_z: Floats, power: Floats, curve: Floats) -> None:
    """Fill in log2|z|, |z|^α and exp(−|z|^α). Three short loops pipeline better than one."""
    mean, precision, shape = parameters[1], 1 / parameters[2], parameters[3]
    for g in range(len(curve)):
        log_z[g] = _log2(abs(g - mean) * precision + NEAREST)
    for g in range(len(curve)):
        power[g] = _exp2(shape * log_z[g])
    for g in range(len(curve)):
        curve[g] = _exp2(-LOG2E * power[g])


@kernel(fastmath=REORDER)
def curves(parameters: Floats, bins: int) -> Floats:
    mixtures = np.zeros((len(parameters), bins))
    log_z, power, curve = np.empty(bins), np.empty(bins), np.empty(bins)
    for n in range(len(parameters)):
        for k in range(parameters.shape[1]):
            _component(parameters[n, k], log_z, power, curve)
            height = parameters[n, k, 0]
            for g in range(bins):
                mixtures[n, g] += height * curve[g]
    return mixtures


@kernel(fastmath=REORDER)
def derivatives(parameters: Floats, bins: int) -> tuple[Floats, Floats]:
    mixtures = np.zeros((len(parameters), bins))
    jacobians = np.empty((len(parameters), 4 * parameters.shape[1], bins))
    log_z, power = np.empty(bins), np.empty(bins)
    for n in range(len(parameters)):
        for k in range(parameters.shape[1]):
            height, mean, scale, shape = parameters[n, k]
            curve, by_mean = jacobians[n, 4 * k], jacobians[n, 4 * k + 1]
            by_scale, by_shape = jacobians[n, 4 * k + 2], jacobians[n, 4 * k + 3]
            _component(parameters[n, k], log_z, power, curve)
            steepness = shape / scale
            for g in range(bins):
                mixtures[n, g] += height * curve[g]
                power[g] *= height * curve[g]
            for g in range(bins):
                by_mean[g] = shape * power[g] / (g - mean) if g != mean else 0.0
            for g in range(bins):
                by_scale[g] = steepness * power[g]
                by_shape[g] = -LN2 * log_z[g] * power[g]
    return mixtures, jacobians
