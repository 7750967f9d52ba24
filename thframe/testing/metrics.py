"""A metric gives one number or None, from no more than it says that it needs."""

import math
from numbers import Real

import attrs
import numpy as np

from thframe.core.image import Image
from thframe.core.metric import Metric, Run
from thframe.core.source import Source
from thframe.pipeline.running import Pipeline
from thframe.recipe import load_recipe
from thframe.testing.expectations import call_twice, expect, sample_images


def check_metric(metric: Metric) -> None:
    for image in sample_images():
        run = _run_on(image)
        _check_score(metric, run)
        if metric.needs == "truth":
            _check_score(metric, attrs.evolve(run, truth=np.zeros(image.shape, np.bool_)))
        else:
            _check_score(metric, attrs.evolve(run, truth=None))
        if metric.needs not in ("pixels", "truth"):
            _check_score(metric, attrs.evolve(run, gray=None, segment=None, truth=None))


def _check_score(metric: Metric, run: Run) -> None:
    def score() -> float:
        value = metric.score(attrs.evolve(run, cache={}))
        if value is None:
            return math.nan
        expect(isinstance(value, Real), metric, f"must return a number, not {type(value).__name__}")
        expect(not math.isnan(value), metric, "returned NaN; return None where it is undefined")
        return value

    inputs = [run.histogram.counts, run.truth, run.gray.pixels if run.gray else None]
    call_twice(metric, score, *(array for array in inputs if array is not None))


def _run_on(image: Image) -> Run:
    segmentation = Pipeline(load_recipe("otsu")).segment(Source.of(image))
    mean = float(image.pixels.mean())
    return Run(
        thresholds=segmentation.result.thresholds,
        histogram=segmentation.result.histogram,
        gray=image,
        segment=lambda: (segmentation.mask.copy(), segmentation.labels.copy()),
        truth=image.pixels > mean,
        crossings=(mean,),
    )
