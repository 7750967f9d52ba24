"""Find the reader of a file by what it holds, whatever it is called."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from thframe.core.errors import InputError
from thframe.core.file_format import HEAD_BYTES, Reader
from thframe.registry import BUILT_IN, registry


def readers(plugins: bool = True) -> list[Reader]:
    """Return the built-in readers and then, if wanted, those of plugins."""
    entries = registry.entries(Reader.kind) if plugins else registry.built_in(Reader.kind)
    return [entry.component() for entry in entries.values()]  # type: ignore[misc]


def reader_of(path: Path) -> Reader:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        return _reader_of_folder(path)
    if not stat.S_ISREG(mode):
        raise InputError("this is a pipe or a device, not a file; save its contents first")
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise InputError("the file is empty; copy or export it again")
    built_in = next((r for r in readers(plugins=False) if r.recognizes(path, head)), None)
    # Plugins come first for any other name, since a format may build on a built-in one.
    if built_in and path.name.lower().endswith(built_in.suffixes):
        return built_in
    if reader := next((r for r in _plugin_readers() if r.recognizes(path, head)), built_in):
        return reader
    if head.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise InputError("this is an archive or a workbook; unpack it, or save the sheet as CSV")
    faults = "".join(f" [{problem}]" for problem in registry.problems())
    raise InputError(
        "the format is not one that thframe reads; export it as one of `thframe list readers`"
        + faults
    )


def image_among(entries: Sequence[Path]) -> tuple[Reader, Collection[Path]] | None:
    """Return those of a folder's entries that make one image, if any do, with their reader."""
    for reader in _folder_readers(entries):
        if members := reader.members(entries):
            return reader, members
    return None


def split_number(path: Path) -> tuple[Path, int | None]:
    """Return the file and the number that `FILE#2` names. Any path that exists names itself."""
    match = re.fullmatch(r"(.+)#(\d{1,9})", path.name, re.ASCII)
    if match is None or os.path.lexists(path):
        return path, None
    return path.with_name(match[1]), int(match[2])


def has_known_suffix(path: Path) -> bool:
    return path.name.lower().endswith(sum((r.suffixes for r in readers(plugins=False)), ()))


def _plugin_readers() -> list[Reader]:
    entries = registry.entries(Reader.kind).values()
    return [e.component() for e in entries if e.origin != BUILT_IN]  # type: ignore[misc]


def _folder_readers(entries: Sequence[Path]) -> Iterator[Reader]:
    yield from readers(plugins=False)
    if not all(map(has_known_suffix, entries)):  # or no plugin need be imported
        yield from _plugin_readers()


def _reader_of_folder(folder: Path) -> Reader:
    entries = sorted(folder.iterdir())
    if found := image_among(entries):
        return found[0]
    if reader := next((r for r in readers() if r.recognizes(folder, b"")), None):
        return reader
    raise InputError("this is a folder whose files do not make one image; name a file in it")
