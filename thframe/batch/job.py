"""One input: read, threshold, write, and report."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from thframe.batch.names import MARK
from thframe.batch.options import Options, loaded_versions
from thframe.core.errors import OutputError, RecipeError, ThframeError
from thframe.core.histogram import Histogram
from thframe.core.image import Image
from thframe.io.atomic import remove, whole_file
from thframe.io.spreadsheet import write_csv
from thframe.io.writing import writers
from thframe.pipeline.choosing import Choice
from thframe.pipeline.result import Result
from thframe.pipeline.running import Method, Survey
from thframe.pipeline.segmentation import Segmentation
from thframe.pipeline.sources import Source, open_lazily

Record = dict[str, Any]


class Item(NamedTuple):
    """An input, its place in the batch, and the path that its outputs' names start with."""

    path: Path
    number: int
    stem: Path | None
    has_outdated_outputs: bool = False


@attrs.define
class Outcome:
    """A record for the input or for each of its slices, or its survey."""

    records: list[Record] = attrs.field(factory=list)
    survey: Survey | None = None
    versions: dict[str, str] = attrs.field(factory=dict)


@attrs.frozen
class Job:
    """What is the same for every input. No output may take a path that is `protected`."""

    method: Method
    options: Options
    inputs: int
    protected: frozenset[Path]
    shared: Result | None = None

    def survey(self, item: Item) -> Outcome:
        with _reporting(item, []) as outcome:
            outcome.survey = self.method.survey(self._open(item), item.number, self.inputs)
        return outcome

    def run(self, item: Item) -> Outcome:
        outputs: list[str] = []
        with _reporting(item, outputs) as outcome:
            made, found = self._make(self._open(item), item)
            if item.stem is not None:
                for path in self._write(made, item):
                    outputs.append(str(path))  # one by one, so a failure still lists the rest
            if item.has_outdated_outputs:
                self._remove_outdated(item, outputs)
            for number, (result, counts) in enumerate(found):
                plane = number if self.options.per == "slice" else None
                outcome.records.append(_record(item, outputs, result, counts, plane))
        return outcome

    def _open(self, item: Item) -> Source:
        options, recipe = self.options, self.method.recipe
        needs_colour = options.plot or any(step.takes_channels for step in recipe.prepare)
        choice = Choice(options.channel, options.roi, options.ignore, needs_colour)
        return open_lazily(item.path, options.axes, choice)

    def _make(self, source: Source, item: Item) -> tuple[Any, list[tuple[Result, Any]]]:
        """Return a result or a segmentation, and each result in it with its class counts."""
        if isinstance(source, Histogram):
            result = self.shared or self.method.threshold(source)
            return result, [(result, source.class_counts(result.thresholds))]
        if (
            item.stem
            and not isinstance(source, Image)
            and (self.options.contours or self.options.regions)
        ):
            source = source.loaded_for("--contours or --regions", "leave them out, or crop it")
        if self.shared:
            made = self.method.apply(self.shared, source)
            return made, [(self.shared, made.counts)]
        if self.options.per == "slice":
            made = self.method.segment_slices(source)
        else:
            made = self.method.segment(source)
        if not self.method.recipe.refine:
            return made, [(result, result.counts) for result in made.results]
        parts = (part for _, part in made.parts())
        return made, [(part.result, part.counts) for part in parts]

    def _write(self, made: Segmentation | Result, item: Item) -> Iterator[Path]:
        def target(ending: str) -> Path:
            path = Path(f"{item.stem}{MARK}{ending}")
            if self.protected and path.resolve() in self.protected:
                raise OutputError(f"{path} is an input, so it is kept; choose another -o")
            return path

        if isinstance(made, Segmentation):
            wanted = self.options.mask_format
            suffix = f".{wanted}" if wanted else made.source.geometry.suffix
            made.save(path := target(f"mask{suffix}"))
            yield path
            if self.method.recipe.classes != 2:
                made.save(path := target(f"labels{suffix}"), labels=True)
                yield path
            if self.options.contours:
                _write_contours(made, path := target("contours.geojson"))
                yield path
            if self.options.regions:
                _write_regions(made, path := target("regions.csv"))
                yield path
        if self.options.plot:
            from thframe.plot import save_summary

            save_summary(_shown(made), path := target("plot.png"), item.path.name)
            yield path

    def _remove_outdated(self, item: Item, outputs: list[str]) -> None:
        """Leave no plot or table of other settings beside the new mask."""
        images = [kind + suffix for kind in ("mask", "labels") for suffix in writers()]
        for ending in (*images, "contours.geojson", "regions.csv", "plot.png"):
            path = Path(f"{item.stem}{MARK}{ending}")
            is_kept = str(path) in outputs or not os.path.lexists(path)
            if not is_kept and path.resolve() not in self.protected:
                remove(path)


def failure(item: Item, message: str, outputs: list[str]) -> Record:
    message = message if message.startswith(f"{item.path}: ") else f"{item.path}: {message}"
    blank = {"input": str(item.path), "status": "error", "thresholds": [], "counts": []}
    return blank | {"outputs": outputs, "error": message}


@contextmanager
def _reporting(item: Item, outputs: list[str]) -> Iterator[Outcome]:
    """Turn any fault of one input into its record, so that the others go on."""
    outcome = Outcome()
    try:
        yield outcome
    except RecipeError:
        raise
    except Exception as error:
        kind = "" if isinstance(error, ThframeError) else f"{type(error).__name__}: "
        outcome.records = [failure(item, f"{kind}{error}", outputs)]
    outcome.versions = loaded_versions()


def _record(
    item: Item, outputs: list[str], result: Result, counts: Any, plane: int | None
) -> Record:
    record: Record = {
        "input": str(item.path),
        "status": result.status,
        "thresholds": list(result.thresholds),
        "counts": list(counts),
        "outputs": outputs,
        "error": None,
        "reason": result.reason,
        "units": result.units,
    }
    if result.interval:
        record["interval"] = attrs.asdict(result.interval)
    return record if plane is None else record | {"slice": plane}


def _write_contours(segmentation: Segmentation, path: Path) -> None:
    from thframe.pipeline.outlines import to_geojson

    with whole_file(path) as partial:
        partial.write_text(json.dumps(to_geojson(segmentation), separators=(",", ":")))


def _write_regions(segmentation: Segmentation, path: Path) -> None:
    from thframe.pipeline.region_table import region_table

    table = region_table(segmentation)
    write_csv(path, list(table), zip(*(column.tolist() for column in table.values()), strict=True))


def _shown(made: Segmentation | Result) -> Segmentation | Result:
    """Return what a plot can hold: of slices the middle one, and of a large image its histogram."""
    if isinstance(made, Result):
        return made
    from thframe.pipeline.piecewise import LargeSegmentation

    return made.preview() if isinstance(made, LargeSegmentation) else made
