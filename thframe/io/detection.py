"""Find the reader of a file by what it holds, whatever it is called."""

import logging
import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from thframe.core.errors import InputError
from thframe.core.file_format import HEAD_BYTES, Reader
from thframe.registry import BUILT_IN, registry
from thframe.registry.declaration import describe_error

_NUMBERED = re.compile(r"(.+)#(\d{1,9})", re.ASCII)


def readers(plugins: bool = True) -> Sequence[Reader]:
    """Return the built-in readers and then, if wanted, those of plugins."""
    return [*_built_in_readers(), *_plugin_readers()] if plugins else _built_in_readers()


def reader_of(path: Path) -> Reader:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        return _reader_of_folder(path)
    if not stat.S_ISREG(mode):
        raise InputError("this is a pipe or a device, not a file; save its contents first")
    with path.open("rb", buffering=0) as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise InputError("the file is empty; copy or export it again")
    built_in = next((r for r in readers(plugins=False) if r.recognizes(path, head)), None)
    # Plugins come first for any other name, since a format may build on a built-in one.
    if built_in and path.name.lower().endswith(built_in.suffixes):
        return built_in
    for reader in _plugin_readers():
        with _passing_over(reader):
            if reader.recognizes(path, head):
                return reader
    if built_in:
        return built_in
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
        with _passing_over(reader):
            if members := reader.members(entries):
                return reader, members
    return None


def split_number(path: Path) -> tuple[Path, int | None]:
    """Return the file and the number that `FILE#2` names. Any path that exists names itself."""
    match = _NUMBERED.fullmatch(path.name)
    if match is None or os.path.lexists(path):
        return path, None
    return path.with_name(match[1]), int(match[2])


def stem_of(path: Path) -> str:
    file, number = split_number(path)
    stem = Path(file.stem).stem if file.suffix == ".gz" else file.stem
    return stem + ("" if number is None else f"#{number}")


def has_known_suffix(path: Path) -> bool:
    return path.name.lower().endswith(_built_in_suffixes())


@contextmanager
def _passing_over(reader: Reader) -> Iterator[None]:
    """A reader that fails when it is asked about a file must not keep the others from it."""
    try:
        yield
    except Exception as error:
        logging.getLogger("thframe").warning(
            "thframe: %s was passed over: %s", reader.title, describe_error(error)
        )


@cache
def _built_in_readers() -> Sequence[Reader]:
    return [e.component() for e in registry.built_in(Reader.kind).values()]  # type: ignore[misc]


@cache
def _built_in_suffixes() -> tuple[str, ...]:
    return sum((reader.suffixes for reader in _built_in_readers()), ())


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
    for reader in readers():
        with _passing_over(reader):
            if reader.recognizes(folder, b""):
                return reader
    raise InputError("this is a folder whose files do not make one image; name a file in it")
