"""Find the inputs in folders and globs."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from thframe.batch.names import is_output
from thframe.core.errors import InputError
from thframe.io.formats import HEAD_BYTES, format_of, is_zarr

SIDECARS = (
    *(".json", ".geojson", ".yaml", ".yml", ".toml", ".xml", ".md", ".html", ".pdf", ".log"),
    *(".py", ".ipynb", ".ijm", ".db", ".ini", ".tfw", ".pgw", ".jgw", ".prj", ".ovr", ".roi"),
    *(".jsonl", ".tex", "dicomdir"),
)
TEXTS = (".txt", ".csv", ".tsv", "")


def find_inputs(patterns: Sequence[str]) -> list[Path]:
    """Return each file once, in order. One that does not exist is kept, to fail in its turn."""
    found: list[Path] = []
    for pattern in patterns:
        matches = [] if os.path.lexists(pattern) else sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
        for path in map(Path, matches or [pattern]):
            if os.path.isdir(path) and not is_zarr(path):  # noqa: PTH112
                inside = list(_walk(path, [path.resolve()]))
                if not inside and len(patterns) == 1 and not matches:
                    raise InputError(f"{path}: the folder holds no images or histograms")
                found += inside
            elif not matches or _is_wanted(path):
                found.append(path)
    # A shell's `*` takes in the last run's outputs; they count only if nothing else is named.
    found = [path for path in found if not is_output(path)] or found
    if not found:
        raise InputError(f"{' '.join(patterns)}: no images or histograms were found")
    return list({os.path.abspath(path): path for path in found}.values())  # noqa: PTH100


def head_of(path: Path) -> bytes:
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b""


def _walk(folder: Path, roots: list[Path]) -> Iterator[Path]:
    """Follow links too, unless they lead into or above the `roots` that are being walked."""
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder  # so that it is reported like any input that cannot be read
        return
    for path in entries:
        if path.name.startswith(".") or is_output(path):
            continue
        if not path.is_dir() or is_zarr(path):
            yield from filter(_is_wanted, [path])
        elif not path.is_symlink():
            yield from _walk(path, roots)
        else:
            real = path.resolve()
            if not any(real.is_relative_to(root) or root.is_relative_to(real) for root in roots):
                yield from _walk(path, [*roots, real])


def _is_wanted(path: Path) -> bool:
    """Pass over notes and sidecars. Anything else is tried, so that no image is dropped unseen."""
    if path.name.lower().endswith(SIDECARS):
        return False
    if path.suffix.lower() not in TEXTS or not (head := head_of(path)):
        return True
    try:
        if format_of(head) != "tables":
            return True
    except InputError:
        return True
    from thframe.io.formats.tables import looks_like_table

    return looks_like_table(head)
