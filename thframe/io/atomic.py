"""Write files whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from thframe.core.errors import OutputError

PARTIAL_SUFFIX = ".partial"


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to. It takes the name `path` only if the block succeeds."""
    partial = _partial_name(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if partial.is_dir() and path.is_dir():  # a folder cannot be renamed over another
            remove(path.rename(_partial_name(path)))
        partial.replace(path)
    except OSError as error:
        raise OutputError(f"{path} cannot be written: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            remove(partial)


def _partial_name(path: Path) -> Path:
    return path.with_name(f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}")


def remove(path: Path) -> None:
    if path.is_dir():
        import shutil

        shutil.rmtree(path)
    else:
        path.unlink()
