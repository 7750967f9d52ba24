"""Decide what becomes of the files that lie where a new result's are to go."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from thframe.batch.stored import Stored, is_repeat
from thframe.core.errors import OutputError, ThframeError
from thframe.core.image import Image
from thframe.io.reading import read
from thframe.outputs.digests import content_digest
from thframe.outputs.folder import MARK, OutputFolder

#: Looked for beside every mask, since 0.1.0 did not record them.
EXTRAS = ("contours.geojson", "regions.csv", "plot.png")


def put_result(
    folder: OutputFolder, name: str, old: Stored | None, new: Stored, staged: Mapping[str, Path]
) -> tuple[dict[str, Path | None], dict[str, str]]:
    """Return the files to publish or to remove, and the digests of the new ones that give way.

    Raises `OutputError` if a corrected mask would be left with another result's row.
    """
    repeats = old is not None and is_repeat(old, new)
    others = [e for e in _endings_beside(old, new) if folder.has(f"{name}{MARK}{e}")]
    if repeats or (old is None and any(folder.has(f"{name}{MARK}{e}") for e in [*staged][:1])):
        new["older"], others = others, []
    files: dict[str, Path | None] = {}
    withheld: dict[str, str] = {}
    for ending, path in [*staged.items(), *((ending, None) for ending in others)]:
        file = f"{name}{MARK}{ending}"
        if path is None and folder.is_input(file):
            continue
        folder.prepare(file)
        if not folder.overwrite and holds_other_work(folder, file, path):
            written = folder["files"].get(file)
            if path and (repeats or written == content_digest(path)):
                tell_kept(folder, file)
                withheld[file] = written or content_digest(path)
                continue
            if written and is_mask(ending):
                raise OutputError(
                    f"{folder.path / file} was changed since thframe wrote it, so it is kept with "
                    "its result; move it away, or give --overwrite"
                )
        files[file] = path
    return files, withheld


def holds_other_work(folder: OutputFolder, file: str, new: Path | None) -> bool:
    """Say whether a file is neither as thframe wrote it, nor like the one to take its place."""
    if not folder.is_edited(file):
        return False
    path = folder.path / file
    is_unknown_mask = file not in folder["files"] and is_mask(file.rpartition(MARK)[2])
    if new and (
        content_digest(new) == content_digest(path) or (is_unknown_mask and _same_pixels(path, new))
    ):
        folder.claim(file)
        return False
    return True


def tell_kept(folder: OutputFolder, file: str) -> None:
    folder.tell(f"{folder.path / file} is not as thframe writes it, so it is kept; see --overwrite")


def is_mask(ending: str) -> bool:
    return ending.startswith(("mask.", "labels."))


def _endings_beside(old: Stored | None, new: Stored) -> list[str]:
    """Return what may be there that this run has not written."""
    endings = [*old["endings"], *old["older"]] if old else []
    labels = [e.replace("mask", "labels", 1) for e in (*endings, *new["endings"]) if is_mask(e)]
    return [e for e in dict.fromkeys([*endings, *labels, *EXTRAS]) if e not in new["endings"]]


def _same_pixels(first: Path, second: Path) -> bool:
    """Compare masks whose bytes may differ only by the version of what wrote them."""
    try:
        one, other = read(first), read(second)
    except ThframeError:
        return False
    if not isinstance(one, Image) or not isinstance(other, Image):
        return False
    return np.array_equal(one.pixels, other.pixels)
