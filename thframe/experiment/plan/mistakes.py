"""Give a mistake the file and line where it was written."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from thframe.core.errors import RecipeError, ThframeError

_PLACED = re.compile(r".+?:\d+: ")


@contextmanager
def at(place: str, key: str) -> Iterator[None]:
    """Put `place` and `key` before the message of a mistake that has no place of its own."""
    try:
        yield
    except ThframeError as error:
        if _PLACED.match(str(error)) or str(error).startswith(f"{place}: "):
            raise
        raise RecipeError(f"{place}: {key}: {str(error).removeprefix('recipe: ')}") from None
