"""Decide what becomes of the files that lie where a new result's are to go."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from thframe.batch.stored import Stored, is_repeat
from thframe.core.arrays import Array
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
    repeats = _is_same_result(folder, name, old, new, staged)
    others = [e for e in _endings_beside(old, new) if folder.has(f"{name}{MARK}{e}")]
    if repeats:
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
    ending = "" if file in folder["files"] else file.rpartition(MARK)[2]  # of one not on record
    if new and (
        content_digest(new) == content_digest(path)
        or (is_mask(ending) and _same_pixels(path, new))
        or (ending == "regions.csv" and _same_numbers(path, new))
    ):
        folder.claim(file)
        return False
    return True


def tell_kept(folder: OutputFolder, file: str) -> None:
    folder.tell(f"{folder.path / file} is not as thframe writes it, so it is kept; see --overwrite")


def is_mask(ending: str) -> bool:
    return ending.startswith(("mask.", "labels.", "objects."))


def _endings_beside(old: Stored | None, new: Stored) -> list[str]:
    """Return what may be there that this run has not written."""
    endings = [*old["endings"], *old["older"]] if old else []
    labels = [e.replace("mask", "labels", 1) for e in (*endings, *new["endings"]) if is_mask(e)]
    return [e for e in dict.fromkeys([*endings, *labels, *EXTRAS]) if e not in new["endings"]]


def _is_same_result(
    folder: OutputFolder, name: str, old: Stored | None, new: Stored, staged: Mapping[str, Path]
) -> bool:
    """Say whether the files under a name were made by these settings from this image."""
    if old is not None and (old["digests"] or not is_repeat(old, new)):
        return is_repeat(old, new)
    # No digest of the image is on record, so the mask must tell.
    ending = next(filter(is_mask, staged), None)
    if ending is None or not folder.has(file := f"{name}{MARK}{ending}"):
        return False
    there, made = _pixels(folder.path / file), _pixels(staged[ending])
    if there is None or made is None:
        return False
    is_corrected = old is not None and np.count_nonzero(there) != np.count_nonzero(made)
    return is_corrected or np.array_equal(there, made)


def _same_pixels(first: Path, second: Path) -> bool:
    """Compare masks whose bytes may differ only by the version of what wrote them."""
    one, other = _pixels(first), _pixels(second)
    return one is not None and other is not None and np.array_equal(one, other)


def _same_numbers(first: Path, second: Path) -> bool:
    """Say whether the second table starts with the first's columns, but for rounding."""
    try:
        (header, *rows), (other_header, *others) = (
            [line.split(",") for line in path.read_text("utf-8").splitlines()]
            for path in (first, second)
        )
        one, other = np.array(rows, float), np.array([r[: len(header)] for r in others], float)
    except (OSError, ValueError):
        return False
    is_alike = header == other_header[: len(header)] and one.shape == other.shape
    return is_alike and np.allclose(one, other, rtol=1e-12, atol=0)


def _pixels(path: Path) -> Array | None:
    try:
        image = read(path)
    except ThframeError:
        return None
    return image.pixels if isinstance(image, Image) else None
