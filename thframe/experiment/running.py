"""Run an experiment: find what is missing, compute it, and write the results."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from thframe.core.effort import cores
from thframe.core.errors import RecipeError
from thframe.core.selection import Foreground
from thframe.experiment.batch import Job
from thframe.experiment.dispatch import Dispatcher, Finished
from thframe.experiment.fingerprints import item_digests, method_digests
from thframe.experiment.journal import Journal
from thframe.experiment.loading import ExperimentSource, PathLike, Plan, load_experiment
from thframe.experiment.pools import DaskPool, LocalPool, Pool
from thframe.experiment.record import Record
from thframe.experiment.results import Results, check_folder
from thframe.io.progress import progress as progress_bar


def run_experiment(
    experiment: ExperimentSource,
    output: PathLike | None = None,
    *,
    changes: Mapping[str, Any] | Iterable[str] = (),
    images: PathLike | Sequence[PathLike] = (),
    masks: PathLike | None = None,
    foreground: Foreground | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Results:
    """Run data × recipes × seeds, and return the tables.

    Args:
        experiment: The name of a shipped experiment, a path, or a mapping shaped like the YAML.
        output: The folder for the tables and the report. Runs that it already holds are not
            repeated. Without it nothing is written.
        changes: Dotted keys and their values, or `KEY=VALUE` settings as `--set` takes them.
        images: Files, folders or patterns to use in place of the experiment's data.
        masks: The folder of their true masks, or a pattern with {stem} in it.
        foreground: "bright" or "dark", in place of the experiment's.
        workers: How many processes to use; by default one for each core.
        scheduler: The address of a Dask scheduler, to run there instead.
        progress: Whether to show a bar on a terminal.
    """
    if workers is not None and (scheduler or not isinstance(workers, int) or workers < 1):
        raise RecipeError("give a number of workers from 1, or a scheduler, but not both")
    plan = load_experiment(experiment, changes, images=images, masks=masks, foreground=foreground)
    if output is not None:
        check_folder(Path(output))
    ledger = _Ledger(plan, None if output is None else Journal(Path(output)))
    if jobs := ledger.missing_jobs():
        missing = plan.runs - ledger.reused
        with (
            closing(_open_pool(workers or min(cores(), missing), scheduler)) as pool,
            progress_bar(missing if progress else 0, "Running") as advance,
        ):
            for finished in Dispatcher(pool, jobs, plan.metrics):
                for _ in range(ledger.add(finished)):
                    advance()
    results = Results(plan, ledger.records(), ledger.reused)
    if output is not None:
        results.save(output)
    return results


class _Ledger:
    """The runs that are known, for each cell: one item with one variant."""

    def __init__(self, plan: Plan, journal: Journal | None) -> None:
        self._plan, self._seeds, self._journal = plan, set(plan.seeds), journal
        self._cells: list[dict[int, Record]] = [{} for _ in plan.items for _ in plan.variants]
        self._digests = [""] * len(plan.items)
        self.reused = 0
        if journal:
            self._digests = item_digests(plan.items)
            methods = method_digests([variant.recipe for variant in plan.variants], plan.metrics)
            self._keys = [f"{item}-{method}" for item in self._digests for method in methods]
            stored = journal.open(set(self._keys))
            for cell, key in enumerate(self._keys):
                self.reused += self._enter(cell, stored.get(key, ()))

    def add(self, finished: Finished) -> int:
        """Store some cells' new records, and return how many runs they answer."""
        if self._journal:
            self._journal.append((self._keys[cell], records) for cell, records in finished)
        return sum(self._enter(cell, records) for cell, records in finished)

    def _enter(self, cell: int, records: Iterable[Record]) -> int:
        known = self._cells[cell]
        before = len(known)
        for record in records:
            if record.seed is None:
                known.update(dict.fromkeys(self._seeds, record))
            elif record.seed in self._seeds:
                known[record.seed] = record
        return len(known) - before

    def missing_jobs(self) -> list[Job]:
        plan, jobs = self._plan, []
        pairs = itertools.product(zip(plan.items, self._digests, strict=True), plan.variants)
        for cell, ((item, digest), variant) in enumerate(pairs):
            known = self._cells[cell]
            if seeds := [seed for seed in plan.seeds if seed not in known] if known else plan.seeds:
                jobs.append(Job(cell, item, digest, variant.recipe, seeds, bool(known)))
        return jobs

    def records(self) -> list[Record]:
        return [known[seed] for known in self._cells for seed in self._plan.seeds]


def _open_pool(workers: int, scheduler: str | None) -> Pool:
    if scheduler:
        return DaskPool(scheduler)
    return LocalPool(workers) if workers > 1 else Pool()
