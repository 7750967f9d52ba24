"""Turn whatever a decoder raises into a message for the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from thframe.core.errors import InputError, ThframeError


def truncated(detail: object) -> InputError:
    return InputError(f"the file is truncated or damaged ({detail}); copy or export it again")


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Put the input's name before any fault, since decoders raise errors of every type."""
    try:
        yield
    except ThframeError as error:
        if not name or str(error).startswith(f"{name}: "):
            raise
        raise InputError(f"{name}: {error}") from error
    except Exception as error:
        if not name:
            raise
        if isinstance(error, MemoryError):
            raise InputError(f"{name}: there is not enough memory to read it") from error
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name}: cannot be read: {error.strerror}") from error
        detail = " ".join(str(error).split())[:300] or type(error).__name__
        raise InputError(f"{name}: {truncated(detail)}") from error


def extra(module: str, name: str) -> Any:
    """Import an optional library, or name the extra that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"this format needs the extra {name!r}; install it with: pip install 'thframe[{name}]'"
        ) from error
