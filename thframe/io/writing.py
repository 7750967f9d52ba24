"""Write a mask or a label image in the format that its name says."""

import os
from functools import cache
from pathlib import Path

from thframe.core.errors import OutputError
from thframe.core.file_format import OutputImage, Writer
from thframe.io.atomic import whole_file
from thframe.io.detection import image_among
from thframe.registry import Registration, registry


def writers(plugins: bool = True) -> dict[str, Writer]:
    """Return the writer for each suffix. A built-in one wins over a plugin's."""
    return _by_suffix(registry.entries(Writer.kind)) if plugins else _built_in_writers()


@cache
def _built_in_writers() -> dict[str, Writer]:
    return _by_suffix(registry.built_in(Writer.kind))


def _by_suffix(entries: dict[str, Registration]) -> dict[str, Writer]:
    found: dict[str, Writer] = {}
    for entry in entries.values():
        writer: Writer = entry.component()  # type: ignore[assignment]
        for suffix in writer.suffixes:
            found.setdefault(suffix, writer)
    return found


def mask_formats(plugins: bool = True) -> list[str]:
    """Return the suffixes that masks can be written with, without their first dot."""
    return [suffix[1:] for suffix in writers(plugins)]


def writer_of(path: Path) -> Writer:
    for plugins in (False, True):
        for suffix, writer in writers(plugins).items():
            if path.name.lower().endswith(suffix):
                return writer
    raise OutputError(f"{path} must end in one of {', '.join(writers())}")


def write(path: Path, image: OutputImage) -> None:
    writer = writer_of(path)
    if os.path.isdir(path):  # noqa: PTH112, as names may be too long
        found = image_among(sorted(path.iterdir()))
        if not (found and found[0].name == writer.name):
            raise OutputError(f"{path} is a folder, so it is kept; choose another name")
    with whole_file(path) as partial:
        writer.write(partial, image)
