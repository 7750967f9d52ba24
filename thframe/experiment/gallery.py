"""Each recipe's worst images, drawn again from the thresholds that were stored."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.histogram import Histogram
from thframe.experiment.charts import silhouette
from thframe.experiment.comparison import Comparison, losses
from thframe.experiment.record import Record
from thframe.experiment.trial import Subject, Trial
from thframe.plot import thumbnail

MOST_EACH = 4


class Picture(NamedTuple):
    """The worst seed of one image. `data` is empty if the image could not be drawn."""

    image: str
    score: float
    record: Record
    data: bytes
    media_type: str


def worst_pictures(
    comparison: Comparison, variants: list[int], most: int
) -> dict[int, list[Picture]]:
    """Return about `most` pictures in all, by variant, the worst first."""
    if (lead := comparison.lead) is None:
        return {}
    metric, each = lead.metric, min(max(most // len(variants), 1), MOST_EACH)
    by_image, by_seed = losses(metric, lead.by_image), losses(metric, comparison.scores(metric))
    worst = {variant: _highest(by_image[:, variant], each) for variant in variants}
    open_subject = lru_cache(maxsize=1)(Subject)
    pictures = {}
    for image, variant in sorted((image, v) for v in variants for image in worst[v]):
        item = comparison.items[image]
        record = comparison.records[image, variant, np.nanargmax(by_seed[image, variant])]
        drawing = b"", ""
        with suppress(Exception):  # the tables stand even if a file has gone since
            trial = Trial(open_subject(item), comparison.variants[variant].recipe)
            drawing = _draw(trial, record, with_truth=metric.needs == "truth")
        pictures[image, variant] = Picture(item.name, record.scores[metric.name], record, *drawing)
    return {v: [pictures[image, v] for image in images] for v, images in worst.items() if images}


def _highest(values: Floats, count: int) -> list[int]:
    order = np.argsort(-values, kind="stable")[:count]
    return order[~np.isnan(values[order])].tolist()


def _draw(trial: Trial, record: Record, with_truth: bool) -> tuple[bytes, str]:
    if isinstance(data := trial.subject.data, Histogram):
        drawing = silhouette(data, list(record.thresholds)) if record.thresholds else b""
        return drawing, "image/svg+xml"
    truth = trial.subject.truth if with_truth else None
    return thumbnail(trial.replay(record), truth), "image/jpeg"
