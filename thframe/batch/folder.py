"""An output folder's table and recipe, which keep what earlier runs found for other inputs."""

import csv
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from thframe.batch.job import Record
from thframe.batch.names import MARK, RECIPE, RESULTS, RESULTS_START, output_stems
from thframe.batch.options import RECIPE_START, Options, resolved_recipe, settings_code
from thframe.core.errors import OutputError, RecipeError
from thframe.core.file_format import head_of
from thframe.io.atomic import whole_file
from thframe.io.spreadsheet import as_cell, write_csv
from thframe.recipe import Recipe

COLUMNS = (
    *("input", "slice", "status", "thresholds", "counts", "units", "reason", "error", "output"),
    *("name", "source", "settings"),
)
INTERVAL_COLUMNS = ("interval_low", "interval_high", "interval_changed")
SETTINGS_LINE = "# Settings: "

Row = dict[str, Any]


class Folder:
    """Where a run writes.

    Attributes:
        stems: For each input, the path that its outputs' names start with.
        outdated: The inputs whose outputs here were made with other settings.
    """

    def __init__(self, path: Path, inputs: list[Path], recipe: Recipe, options: Options) -> None:
        self._path, self._recipe, self._options = path, recipe, options
        self._settings = settings_code(recipe, options)
        self._check_is_ours()
        real = os.path.realpath(path)
        self._sources = {file: _source(file, real) for file in inputs}
        earlier = self._read()
        others = self._of_other_inputs(earlier)
        taken = {row["name"] for row in others}
        self._names = dict(zip(inputs, output_stems(inputs, taken), strict=True))
        self.stems = [path / name for name in self._names.values()]
        changed = {row["source"] for row in earlier if row["settings"] != self._settings}
        self.outdated = {file for file, source in self._sources.items() if source in changed}
        self._keep_recipe({row["settings"] for row in others})

    def save(self, records: Iterable[Record], versions: Mapping[str, str]) -> None:
        """Write the recipe, and put these records in place of the inputs' earlier rows."""
        text = resolved_recipe(self._recipe, self._options, versions)
        with whole_file(self._path / RECIPE) as partial:
            partial.write_text(f"{RECIPE_START}{SETTINGS_LINE}{self._settings}\n{text}", "utf-8")
        others = self._of_other_inputs(self._read())
        intervals = INTERVAL_COLUMNS * bool(self._options.interval)
        columns = [*dict.fromkeys([*COLUMNS, *intervals, *(others[0] if others else ())])]
        # A tuple is written as it stands, so a negative threshold is not made into text.
        rows: list[Row] = [{key: (cell,) for key, cell in row.items()} for row in others]
        rows += map(self._row, records)
        write_csv(self._path / RESULTS, columns, ([*map(row.get, columns)] for row in rows))

    def _check_is_ours(self) -> None:
        for name, start in ((RESULTS, RESULTS_START), (RECIPE, RECIPE_START.encode())):
            head = head_of(path := self._path / name).removeprefix(b"\xef\xbb\xbf")
            if os.path.lexists(path) and not head.startswith(start.strip()):
                raise RecipeError(f"{path} is not thframe's own, so it is kept; choose another -o")

    def _keep_recipe(self, in_use: Collection[str]) -> None:
        """Set the last run's recipe aside if rows that stay were made with it."""
        path = self._path / RECIPE
        head = head_of(path).decode(errors="replace")
        last = head.partition(SETTINGS_LINE)[2][: len(self._settings)]
        if last in in_use and last.isalnum() and last != self._settings:
            with whole_file(self._path / f"recipe{MARK}{last}.yaml") as partial:
                partial.write_bytes(path.read_bytes())

    def _read(self) -> list[Row]:
        if not head_of(path := self._path / RESULTS):
            return []
        try:
            with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
                blank = dict.fromkeys(COLUMNS, "")
                return [blank | row for row in csv.DictReader(file, restkey="more", restval="")]
        except (OSError, csv.Error) as error:
            raise OutputError(f"{path} cannot be read ({error}); choose another -o") from error

    def _of_other_inputs(self, rows: list[Row]) -> list[Row]:
        """Leave out this run's inputs, and the errors of files that are not there."""
        ours = set(self._sources.values())
        return [
            row
            for row in rows
            if row["source"] not in ours
            and (row["status"] != "error" or os.path.lexists(self._path / row["source"]))
        ]

    def _row(self, record: Record) -> Row:
        file = Path(record["input"])
        row = record | {key: tuple(record[key]) for key in ("thresholds", "counts")}
        row["output"] = next(iter(record["outputs"]), None)
        row["name"], row["source"] = self._names[file].as_posix(), self._sources[file]
        if (interval := record.get("interval")) and interval["bounds"]:
            ends = zip(*interval["bounds"], strict=True)
            row |= zip(INTERVAL_COLUMNS, (*ends, interval["changed"]), strict=True)
        return row | {"settings": self._settings}


def _source(file: Path, folder: str) -> object:
    """Name a file from the folder, so that it is known again from anywhere, and after a move."""
    real = Path(os.path.realpath(file.parent), file.name)
    same_drive = real.drive == Path(folder).drive
    return as_cell(Path(os.path.relpath(real, folder) if same_drive else real).as_posix())
