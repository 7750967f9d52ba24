"""How much thresholds owe to chance, by resampling the histogram."""

from numbers import Real

import attrs
import numpy as np

from thframe.core.errors import InputError, RecipeError
from thframe.core.histogram import Histogram
from thframe.pipeline.result import Interval, Result
from thframe.pipeline.select import Counted, select

RESAMPLES = 200
FEWEST_PIXELS = 2


def with_interval(result: Result, level: float, resamples: int = RESAMPLES) -> Result:
    """Return the result with a bootstrap percentile interval around each threshold."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise RecipeError(
            f"the interval must be a fraction between 0 and 1, such as 0.95, not {level!r}"
        )
    if not result.thresholds:
        return attrs.evolve(result, interval=Interval(level, (), 0.0))
    if result.local and result.recipe.selector.given_thresholds():
        return attrs.evolve(result, interval=Interval(level, (2 * result.thresholds,), 0.0))
    if result.local:
        raise RecipeError("an interval resamples the histogram, so a local method has none")
    histogram = result.histogram.occupied()
    if not FEWEST_PIXELS <= histogram.total < 2**63 or (histogram.counts % 1).any():
        raise InputError(
            "an interval needs whole counts of pixels, not fractions or densities; "
            f"these sum to {histogram.total:g}"
        )
    pixels = round(histogram.total)
    recipe = (
        attrs.evolve(result.recipe, classes=len(result.thresholds) + 1)
        if result.recipe.classes == "auto"
        else result.recipe
    )
    rng = np.random.default_rng(result.seed)
    fractions = histogram.counts / histogram.total
    found = [result.thresholds]
    for seed in range(result.seed + 1, result.seed + resamples):
        counts = rng.multinomial(pixels, fractions)
        resampled = Histogram.from_levels(histogram.values, counts, histogram.width)
        counted = Counted(resampled, result.foreground, result.patches.copy, "", result.inverted)
        found.append(select(counted, recipe, seed)[0].thresholds)

    # A resample that gives other classes says nothing of where these lie, so it widens both ends.
    alike = np.array([thresholds for thresholds in found if len(thresholds) == len(found[0])])
    ranked = np.sort(alike, axis=0)
    outside = int((1 - level) / 2 * resamples) - (resamples - len(alike) + 1) // 2
    if outside >= 0:
        lows, highs = ranked[outside], ranked[-1 - outside]
    else:
        lows, highs = (np.full(len(found[0]), end) for end in histogram.values[[0, -1]])
    bounds = tuple(
        (min(low, threshold), max(high, threshold))
        for low, threshold, high in zip(
            lows.tolist(), result.thresholds, highs.tolist(), strict=True
        )
    )
    changes = np.zeros(len(fractions), bool)
    for low, high in bounds:
        changes[histogram.levels_under(low) : histogram.levels_under(high)] = True
    return attrs.evolve(result, interval=Interval(level, bounds, float(fractions[changes].sum())))
