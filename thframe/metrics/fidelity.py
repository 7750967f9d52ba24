"""How close the image stays to the original once each class is painted with its mean."""

import itertools
import math

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.compiling import kernels
from thframe.core.component import option
from thframe.core.histogram import Histogram
from thframe.core.metric import Metric, Run
from thframe.metrics import features

SSIM_WINDOW = 7


@attrs.frozen(kw_only=True)
class Fidelity(Metric):
    follows_thresholds = True

    data_range: float | None = option(
        None, "By default 255 for whole values from 0 to 255, else the image's own span.", above=0
    )

    def span(self, run: Run) -> float:
        if "span" not in run.cache:
            histogram = run.histogram if run.gray is None else run.gray.histogram()
            values = histogram.occupied().values.astype(np.float64)
            is_bytes = ((values >= 0) & (values <= 255) & (values % 1 == 0)).all()
            run.cache["span"] = 255.0 if is_bytes else float(np.ptp(values)) or 1.0
        return self.data_range or run.cache["span"]


@attrs.frozen(kw_only=True)
class Psnr(Fidelity):
    """Peak signal-to-noise ratio of the quantised image, in decibels. A histogram is enough."""

    name = "psnr"

    def score(self, run: Run) -> float | None:
        if np.count_nonzero(run.histogram.counts) < 2:  # a flat image has no signal
            return None
        if run.gray is None or not (run.has_steps or run.histogram.width):
            error = _variance_within_classes(run.histogram.occupied(), run.thresholds)
        else:
            valid = run.gray.valid
            squares = np.square(run.original - run.quantised)
            error = float(squares.mean(where=True if valid is None else valid))
        return 20 * math.log10(self.span(run) / math.sqrt(error)) if error else math.inf


@attrs.frozen(kw_only=True)
class Ssim(Fidelity):
    """Structural similarity of the quantised image, in 7×7 windows (Wang et al. 2004)."""

    name = "ssim"
    needs = "pixels"

    def score(self, run: Run) -> float | None:
        if not (planes := _planes(run)):
            return None
        span = self.span(run)
        return float(
            np.mean(
                [
                    kernels("metrics.fidelity").mean_similarity(*pair, span, SSIM_WINDOW)
                    for pair in planes
                ]
            )
        )


@attrs.frozen(kw_only=True)
class Fsim(Fidelity):
    """Feature similarity of the quantised image (Zhang et al. 2011). Undefined for a flat image."""

    name = "fsim"
    needs = "pixels"

    def score(self, run: Run) -> float | None:
        scale, scores = 255 / self.span(run), []
        for index, (original, quantised) in enumerate(_planes(run)):
            if (key := (self, index)) not in run.cache:
                run.cache[key] = features.extract(original, scale)
            scores.append(features.similarity(run.cache[key], features.extract(quantised, scale)))
        defined = [score for score in scores if score is not None]
        return float(np.mean(defined)) if defined else None


def _planes(run: Run) -> list[tuple[Floats, Floats]]:
    """Return each plane of the original and the quantised image, if a window fits in it."""
    assert run.gray is not None
    pairs = [(run.original[plane], run.quantised[plane]) for plane in run.gray.planes()]
    return [
        (np.ascontiguousarray(original), np.ascontiguousarray(quantised))
        for original, quantised in pairs
        if original.ndim == 2 and min(original.shape) >= SSIM_WINDOW
    ]


def _variance_within_classes(histogram: Histogram, thresholds: tuple[float, ...]) -> float:
    # No dot products: their rounding depends on the number of threads, and so on the workers.
    cuts = [0, *map(histogram.levels_under, thresholds), len(histogram.values)]
    squares = 0.0
    for start, stop in itertools.pairwise(cuts):
        if stop - start > 1:
            values, counts = histogram.values[start:stop], histogram.counts[start:stop] * 1.0
            deviations = values - (values * counts).sum() / counts.sum()
            squares += (deviations**2 * counts).sum()
    return squares / histogram.total
