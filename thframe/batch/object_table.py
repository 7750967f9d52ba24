"""`objects.csv`: the tables of regions of all results, one below another."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from thframe.batch.names import OBJECTS
from thframe.batch.stored import Stored, by_channel, in_order
from thframe.io.atomic import whole_file
from thframe.io.spreadsheet import as_cell, as_line
from thframe.outputs.folder import MARK, OutputFolder

KEYS = ("input", "name", "channel")
PLACES = ("frame", "slice")

Rows = Iterable[list[str]]


class _Table(NamedTuple):
    """A file of regions, and the cells that all of its rows get."""

    file: str
    cells: dict[str, object]

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(str(as_cell(self.cells[column])) for column in KEYS[1:])


def write_object_table(folder: OutputFolder, results: Mapping[str, Stored]) -> None:
    """Join the tables as thframe wrote them. The journal's `joined` has the digest of each.

    The rows of a table that has since been edited or removed are taken from the last joined one.
    """
    tables = [table for table in _tables(results) if table.file in folder["files"]]
    whole = {t.file for t in tables if folder.has(t.file) and not folder.is_edited(t.file)}
    has_last = bool(folder["joined"]) and folder.has(OBJECTS) and not folder.is_edited(OBJECTS)
    carried = {
        table.key
        for table in tables
        if has_last
        and table.file not in whole
        and folder["joined"].get(table.file, "") == folder["files"].get(table.file)
    }
    if lost := [t.file for t in tables if t.file not in whole and t.key not in carried]:
        others = f" and of {len(lost) - 1} more" * (len(lost) > 1)
        folder.tell(
            f"{OBJECTS} lacks the objects of {lost[0]}{others}, which is gone or not as thframe "
            "wrote it; run its input again with --regions --overwrite"
        )
        tables = [table for table in tables if table.file in whole or table.key in carried]
    joined = {table.file: folder["files"][table.file] for table in tables}
    changes = dict.fromkeys(folder["joined"].keys() - joined.keys())
    changes |= dict(joined.items() - folder["joined"].items())
    if tables:
        last = _LastTable(folder.path / OBJECTS, carried) if carried else None
        _join(folder.path, tables, whole, last, staged := folder.stage())
        folder.publish({OBJECTS: staged}, joined=changes)
    elif changes:
        folder.publish({OBJECTS: None}, joined=changes)


def _tables(results: Mapping[str, Stored]) -> Iterator[_Table]:
    for name, stored in in_order(results):
        for channel in by_channel(stored):
            if ending := channel.ending("regions.csv"):
                cells = {"input": channel.records[0]["input"], "name": name}
                cells |= {"channel": channel.name, **stored["columns"]}
                yield _Table(f"{name}{MARK}{ending}", cells)


def _join(
    folder: Path, tables: list[_Table], whole: set[str], last: "_LastTable | None", path: Path
) -> None:
    headers = {t.file: _header(folder / t.file) for t in tables if t.file in whole}
    each = [*headers.values(), last.measured if last else []]
    measured = [*dict.fromkeys(column for header in [PLACES, *each] for column in header)]
    named = [*dict.fromkeys(column for table in tables for column in table.cells)]
    titles = [f"{column}_in_name" if column in measured else column for column in named]
    top = as_line([*titles, *measured])
    starts = [as_line(map(table.cells.get, named)) for table in tables]
    # Without a byte order mark, a spreadsheet garbles a name such as α-tubulin.
    encoding = "ascii" if all(map(str.isascii, [top, *starts])) else "utf-8-sig"
    with whole_file(path) as partial, partial.open("w", encoding=encoding, newline="") as file:
        file.write(f"{top}\r\n")
        for table, start in zip(tables, starts, strict=True):
            if last and table.file not in whole:
                header, rows = last.measured, last.rows(table.key)
            else:
                header, rows = headers[table.file], _rows(folder / table.file)
            # Position -1 is the empty cell that is added to each row.
            pick = itemgetter(*(header.index(c) if c in header else -1 for c in measured))
            file.writelines(f"{start},{','.join(pick([*row, '']))}\r\n" for row in rows)


def _header(path: Path) -> list[str]:
    with path.open(encoding="utf-8", newline="") as file:
        return next(csv.reader(file))


def _rows(path: Path) -> Rows:
    with path.open(encoding="utf-8") as file:
        next(csv.reader(file))
        yield from (line.rstrip("\n").split(",") for line in file)  # numbers need no quotes


class _LastTable:
    """Finds some results' rows in an `objects.csv`, without holding them."""

    def __init__(self, path: Path, wanted: set[tuple[str, ...]]) -> None:
        self._path = path
        self._spans: dict[tuple[str, ...], list[int]] = defaultdict(lambda: [0, 0])
        with path.open("rb") as file:
            rows = csv.reader(map(bytes.decode, file))
            header = next(rows)
            self._first, start = header.index(PLACES[0]), file.tell()
            for row in rows:
                if (key := tuple(row[1 : len(KEYS)])) in wanted:
                    span = self._spans[key]
                    span[:] = span[0] or start, span[1] + 1
                start = file.tell()
        self.measured = header[self._first :]

    def rows(self, key: tuple[str, ...]) -> Rows:
        start, count = self._spans[key]
        with self._path.open("rb") as file:
            file.seek(start)
            for _, row in zip(range(count), csv.reader(map(bytes.decode, file)), strict=False):
                yield row[self._first :]
