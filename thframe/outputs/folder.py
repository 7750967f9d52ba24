"""An output folder, in which thframe replaces only what it wrote and nobody has changed since.

Its journal holds sections of keys and values: `files` has the digest of each file as it was
written, and the others are the commands' own. A file is first written under a hidden name. One line
then records it, with the renames that are to follow, so the next run can finish them after a kill.
"""

import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import locket

from thframe.core.errors import OutputError
from thframe.io.atomic import is_partial, partial_path, remove, writing
from thframe.outputs.digests import content_digest
from thframe.outputs.journal import Journal, Line

FORMAT = 1
JOURNAL, LOCK = "thframe.jsonl", ".thframe.lock"
#: In the names of outputs, so that they are never taken for inputs.
MARK = ".thframe-"
KEPT = f"{MARK}kept-"
LOCK_SECONDS = 0.5  # the workers of a killed run hold the lock for a moment


def _log(message: str) -> None:
    import logging

    logging.getLogger("thframe").warning(message)


class OutputFolder:
    """Use it in a `with`, which shuts other runs out. Names are relative, with forward slashes.

    Args:
        overwrite: Whether files that are not as thframe wrote them are replaced too.
        inputs: Files that are being read, and are kept in any case.
        tell: Shows the user what was kept.
    """

    def __init__(
        self,
        path: Path,
        overwrite: bool = False,
        inputs: Collection[Path] = (),
        tell: Callable[[str], None] = _log,
    ) -> None:
        self.path, self.overwrite, self.tell = path, overwrite, tell
        self._inputs, self._prepared = inputs, ""
        self._journal = Journal(path / JOURNAL, FORMAT)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            try:
                with writing(self.path):
                    self.path.mkdir(parents=True, exist_ok=True)
                    lock = locket.lock_file(
                        os.path.realpath(self.path / LOCK), timeout=LOCK_SECONDS
                    )
                    stack.enter_context(lock)
            except locket.LockError:
                raise OutputError(
                    f"another run is writing to {self.path}; wait for it, or choose another folder"
                ) from None
            self._load()
            self._remove_partials()
            self._unlock = stack.pop_all().close
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.settle()
            self._remove_partials()
            if self._entries > 2 * sum(map(len, self._sections.values())):
                sections = self._sections.items()
                self._journal.replace({s: {k: v}} for s, held in sections for k, v in held.items())
            elif self._ends_with_moves:
                self._journal.append([{}])  # so that they are not looked at again
        finally:
            self._unlock()

    def __getitem__(self, section: str) -> Mapping[str, Any]:
        return self._sections[section]

    def has(self, name: str) -> bool:
        return os.access(f"{self.path}/{name}", os.F_OK)  # asked so often that a Path would be felt

    def is_input(self, name: str) -> bool:
        return self.has(name) and _identity(self.path / name) in self._input_identities

    @cached_property
    def _input_identities(self) -> set[object]:
        return {*map(_identity, self._inputs)} - {None}

    def is_edited(self, name: str) -> bool:
        """Say whether a file is there that thframe did not write, or not so."""
        return self._digest(name) not in (None, self["files"].get(name))

    def claim(self, name: str) -> None:
        """Take a file as thframe's own, once it is known that to replace it loses nothing."""
        self._sections["files"][name] = content_digest(self.path / name)

    def stage(self, ending: str = "") -> Path:
        """Return where to write a file for `publish`."""
        return partial_path(self.path, ending)

    def prepare(self, name: str) -> None:
        """Make a file's folder, and raise if the file cannot be put there."""
        if name == self._prepared:
            return
        path = self._inside(name)
        if self.is_input(name):
            raise OutputError(f"{path} is an input, so it is kept; choose another -o")
        with writing(path):
            if "/" in name:
                path.parent.mkdir(parents=True, exist_ok=True)
                if not os.access(path.parent, os.W_OK):
                    raise PermissionError("its folder is read-only")
            with suppress(FileNotFoundError):
                path.lstat()  # raises if the name is too long
        self._prepared = name

    def write(self, name: str, data: bytes, keep_old: bool = False) -> None:
        with writing(self.path / name):
            (staged := self.stage()).write_bytes(data)
        self.publish({name: staged}, keep_old)

    def publish(
        self, staged: Mapping[str, Path | None], keep_old: bool = False, **changes: Line
    ) -> None:
        """Name staged files, and change keys of sections, all as one. None removes a file or a key.

        A file that is in the way and edited, or any if `keep_old`, is renamed instead.
        """
        files, moves = changes.setdefault("files", {}), []
        for name, new in sorted(staged.items(), key=lambda pair: pair[1] is not None):
            self.prepare(name)
            files[name] = content_digest(new) if new else None
            old = self._digest(name)
            is_ours = old == files[name] or (old == self["files"].get(name) and not keep_old)
            moves.append([new and new.name, name, old if is_ours or self.overwrite else None])
        line: Line = {section: held for section, held in changes.items() if held}
        self._is_settled = False
        self._journal.append([line | {"moves": moves} if moves else line])
        self._enter(line)
        self._finish(moves)

    def settle(self) -> None:
        """Finish a `publish` that an error or Ctrl-C broke off."""
        if not self._is_settled:
            self._load()

    def _load(self) -> None:
        self._sections: dict[str, Line] = defaultdict(dict)
        self._entries, moves = 0, []
        for line in self._journal.read():
            moves = line.pop("moves", [])
            self._enter(line)
        self._finish(moves)

    def _enter(self, line: Line) -> None:
        for section, changes in line.items():
            held = self._sections[section]
            self._entries += len(changes)
            for key, value in changes.items():
                if value is None:
                    held.pop(key, None)
                else:
                    held[key] = value

    def _finish(self, moves: list[Any]) -> None:
        """Make the renames that are still to do. Only a file with the digest `old` may go."""
        for staged, name, old in moves:
            path, new = self._inside(name), staged and self._inside(staged)
            is_waiting = bool(new) and self.has(staged)
            with writing(path):
                found = self._digest(name)
                if found and found != old and (is_waiting or not new):
                    self._set_aside(name)
                elif found and found == old and not is_waiting:
                    if old != self["files"].get(name):  # else the new file is just like the old
                        remove(path)
                elif found and is_waiting and (path.is_dir() or new.is_dir()):
                    remove(path)  # a folder cannot be renamed over
                if is_waiting:
                    new.replace(path)
        self._is_settled, self._ends_with_moves = True, bool(moves)

    def _digest(self, name: str) -> str | None:
        return content_digest(self.path / name) if self.has(name) else None

    def _set_aside(self, name: str) -> None:
        path = self.path / name
        start, mark, end = path.name.rpartition(MARK)
        start, end = (start, f".{end}") if mark else (path.stem, path.suffix)
        places = (path.with_name(f"{start}{KEPT}{n}{end}") for n in itertools.count(1))
        kept = path.rename(next(itertools.filterfalse(os.path.lexists, places)))
        self.tell(f"{path} may hold work of yours, so it is kept as {kept.name}")

    def _inside(self, name: str) -> Path:
        if not is_inside(name):
            raise OutputError(f"{self._journal.path} names {name}, which is outside its folder")
        return self.path / name

    def _remove_partials(self) -> None:
        with writing(self.path):
            for name in filter(is_partial, os.listdir(self.path)):  # noqa: PTH208, for speed
                remove(self.path / name)


def _identity(path: Path) -> object:
    """Return what is the same for all names of a file, as `os.path.samefile` does."""
    with suppress(OSError, ValueError):
        state = path.stat()
        return (state.st_dev, state.st_ino) if state.st_ino else os.path.realpath(path)
    return None


def is_inside(name: str) -> bool:
    parts = name.replace(os.sep, "/").split("/")
    return bool(parts[0]) and ".." not in parts and not os.path.splitdrive(name)[0]
