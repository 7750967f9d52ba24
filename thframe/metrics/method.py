"""How well a method solved its own problem, and at what price."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from thframe.core.metric import Metric, Run


@attrs.frozen(kw_only=True)
class FitError(Metric):
    """‖h − f‖² / ‖h‖² between the histogram and the fitted curve, whatever the objective was."""

    name = "fit-error"
    higher_is_better = False

    def score(self, run: Run) -> float | None:
        if (fit := run.fit) is None:
            return None
        return float(np.square(fit.counts - fit.curve).sum() / np.square(fit.counts).sum())


@attrs.frozen(kw_only=True)
class TotalVariance(Metric):
    """Cai, Liu and Wang's fit error: the root mean square of √h − √f, where h sums to 1."""

    name = "total-variance"
    higher_is_better = False

    def score(self, run: Run) -> float | None:
        if (fit := run.fit) is None:
            return None
        residuals = np.sqrt(fit.counts) - np.sqrt(fit.curve)
        return math.sqrt(np.square(residuals).mean() / fit.counts.sum())


@attrs.frozen(kw_only=True)
class ThresholdError(Metric):
    """The mean distance of the thresholds from a synthetic mixture's crossings, in levels.

    Undefined unless there are as many thresholds as crossings.
    """

    name = "threshold-error"
    higher_is_better = False
    needs = "crossings"

    def score(self, run: Run) -> float | None:
        if len(run.thresholds) != len(run.crossings):
            return None
        pairs = zip(run.thresholds, run.crossings, strict=True)
        return sum(abs(found - true) for found, true in pairs) / len(run.crossings)


@attrs.frozen(kw_only=True)
class Evaluations(Metric):
    """How often the optimizer evaluated its cost. Undefined if none ran."""

    name = "evaluations"
    higher_is_better = False

    def score(self, run: Run) -> float | None:
        return run.evaluations or None

    def score_channels(self, runs: Sequence[Run]) -> float | None:
        return sum(run.evaluations for run in runs) or None


@attrs.frozen(kw_only=True)
class Time(Metric):
    """Seconds from pixels in memory to thresholds, `prepare` steps included."""

    name = "time"
    higher_is_better = False
    needs = "time"

    def score(self, run: Run) -> float:
        return run.seconds

    def score_channels(self, runs: Sequence[Run]) -> float:
        return sum(run.seconds for run in runs)
