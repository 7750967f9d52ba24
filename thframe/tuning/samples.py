"""The pixels that stand for a case while a step is learned."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thframe.core.arrays import Floats, Integers, Mask
from thframe.core.tiled import Tiled
from thframe.steps.filters import dilation
from thframe.tuning.cases import Case

SAMPLES, FEWEST_SAMPLES = 20_000, 600  # in all, and from each case
RIM = 4  # pixels; the background this near an object is sampled more densely


class Sample(NamedTuple):
    """Some pixels of a case, by flat index in order, and how many pixels each stands for."""

    indices: Integers
    is_object: Mask
    weights: Floats
    is_rim: Mask


def draw_samples(cases: Sequence[Case], rng: np.random.Generator) -> list[Sample]:
    """Sample objects, their rims and the rest. Each case's objects weigh 1, as in a mean score."""
    count = max(SAMPLES // len(cases), FEWEST_SAMPLES)
    typical = statistics.mean(case.area for case in cases if case.area)
    samples = []
    for case in cases:
        planes = case.is_object.reshape(-1, *case.truth.shape[-2:])
        near = dilation(Tiled.of(planes), [0, RIM, RIM]).load().reshape(case.truth.shape)
        strata = case.is_object, case.is_background & near, case.is_background & ~near
        indices, weights = [], []
        for stratum, fraction in zip(strata, (1 / 3, 1 / 6, 1 / 2), strict=True):
            if len(found := np.flatnonzero(stratum)):
                taken = min(len(found), int(fraction * count))
                places = (np.arange(taken) + rng.random(taken)) * len(found) / taken
                indices.append(found[places.astype(int)])
                weights.append(np.full(taken, len(found) / taken / (case.area or typical)))
        order = np.concatenate(indices).argsort()
        flat = np.concatenate(indices)[order]
        is_object, is_rim = (stratum.ravel()[flat] for stratum in strata[:2])
        samples.append(Sample(flat, is_object, np.concatenate(weights)[order], is_rim))
    return samples
