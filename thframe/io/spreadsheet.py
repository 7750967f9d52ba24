"""Write tables in which a user's text stays text."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from thframe.io.atomic import whole_file

_FORMULA_SIGNS = ("=", "+", "-", "@")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write UTF-8 CSV. None is an empty cell, and a tuple of numbers one cell with spaces."""
    with (
        whole_file(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    if isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_SIGNS) or value[:1] in ("\t", "\r")
    ):
        return f"'{value}"  # a spreadsheet would run it as a formula
    return value
