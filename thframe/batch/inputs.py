"""Find the inputs in folders and globs."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from thframe.batch.names import is_output
from thframe.core.errors import InputError
from thframe.io.discovery import images_in, is_wanted, members_of_image


def find_inputs(patterns: Sequence[str]) -> list[Path]:
    """Return each input once, in order. One that does not exist is kept, to fail in its turn."""
    found: list[Path] = []
    for pattern in patterns:
        matches = [] if os.path.lexists(pattern) else sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
        for path in map(Path, matches or [pattern]):
            if os.path.isdir(path):  # noqa: PTH112
                inside = list(_walk(path, [path.resolve()]))
                if not inside and len(patterns) == 1 and not matches:
                    raise InputError(f"{path}: the folder holds no images or histograms")
                found += inside
            elif not matches or is_wanted(path):
                found.append(path)
    # A shell's `*` takes in the last run's outputs; they count only if nothing else is named.
    found = [path for path in found if not is_output(path)] or found
    if not found:
        raise InputError(f"{' '.join(patterns)}: no images or histograms were found")
    found = [image for path in found for image in images_in(path)]
    return list({os.path.abspath(path): path for path in found}.values())  # noqa: PTH100


def _walk(folder: Path, roots: list[Path]) -> Iterator[Path]:
    """Follow links too, unless they lead into or above the `roots` that are being walked."""
    try:
        entries = sorted(folder.iterdir(), key=os.path.normcase)
    except OSError:
        yield folder  # so that it is reported like any input that cannot be read
        return
    if members := members_of_image(entries):
        yield folder
    for path in entries:
        if path in members or path.name.startswith(".") or is_output(path):
            continue
        if not path.is_dir():
            yield from filter(is_wanted, [path])
        elif not path.is_symlink():
            yield from _walk(path, roots)
        else:
            real = path.resolve()
            if not any(real.is_relative_to(root) or root.is_relative_to(real) for root in roots):
                yield from _walk(path, [*roots, real])
