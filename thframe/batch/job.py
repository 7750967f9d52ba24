"""What a worker does in a batch: read an input, threshold it, and stage its outputs."""

import itertools
import json
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from thframe.batch.names import channel_tags
from thframe.batch.options import Options, loaded_versions
from thframe.core.compiling import expecting_calls
from thframe.core.errors import RecipeError
from thframe.core.geometry import Geometry
from thframe.io.atomic import partial_path, whole_file
from thframe.io.spreadsheet import write_csv
from thframe.outputs.digests import input_digest
from thframe.pipeline.result import Result
from thframe.pipeline.segmentation import Segmentation
from thframe.recipe import Recipe
from thframe.workers.dispatch import SLICE_SECONDS, Job
from thframe.workers.runner import Contribution, Opener, Runner, message_of

#: What was found for an input or for one of its slices, with the keys of `--json`.
Record = dict[str, Any]


@attrs.define(slots=False)
class FileJob(Job):
    """An input and its place in the batch. With these `digests`, its stored result still holds."""

    path: Path
    number: int
    digests: list[str] | None = None


@attrs.define(slots=False)
class Outcome:
    """What became of a job. It has no records if its stored result holds, or it was only counted.

    Attributes:
        records: Their `outputs` are still the endings of the files' names.
        digests: Of the input and of its roi file, before they were read.
        staged: The hidden path of each output, by the ending that its name is to have.
    """

    records: list[Record] = attrs.field(factory=list)
    digests: list[str] = attrs.field(factory=list)
    staged: dict[str, Path] = attrs.field(factory=dict)
    contribution: Contribution | None = None
    versions: dict[str, str] = attrs.field(factory=dict)

    @classmethod
    def failure(cls, path: Path, message: str) -> "Outcome":
        message = message if message.startswith(f"{path}: ") else f"{path}: {message}"
        blank = {"input": str(path), "status": "error", "thresholds": [], "counts": []}
        return cls([blank | {"outputs": [], "error": message}])

    @property
    def failed(self) -> bool:
        return bool(self.records and self.records[0]["error"])


@attrs.frozen
class Worker:
    """What is the same for every input. `count` and `segment` are a pool's work."""

    recipe: Recipe
    options: Options
    inputs: int
    folder: Path | None
    shared: Result | None = None

    def count(self, jobs: Sequence[FileJob]) -> list[Outcome]:
        with expecting_calls(self.inputs):
            return [*_for_a_slice_of_time(self._count, jobs)]

    def segment(self, jobs: Sequence[FileJob]) -> list[Outcome]:
        with expecting_calls(self.inputs):
            return [*_for_a_slice_of_time(self._segment, jobs)]

    def _count(self, job: FileJob) -> Outcome:
        runner = Runner(self.recipe, self._opener.open(job.path))
        return Outcome(contribution=runner.contribution(self.options.seed, job.number, self.inputs))

    def _segment(self, job: FileJob) -> Outcome:
        options, outcome = self.options, Outcome()
        if self.folder:
            outcome.digests = [*map(input_digest, options.files_read(job.path))]
            if outcome.digests == job.digests:
                return outcome
        if options.per != "channel":
            self._add(outcome, job.path, self._opener.open(job.path))
            return outcome
        channels = self._opener.open_channels(job.path)
        for (name, source), tag in zip(channels.items(), channel_tags(channels), strict=True):
            self._add(outcome, job.path, source, {"channel": name}, tag)
        return outcome

    def _add(
        self,
        outcome: Outcome,
        path: Path,
        source: Any,
        channel: Record | None = None,
        tag: str = "",
    ) -> None:
        """Threshold an input, or one of its channels, whose files' names have that `tag`."""
        options, runner = self.options, Runner(self.recipe, source, self.options.interval)
        made = runner.run(options.seed, options.per, self.shared)
        staged = self._stage(made, self.folder, path.name, tag) if self.folder else {}
        outcome.staged |= staged
        for number, (result, counts) in enumerate(runner.results_in(made, bool(self.shared))):
            part = {options.per: number} if options.per in ("slice", "frame") else channel or {}
            outcome.records.append(_record(path, result, counts) | part | {"outputs": [*staged]})

    @property
    def _opener(self) -> Opener:
        options = self.options
        needs_colour = options.plot or self.recipe.needs_colour
        return Opener(
            options.channel,
            options.roi,
            options.ignore,
            options.axes,
            options.pixel_size,
            needs_colour,
        )

    def _stage(
        self, made: Segmentation | Result, folder: Path, title: str, tag: str
    ) -> dict[str, Path]:
        staged: dict[str, Path] = {}

        def path(ending: str) -> Path:
            ending = ending.replace(".", f".{tag}.", 1) if tag else ending
            return staged.setdefault(ending, partial_path(folder, f".{ending}"))

        if isinstance(made, Segmentation):
            wanted = self.options.mask_format
            suffix = f".{wanted}" if wanted else (made.source.header.geometry or Geometry()).suffix
            made.save(path(f"mask{suffix}"))
            if self.recipe.classes != 2:
                made.save(path(f"labels{suffix}"), labels=True)
            if self.options.contours:
                _write_contours(made, path("contours.geojson"))
            if self.options.regions:
                _write_regions(made, path("regions.csv"))
        if self.options.plot:
            from thframe.plot import save_summary

            save_summary(made.preview(), path("plot.png"), title)
        return staged


def _for_a_slice_of_time(
    work: Callable[[FileJob], Outcome], jobs: Sequence[FileJob]
) -> Iterator[Outcome]:
    """Turn any fault of one input into its record, so that the others go on."""
    deadline = time.monotonic() + SLICE_SECONDS
    for job in jobs:
        try:
            outcome = work(job)
        except RecipeError:
            raise
        except Exception as error:
            outcome = Outcome.failure(job.path, message_of(error))
        outcome.versions = loaded_versions()
        yield outcome
        if time.monotonic() > deadline:
            return


def _record(path: Path, result: Result, counts: Any) -> Record:
    record: Record = {
        "input": str(path),
        "status": result.status,
        "thresholds": list(result.thresholds),
        "counts": list(counts),
        "outputs": [],
        "error": None,
        "reason": result.reason,
        "units": result.units,
        "foreground": result.foreground,
        "notes": list(result.notes),
    }
    if result.local:
        record["local"] = True
    if result.interval:
        record["interval"] = attrs.asdict(result.interval)
    return record


def _write_contours(segmentation: Segmentation, path: Path) -> None:
    from thframe.pipeline.outlines import to_geojson

    with whole_file(path) as partial:
        partial.write_text(json.dumps(to_geojson(segmentation), separators=(",", ":")))


def _write_regions(segmentation: Segmentation, path: Path) -> None:
    from thframe.pipeline.region_table import region_table

    table = region_table(segmentation)
    # As Python's numbers, a million rows at once would take half a gigabyte.
    some_rows = (
        zip(*(column[start : start + 4096].tolist() for column in table.values()), strict=True)
        for start in range(0, len(table["region"]), 4096)
    )
    write_csv(path, list(table), itertools.chain.from_iterable(some_rows))
