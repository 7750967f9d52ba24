"""Turn parts of file names into columns, by a pattern such as `{well}_s{site}`."""

import os
import re
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

from thframe.core.errors import RecipeError
from thframe.io.detection import stem_of

#: A field takes none of these that the pattern holds, so `{well}_s{site}` ends at underscores.
SEPARATORS = "_- "
_TOKEN = re.compile(r"\{[^{}]*\}|.", re.DOTALL)
_FIELD = re.compile(r"\{([^\W\d]\w*)(:d)?\}")


class NamePattern:
    """It may match anywhere in a name. With slashes, it also reads the folders above the file."""

    def __init__(self, text: str, taken: Collection[str] = ()) -> None:
        self._text, self._depth = text, text.count("/")
        self.columns: list[str] = []
        tokens = _TOKEN.findall(re.sub(r"\*+", "*", text))
        inside = f"[^/{re.escape(''.join(sign for sign in SEPARATORS if sign in tokens))}]"
        pieces: list[str] = []
        for token, following in pairwise([*tokens, ""]):
            if token[0] not in "{}":
                pieces.append("[^/]*?" if token == "*" else re.escape(token))
            elif self._add_column(token, taken):
                pieces.append(r"(\d+)")
            elif following.startswith("{") and not following.endswith(":d}"):
                raise self._fault(f"nothing parts {token} from {following}")
            else:
                pieces.append(f"({inside}+{'' if following in ('', '*') else '?'})")
        if not self.columns:
            raise self._fault("it names no column")
        self._expression = re.compile("".join(pieces))

    def values(self, path: Path) -> dict[str, str]:
        """Return each column's text, or nothing if the name does not match."""
        path = Path(os.path.abspath(path))  # noqa: PTH100, so that links keep their names
        folders = path.parent.parts[-self._depth :] if self._depth else ()
        for name in (stem_of(path), path.name):
            if found := self._expression.search("/".join([*folders, name])):
                return dict(zip(self.columns, found.groups(), strict=True))
        return {}

    def _add_column(self, token: str, taken: Collection[str]) -> bool:
        """Say whether the field takes only digits."""
        if not (field := _FIELD.fullmatch(token)):
            raise self._fault(f"{token} is not a field such as {{well}} or {{site:d}}")
        name = field[1]
        if name.casefold() in (*taken, *map(str.casefold, self.columns)):
            raise self._fault(f"there already is a column {name}; call this one {name}_id")
        self.columns.append(name)
        return bool(field[2])

    def _fault(self, cause: str) -> RecipeError:
        return RecipeError(f"the pattern {self._text!r} cannot be used: {cause}")
