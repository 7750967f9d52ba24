"""The Gaussian mixture."""

import math

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.mixture import Model

LEAST_WEIGHT = 1e-6
FARTHEST = 30  # deviations; any further and the exponential turns denormal, which is slow


@attrs.frozen(kw_only=True)
class Gaussian(Model):
    """Normal densities whose weights sum to 1 (Cai, Liu and Wang, eq. 2).

    A component is a weight, a mean and a standard deviation.
    """

    name = "gaussian"

    def unit(self, counts: Floats) -> float:
        return float(counts.sum())

    def bounds(self, bins: int) -> tuple[Floats, Floats]:
        return np.array([LEAST_WEIGHT, 0, 0.4]), np.array([1, bins - 1, bins])

    def start(self, area: Floats, mean: Floats, deviation: Floats, tails: Floats) -> Floats:
        return np.stack([area / area.sum(axis=-1, keepdims=True), mean, deviation], axis=-1)

    def curves(self, parameters: Floats, bins: int) -> Floats:
        return np.einsum("nk,nkb->nb", _weights(parameters), _densities(parameters, bins)[0])

    def derivatives(self, parameters: Floats, bins: int) -> tuple[Floats, Floats]:
        weights = _weights(parameters)
        densities, z = _densities(parameters, bins)
        curves = np.einsum("nk,nkb->nb", weights, densities)
        jacobians = np.empty((*parameters.shape, bins))
        total = parameters[..., 0].sum(axis=1)
        jacobians[:, :, 0] = (densities - curves[:, None]) / total[:, None, None]
        densities *= (weights / parameters[..., 2])[..., None]
        jacobians[:, :, 1] = densities * z
        jacobians[:, :, 2] = densities * (z * z - 1)
        return curves, jacobians.reshape(len(parameters), -1, bins)

    def separate(self, parameters: Floats, bins: int) -> tuple[Floats, Floats]:
        weights = _weights(parameters)
        return weights, weights[:, None] * _densities(parameters, bins)[0]


def _weights(parameters: Floats) -> Floats:
    return parameters[..., 0] / parameters[..., 0].sum(axis=-1, keepdims=True)


def _densities(parameters: Floats, bins: int) -> tuple[Floats, Floats]:
    """Return each component's density, and each bin's distance from it in deviations."""
    precision = 1 / parameters[..., 2:3]
    z = np.arange(bins) - parameters[..., 1:2]
    z *= precision
    exponent = np.minimum(z * z, FARTHEST**2)
    exponent *= -0.5
    densities = np.exp(exponent, out=exponent)
    densities *= precision / math.sqrt(2 * math.pi)
    return densities, z
