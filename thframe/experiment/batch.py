"""What a worker does: the runs of some jobs, until it is time to hand them in."""

import itertools
import pickle
import time
from collections.abc import Sequence
from typing import NamedTuple

from thframe import __version__
from thframe.core.errors import InputError, PluginError
from thframe.core.metric import Metric
from thframe.experiment.fingerprints import item_digest
from thframe.experiment.items import Item
from thframe.experiment.record import Record
from thframe.experiment.trial import Subject, Trial, failure
from thframe.recipe import Recipe
from thframe.registry.declaration import describe_error

SLICE_SECONDS = 0.5  # about what a kill can lose
WORK_PER_OPENING = 4  # a slow file earns a longer slice, as the next one must open it again


class Job(NamedTuple):
    """One recipe on one input, for the seeds that are still missing.

    `digest`, unless empty, is what the input must still have when it is opened.
    `is_random` is set once a run is known to depend on its seed, so that seeds can be shared out.
    """

    cell: int
    item: Item
    digest: str
    recipe: Recipe
    seeds: Sequence[int]
    is_random: bool = False


def work(jobs: Sequence[Job], metrics: Sequence[Metric]) -> list[list[Record]]:
    """Return the records of the first jobs. The last of them may lack some of its seeds."""
    finished: list[list[Record]] = []
    deadline = time.monotonic() + SLICE_SECONDS
    for (item, digest), same_input in itertools.groupby(jobs, lambda job: (job.item, job.digest)):
        start = time.monotonic()
        try:
            subject = _open(item, digest)
        except Exception as error:
            finished += [[failure(seed, error) for seed in job.seeds] for job in same_input]
            continue
        opened = time.monotonic()
        deadline = max(deadline, opened + WORK_PER_OPENING * (opened - start) - SLICE_SECONDS)
        for job in same_input:
            finished.append(_run(job, Trial(subject, job.recipe, metrics), deadline))
            if time.monotonic() > deadline:
                return finished
    return finished


def work_pickled(payload: bytes, version: str) -> list[list[Record]]:
    """Do `work` in another process, which may lack a plugin or have another thframe."""
    if version != __version__:
        raise PluginError(f"a worker has thframe {__version__}; install {version} on all of them")
    try:
        jobs, metrics = pickle.loads(payload)
    except Exception as error:
        raise PluginError(
            f"a worker cannot load a component ({describe_error(error)}); install its package there"
        ) from None
    return work(jobs, metrics)


def _open(item: Item, digest: str) -> Subject:
    subject = Subject(item)
    if digest and item.files and item_digest(item) != digest:
        raise InputError(f"{item.name} or its mask changed during the experiment; run it again")
    return subject


def _run(job: Job, trial: Trial, deadline: float) -> list[Record]:
    records = []
    for seed in job.seeds:
        records.append(trial.run(seed))
        if records[-1].seed is None or time.monotonic() > deadline:
            break
    return records
