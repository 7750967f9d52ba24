"""What thframe's outputs are called."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from thframe.io.detection import stem_of
from thframe.outputs.folder import JOURNAL, KEPT, LOCK, MARK

KINDS = (
    *("mask", "labels", "objects", "contours", "regions", "fiji", "qupath"),
    *("plot", "overlay", "comparison"),
)
RESULTS, OBJECTS, RECIPE, REPORT = "results.csv", "objects.csv", "recipe.yaml", "report.html"
RESULTS_START = b"input"
LONGEST_TAG = 40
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


def channel_tags(channels: Iterable[int | str]) -> list[str]:
    """Return a word for each channel's files. They differ in any letter case."""
    tags: dict[str, str] = {}
    for channel in channels:
        wanted = as_word(f"channel{channel}" if isinstance(channel, int) else channel) or "channel"
        free = next(tag for tag in numbered(wanted[:LONGEST_TAG]) if tag.casefold() not in tags)
        tags[free.casefold()] = free
    return list(tags.values())


def tagged(ending: str, tag: str) -> str:
    return ending.replace(".", f".{tag}.", 1) if tag else ending


def as_word(text: str) -> str:
    """Return a user's text as it can stand in a file's name."""
    return re.sub(r"[^\w+]+", "-", text).strip("-")


def numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{n}" for n in itertools.count(2))


def ending_of(output: str) -> str:
    """Return what follows the mark in an output's name, such as `mask.png`."""
    return output.rpartition(MARK)[2]


def is_output(path: Path) -> bool:
    name = path.name
    if name in (RECIPE, JOURNAL, LOCK) or (MARK in name and any(mark in name for mark in _MARKS)):
        return True
    return name in (RESULTS, OBJECTS) and starts_with(path, RESULTS_START)


def starts_with(path: Path, start: bytes) -> bool:
    """Look past the byte order mark and the quote that an editor or a spreadsheet may add."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113
        return False
    with path.open("rb") as file:
        return file.read(len(start) + 4).lstrip(b'\xef\xbb\xbf"').startswith(start)
