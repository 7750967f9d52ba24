"""Synthetic histograms: sums of generalized Gaussian densities (Munoz-Minjares et al., eq. 20)."""

import itertools
import math

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.errors import RecipeError
from thframe.core.histogram import Histogram
from thframe.experiment.plan.spec import Mixture, Peak

NOMINAL_PIXELS = 1e6


def mixture_histogram(mixture: Mixture) -> Histogram:
    levels = np.arange(mixture.levels, dtype=float)
    logs = np.array([_log_density(peak, levels) for peak in mixture.components])
    fractions = np.exp(logs - logs.max()).sum(axis=0)
    fractions /= fractions.sum()
    if mixture.pixels is None:
        return Histogram(fractions * NOMINAL_PIXELS)
    return Histogram(np.random.default_rng(mixture.seed).multinomial(mixture.pixels, fractions))


def crossings(mixture: Mixture) -> tuple[float, ...]:
    """Return the level nearest to where each component crosses the next."""
    found = []
    for low, high in itertools.pairwise(sorted(mixture.components, key=lambda peak: peak.mean)):
        points = np.linspace(low.mean, high.mean, 16 * mixture.levels)
        lead = _log_density(low, points) - _log_density(high, points)  # falls all the way
        if not lead[0] > 0 > lead[-1]:
            raise RecipeError(
                f"the components at {low.mean:g} and {high.mean:g} do not cross between their "
                "means; move them apart, or make their heights more alike"
            )
        found.append(round(float(np.interp(0, -lead, points))))
    return tuple(found)


def _log_density(peak: Peak, values: Floats) -> Floats:
    height = math.log(peak.weight * peak.shape / (2 * peak.scale)) - math.lgamma(1 / peak.shape)
    return height - np.abs((values - peak.mean) / peak.scale) ** peak.shape
