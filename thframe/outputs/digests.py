"""Short codes that change when a file's bytes do, or a component's code."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from thframe.core.component import Component

CHUNK_BYTES = 1 << 16
UNREADABLE = "unreadable"


def content_digest(path: Path, algorithm: Callable[..., Any] = xxh3_128) -> str:
    """Digest a file, or the names and files in a folder such as a Zarr store."""
    if os.path.isdir(path):  # noqa: PTH112, as names may be too long
        members = sorted(member for member in path.rglob("*") if member.is_file())
        listing = [(m.relative_to(path).parts, content_digest(m, algorithm)) for m in members]
        return digest(listing, algorithm=algorithm)
    if not os.path.isfile(path):  # noqa: PTH113, as a pipe might never end
        return UNREADABLE
    state = algorithm()
    try:
        with path.open("rb", buffering=0) as file:
            while chunk := file.read(CHUNK_BYTES):
                state.update(chunk)
    except OSError:
        return UNREADABLE
    return state.hexdigest()


def digest(*parts: object, algorithm: Callable[..., Any] = xxh3_128) -> str:
    return algorithm(ascii(parts).encode()).hexdigest()[:32]


def foreign_classes(components: Iterable[Component]) -> list[type]:
    """Return the classes, bases included, whose code thframe's version says nothing about."""
    classes = [cls for component in components for cls in type(component).__mro__]
    return [cls for cls in classes if cls.__module__.split(".")[0] not in ("thframe", "builtins")]


def code_digest(cls: type) -> str:
    """Digest the script or package that defines a class, or else the class itself."""
    from hashlib import sha256

    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if file is None or "<locals>" in cls.__qualname__ or not Path(file).is_file():
        import cloudpickle

        return sha256(cloudpickle.dumps(cls)).hexdigest()
    package = sys.modules.get(cls.__module__.partition(".")[0])
    folders = getattr(package, "__path__", ()) if getattr(package, "__file__", None) else ()
    files = {Path(file), *(path for folder in folders for path in Path(folder).rglob("*.py"))}
    contents = [content_digest(path, sha256) for path in sorted(files)]
    return digest(cls.__qualname__, contents, algorithm=sha256)
