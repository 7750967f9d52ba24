"""Each recipe's worst images, drawn again from the thresholds that were stored."""

import itertools
import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from thframe.core.histogram import Histogram
from thframe.experiment.charts import silhouette
from thframe.experiment.comparison import Comparison, losses
from thframe.experiment.record import Record
from thframe.experiment.trial import Subject, Trial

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
    each = min(max(most // len(variants), 1), MOST_EACH)
    by_image = losses(lead.metric, lead.by_image)
    by_seed = losses(lead.metric, comparison.scores(lead.metric))
    worst = {
        v: [
            i for i in np.argsort(-by_image[:, v])[:each].tolist() if not math.isnan(by_image[i, v])
        ]
        for v in variants
    }
    pictures = {}
    for image in set(itertools.chain(*worst.values())):
        subject = None
        with suppress(Exception):  # the tables stand even if a file has gone since
            subject = Subject(comparison.items[image])
        for variant in (variant for variant in variants if image in worst[variant]):
            record = comparison.records[image, variant, np.nanargmax(by_seed[image, variant])]
            drawing = b"", ""
            with suppress(Exception):
                if subject:
                    drawing = _draw(Trial(subject, comparison.variants[variant].recipe), record)
            name, score = comparison.items[image].name, record.scores[lead.metric.name]
            pictures[image, variant] = Picture(name, score, record, *drawing)
    return {v: [pictures[image, v] for image in images] for v, images in worst.items() if images}


def _draw(trial: Trial, record: Record) -> tuple[bytes, str]:
    from thframe.plot import thumbnail

    if isinstance(data := trial.subject.data, Histogram):
        return silhouette(data, list(record.thresholds)), "image/svg+xml"
    return thumbnail(trial.replay(record), trial.subject.truth), "image/jpeg"
