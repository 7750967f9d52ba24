"""Numbers as people's locales spell them, refused where two spellings disagree."""

import re

import numpy as np

from thframe.core.arrays import Array
from thframe.core.errors import InputError

_SPACES = " '’\u00a0\u202f\u2009"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(
    rf"[-+−]?(?:\d(?:[\d.,]|[{_SPACES}](?=\d{{3}}))*|[.,]\d+){_EXPONENT}", re.ASCII
)
_OTHER_MARK = {".": ",", ",": "."}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def parse_columns(
    columns: list[list[str]], lines: list[int], delimiter: str, has_fractions: bool
) -> list[Array]:
    """Parse a table with the one decimal mark that fits all of it.

    `has_fractions` says that the table's maker writes decimals and never groups thousands.
    """
    if not any("." in cell or "," in cell for column in columns for cell in column):
        marks = "."
    else:
        marks = ".,"
    misfits = {mark: _first_misfit(columns, mark) for mark in marks}
    fitting = [mark for mark in marks if misfits[mark] is None]
    if not fitting:
        row, cell = max(filter(None, misfits.values()))
        raise InputError(
            f"line {lines[row]}: {cell!r} is not spelled like the other numbers; "
            "use one decimal mark, and no thousands separator"
        )
    if len(fitting) > 1:
        row, cell = next(
            (row, cell)
            for column in columns
            for row, cell in enumerate(column)
            if set(cell) & {*".,"}
        )
        if delimiter == ",":
            fitting = ["."]
        elif has_fractions:
            fitting = ["." if "." in cell else ","]
        else:
            raise InputError(
                f"line {lines[row]}: {cell!r} is ambiguous: its mark may part decimals or "
                "thousands; save the table without thousands separators, or with more decimals"
            )
    return [_parse(column, fitting[0]) for column in columns]


def _first_misfit(columns: list[list[str]], mark: str) -> tuple[int, str] | None:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER_MARK[mark]}{_SPACES}]\d{{3}})+"
    for column in columns:
        is_grouped = any(_OTHER_MARK[mark] in cell for cell in column)
        plain = r"\d{0,3}" if is_grouped else r"\d*"
        spelling = re.compile(rf"[-+−]?(?:{plain}|{grouped})(?:[{mark}]\d*)?{_EXPONENT}")
        for row, cell in enumerate(column):
            if not spelling.fullmatch(cell):
                return row, cell
    return None


def _parse(column: list[str], mark: str) -> Array:
    plain = str.maketrans(mark + "−", ".-", _OTHER_MARK[mark] + _SPACES)
    numbers = np.array([float(cell.translate(plain)) for cell in column])
    is_whole = (np.abs(numbers) < 2**53).all() and (numbers == numbers.round()).all()
    return numbers.astype(np.int64) if is_whole else numbers
