"""What thframe's outputs are called."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from thframe.io.detection import stem_of
from thframe.outputs.folder import JOURNAL, KEPT, LOCK, MARK

KINDS = ("mask", "labels", "contours", "regions", "plot", "comparison")
RESULTS, RECIPE = "results.csv", "recipe.yaml"
RESULTS_START = b"input"
_MARKS = (*(f"{MARK}{kind}" for kind in KINDS), KEPT, f"recipe{MARK}s")


def output_stems(inputs: Sequence[Path]) -> list[str]:
    """Return relative paths that differ in any letter case, keeping the inputs' subfolders."""
    # As text, since thousands of `Path`s would be felt.
    places = [os.path.split(os.path.abspath(path)) for path in inputs]  # noqa: PTH100
    folders = {folder for folder, _ in places}
    root = os.path.commonpath(folders)
    ways = {f: "".join(f"{part}/" for part in Path(f).relative_to(root).parts) for f in folders}
    stems = [
        ways[folder] + stem_of(path if path.name == name else Path(name))
        for path, (folder, name) in zip(inputs, places, strict=True)
    ]
    uses = Counter(stem.casefold() for stem in stems)
    distinct: dict[str, str] = {}
    for (folder, name), stem in zip(places, stems, strict=True):
        wanted = stem if uses[stem.casefold()] == 1 else ways[folder] + name
        free = next(text for text in numbered(wanted) if text.casefold() not in distinct)
        distinct[free.casefold()] = free
    return list(distinct.values())


def numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{n}" for n in itertools.count(2))


def is_output(path: Path) -> bool:
    name = path.name
    if name in (RECIPE, JOURNAL, LOCK) or (MARK in name and any(mark in name for mark in _MARKS)):
        return True
    return name == RESULTS and starts_with(path, RESULTS_START)


def starts_with(path: Path, start: bytes) -> bool:
    """Look past the byte order mark and the quote that an editor or a spreadsheet may add."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113
        return False
    with path.open("rb") as file:
        return file.read(len(start) + 4).lstrip(b'\xef\xbb\xbf"').startswith(start)
