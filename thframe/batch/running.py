"""Run a whole batch."""

from collections.abc import Iterator
from pathlib import Path

import attrs

from thframe.batch.folder import Folder
from thframe.batch.inputs import find_inputs
from thframe.batch.job import Item, Job, Outcome, Record
from thframe.batch.names import MARK
from thframe.batch.options import Options, loaded_versions
from thframe.batch.workers import Work, in_order
from thframe.io.progress import progress
from thframe.pipeline.running import Method, Survey
from thframe.recipe import Recipe


@attrs.define
class Batch:
    recipe: Recipe
    options: Options
    output: Path | None
    workers: int
    _versions: dict[str, str] = attrs.field(factory=loaded_versions)

    def run(self) -> Iterator[Record]:
        """Yield records in the order of the inputs. Those that could not be pooled come first."""
        paths = find_inputs(self.options.inputs)
        if self.output is None:
            yield from self._records([Item(path, n, None) for n, path in enumerate(paths)])
            return
        folder = Folder(self.output, paths, self.recipe, self.options)
        items = [
            Item(path, n, folder.stems[n], path in folder.outdated) for n, path in enumerate(paths)
        ]
        records: list[Record] = []
        # If this run is killed, its inputs' earlier rows must not stand beside the new masks.
        folder.save(records, self._versions)
        try:
            for record in self._records(items):
                records.append(record)
                yield record
        finally:
            folder.save(records, self._versions)

    def _records(self, items: list[Item]) -> Iterator[Record]:
        options = self.options
        read = [item.path for item in items] + [Path(options.roi or "")]
        protected = frozenset(path for path in map(Path.resolve, read) if MARK in path.name)
        job = Job(
            Method(self.recipe, options.seed, options.interval), options, len(items), protected
        )
        if options.per == "all":
            failures: list[Record] = []
            counted: list[Item] = []

            def surveys() -> Iterator[Survey]:
                for outcome, item in zip(
                    self._each(job.survey, items, "Counting"), items, strict=True
                ):
                    failures.extend(outcome.records)
                    if outcome.survey:
                        counted.append(item)
                        yield outcome.survey

            job, items = attrs.evolve(job, shared=job.method.threshold_together(surveys())), counted
            yield from failures
        for outcome in self._each(job.run, items, "Thresholding"):
            yield from outcome.records

    def _each(self, work: Work, items: list[Item], doing: str) -> Iterator[Outcome]:
        with progress(len(items), doing) as advance:
            for outcome in in_order(work, items, self.workers):
                self._versions |= outcome.versions
                advance()
                yield outcome
