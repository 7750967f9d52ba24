"""What a worker does in an experiment: the runs of some jobs, until it is time to hand them in."""

import itertools
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Self

import attrs

from thframe.core.errors import InputError
from thframe.core.metric import Metric
from thframe.experiment.plan.items import DatasetItem
from thframe.experiment.runs.fingerprints import item_digest
from thframe.experiment.runs.record import RunRecord, joined, record_of
from thframe.pipeline.result import Result
from thframe.recipe import Recipe
from thframe.workers.dispatch import SLICE_SECONDS, Job
from thframe.workers.runner import message_of
from thframe.workers.scoring import ChannelScorer, Example, Scorer, Scores

WORK_PER_OPENING = 4  # a slow file earns a longer slice, as the next worker must open it again


@attrs.define(slots=False)
class SeedsJob(Job):
    """One recipe on one input, for the seeds that are still missing.

    `digest`, unless empty, is what the input must still have when it is opened.
    `is_random` is set once a run is known to depend on its seed, so that seeds can be shared out.
    """

    cell: int
    item: DatasetItem
    digest: str
    recipe: Recipe
    seeds: Sequence[int]
    is_random: bool = False

    def split(self, parts: int) -> list[Self]:
        first = max(len(self.seeds) // parts, 1)
        return [attrs.evolve(self, seeds=s) for s in (self.seeds[:first], self.seeds[first:]) if s]

    def is_worth_sharing(self) -> bool:
        return self.is_random

    def left_after(self, outcome: list[RunRecord]) -> Self | None:
        if outcome[-1].seed is None or len(outcome) == len(self.seeds):
            return None
        return attrs.evolve(self, seeds=self.seeds[len(outcome) :], is_random=True)


def work(
    metrics: Sequence[Metric], session: object, jobs: Sequence[SeedsJob]
) -> list[list[RunRecord]]:
    """Return the records of the first jobs. The last of them may lack some of its seeds."""
    finished: list[list[RunRecord]] = []
    deadline = time.monotonic() + SLICE_SECONDS
    for (item, digest), same_input in itertools.groupby(jobs, lambda job: (job.item, job.digest)):
        start = time.monotonic()
        try:
            example = kept_open(item, digest, session)
        except Exception as error:
            finished += [[_failure(seed, error) for seed in job.seeds] for job in same_input]
            continue
        opened = time.monotonic()
        deadline = max(deadline, opened + WORK_PER_OPENING * (opened - start) - SLICE_SECONDS)
        for job in same_input:
            scorer = scorer_for(job.recipe, example, metrics)
            finished.append(_run_seeds(scorer, job.seeds, deadline))
            if time.monotonic() > deadline:
                return finished
    return finished


@lru_cache(maxsize=1)
def kept_open(item: DatasetItem, digest: str, session: object) -> Example:
    """Open an input, which the next slice of the same `session` finds with all its runs share."""
    example = item.open()
    if digest and item.files and item_digest(item) != digest:
        raise InputError(f"{item.name} or its mask changed during the experiment; run it again")
    return example


def scorer_for(
    recipe: Recipe, example: Example, metrics: Sequence[Metric]
) -> Scorer | ChannelScorer:
    return (ChannelScorer if example.channels else Scorer)(recipe, example, metrics)


def run_seed(scorer: Scorer | ChannelScorer, seed: int) -> RunRecord:
    """Return a run's record, which notes whatever went wrong, a plugin's bug included."""
    try:
        if isinstance(scorer, Scorer):
            return _record(scorer, *scorer.run(seed))
        results, scores, seconds = scorer.run(seed)
        each = scorer.scorers.items()
        return joined({name: _record(one, results[name], scores, seconds) for name, one in each})
    except (Exception, SystemExit) as error:
        return _failure(seed, error)


def _record(scorer: Scorer, result: Result, scores: Scores, seconds: float) -> RunRecord:
    return record_of(result, scores, seconds, scorer.optimum(result) if "gap" in scores else None)


def _run_seeds(
    scorer: Scorer | ChannelScorer, seeds: Sequence[int], deadline: float
) -> list[RunRecord]:
    records = []
    for seed in seeds:
        records.append(run_seed(scorer, seed))
        if records[-1].seed is None or time.monotonic() > deadline:
            break
    return records


def _failure(seed: int, error: BaseException) -> RunRecord:
    return RunRecord(seed, "error", message=message_of(error))
