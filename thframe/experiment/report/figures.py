"""Numbers as the tables print them."""

import math

import numpy as np

from thframe.core.arrays import Floats
from thframe.experiment.ranking import Standing, losses

MISSING = "–"


def figure(value: float, digits: int = 4) -> str:
    """Return a number to a few significant digits, but with all of those before the point."""
    if math.isnan(value):
        return MISSING
    if 10 ** (digits - 1) <= abs(value) < 1e9 or not value:
        return f"{value:.0f}"
    return f"{value:.{digits - 1}e}" if abs(value) < 1e-3 else f"{value:#.{digits}g}"


def is_best(standing: Standing, scores: Floats) -> list[bool]:
    """Say which of the recipes' scores are the best."""
    turned = losses(standing.metric, scores)
    return ((turned == np.fmin.reduce(turned)) & standing.is_comparable).tolist()


def heading(standing: Standing, up: str = "↑", down: str = "↓") -> str:
    return f"{standing.metric.name} {up if standing.metric.higher_is_better else down}"
