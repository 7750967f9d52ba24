"""Run a whole batch, and write its table and its resolved recipe."""

import os
from collections.abc import Iterator
from pathlib import Path

import attrs

from thframe.batch.inputs import (
    MARK,
    RECIPE,
    RESULTS,
    RESULTS_START,
    find_inputs,
    head_of,
    output_stems,
)
from thframe.batch.job import Item, Job, Outcome, Record
from thframe.batch.options import RECIPE_START, Options, loaded_versions, resolved_recipe
from thframe.batch.workers import Work, in_order
from thframe.core.errors import RecipeError
from thframe.io.atomic import whole_file
from thframe.io.progress import progress
from thframe.io.spreadsheet import write_csv
from thframe.pipeline.running import Method, Survey
from thframe.recipe import Recipe

COLUMNS = ("input", "slice", "status", "thresholds", "counts", "units", "reason", "error", "output")
INTERVAL_COLUMNS = ("interval_low", "interval_high", "interval_changed")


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
        stems = [self.output and self.output / stem for stem in output_stems(paths)]
        items = [
            Item(path, n, stem) for n, (path, stem) in enumerate(zip(paths, stems, strict=True))
        ]
        self._begin()
        records: list[Record] = []
        try:
            for record in self._records(items):
                records.append(record)
                yield record
        finally:
            if self.output and records:
                self._write_recipe(self.output)
                columns = COLUMNS + INTERVAL_COLUMNS * bool(self.options.interval)
                write_csv(self.output / RESULTS, columns, (_row(r, columns) for r in records))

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

    def _begin(self) -> None:
        """Check that nothing of the user's is in the way, and that the folder can be written."""
        if self.output is None:
            return
        for name, start in ((RESULTS, RESULTS_START), (RECIPE, RECIPE_START.encode())):
            head = head_of(path := self.output / name).removeprefix(b"\xef\xbb\xbf")
            if os.path.lexists(path) and not head.startswith(start.strip()):
                raise RecipeError(f"{path} is not thframe's own, so it is kept; choose another -o")
        self._write_recipe(self.output)
        # If this run is killed, the last one's table must not stand beside the new masks.
        (self.output / RESULTS).unlink(missing_ok=True)

    def _write_recipe(self, folder: Path) -> None:
        with whole_file(folder / RECIPE) as partial:
            partial.write_text(resolved_recipe(self.recipe, self.options, self._versions), "utf-8")


def _row(record: Record, columns: tuple[str, ...]) -> list[object]:
    cells = record | {key: tuple(record[key]) for key in ("thresholds", "counts")}
    cells["output"] = next(iter(record["outputs"]), None)
    if (interval := record.get("interval")) and interval["bounds"]:
        ends = zip(*interval["bounds"], strict=True)
        cells |= zip(INTERVAL_COLUMNS, (*ends, interval["changed"]), strict=True)
    return [cells.get(column) for column in columns]
