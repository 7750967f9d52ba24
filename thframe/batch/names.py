"""What thframe's outputs are called."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from thframe.io.spreadsheet import as_cell

#: In the name of each input's outputs, so that they are never taken for inputs.
MARK = ".thframe-"
KINDS = ("mask", "labels", "contours", "regions", "plot", "comparison")
RESULTS, RECIPE = "results.csv", "recipe.yaml"
RESULTS_START = b"input,slice,status,"


def output_stems(inputs: Sequence[Path], in_use: Iterable[str] = ()) -> list[Path]:
    """Return relative paths that differ in any letter case, keeping the inputs' subfolders.

    None is among the names `in_use`, which are cells of an earlier table.
    """
    paths = [Path(os.path.abspath(path)) for path in inputs]  # noqa: PTH100
    root = os.path.commonpath([path.parent for path in paths])
    names = [path.relative_to(root) for path in paths]
    stems = [name.with_name(stem_of(name)) for name in names]
    uses = Counter(map(_folded, stems))
    distinct, taken = [], Counter({name.casefold(): 1 for name in in_use})
    for name, stem in zip(names, stems, strict=True):
        first = stem = stem if uses[_folded(stem)] == 1 else name
        while taken[_folded(stem)]:
            taken[_folded(first)] += 1
            stem = first.with_name(f"{first.name}-{taken[_folded(first)]}")
        taken[_folded(stem)] += 1
        distinct.append(stem)
    return distinct


def stem_of(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def is_output(path: Path) -> bool:
    if path.name == RECIPE or any(f"{MARK}{kind}." in path.name for kind in KINDS):
        return True
    return path.name == RESULTS and starts_with(path, RESULTS_START)


def starts_with(path: Path, start: bytes) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113
        return False
    with path.open("rb") as file:
        return file.read(len(start)) == start


def _folded(name: Path) -> str:
    return str(as_cell(name.as_posix())).casefold()
