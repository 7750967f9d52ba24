"""Lengths, areas and volumes with a unit, and the size of a pixel."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar, NamedTuple

import attrs

from thframe.core.errors import InputError, RecipeError
from thframe.core.geometry import Geometry, converted

_NUMBER = r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?"
_PHYSICAL = "[nNuUµμmMcCkK]?[mM]"


class Length(str):
    """A length with its unit, such as "3px" or "1.5um"."""

    pattern: ClassVar[str] = rf"^ *{_NUMBER} *([pP][xX]|{_PHYSICAL}) *$"
    described: ClassVar[str] = "a length such as 3px or 1.5um"


class Size(str):
    """An area or a volume with its unit, such as "50px", "20um2" or "100um3"."""

    pattern: ClassVar[str] = rf"^ *{_NUMBER} *([pP][xX](\^?[23²³])?|{_PHYSICAL}\^?[23²³]) *$"
    described: ClassVar[str] = "a size such as 50px, 20um2 or 100um3"


class Quantity(NamedTuple):
    number: float
    unit: str
    power: int


@lru_cache(maxsize=256)
def quantity(text: str, kind: type[Length] | type[Size]) -> Quantity:
    if not re.fullmatch(kind.pattern, text):
        raise RecipeError(f"must be a number or {kind.described}, not {text!r}")
    plain = text.lower().translate(str.maketrans("µμ²³", "uu23", " ^"))
    number, unit, power = re.split("(px|[a-df-z]+)", plain)
    return Quantity(float(number), unit, int(power or 1))


def pixel_sizes(geometry: Geometry | None, axes: str, text: str, unit: str) -> list[float]:
    """Return a pixel's size along each axis, in `unit`. `text` is the quantity that needs it."""
    spacing = geometry.spacing if geometry and geometry.unit else {}
    if missing := [axis for axis in axes if not spacing.get(axis)]:
        example = "2x0.5x0.5um" if "Z" in axes else "0.65um"
        raise InputError(
            f"{text.strip()} needs the size of a pixel, and the image gives none along "
            f"{' or '.join(missing)}; give --pixel-size {example} or pixel_size=, or use px"
        )
    assert geometry is not None
    return [converted(spacing[axis], geometry.unit, unit) for axis in axes]


def parse_pixel_size(given: str | Sequence[str]) -> tuple[dict[str, float], str]:
    """Return the sizes by axis, and their unit, of "0.65um", "2x0.5x0.5um" or ("2um", "500nm")."""
    texts = re.split("[xX×,]", given) if isinstance(given, str) else given
    texts = [str(text) for text in texts] if isinstance(texts, Sequence) else []
    try:
        unit = quantity(texts[-1], Length).unit
        sizes = [quantity(t + unit * bool(re.fullmatch(_NUMBER, t.strip())), Length) for t in texts]
        numbers = [converted(size.number, size.unit, unit) for size in sizes]
    except (RecipeError, KeyError, IndexError):
        numbers = []
    has_decimal_comma = re.fullmatch(r"[^,.]*\d,\d[^,.]*", str(given))
    if not 1 <= len(numbers) <= 3 or not all(numbers) or unit == "px" or has_decimal_comma:
        raise RecipeError(
            f"the pixel size must be such as 0.65um, or 2x0.5x0.5um for Z, Y and X, not {given!r}"
        )
    numbers = numbers * 2 if len(numbers) == 1 else numbers
    return dict(zip("ZYX"[-len(numbers) :], numbers, strict=True)), unit


def with_pixel_size(geometry: Geometry | None, given: str | Sequence[str]) -> Geometry:
    """Return a geometry with the user's pixel size. The file's step along Z stays unless given."""
    sizes, unit = parse_pixel_size(given)
    geometry = geometry or Geometry()
    kept = {axis: step for axis, step in geometry.spacing.items() if axis not in "ZYX"}
    if "Z" in geometry.spacing and geometry.unit:
        kept["Z"] = converted(geometry.spacing["Z"], geometry.unit, unit)
    return attrs.evolve(geometry, spacing=kept | sizes, unit=unit)
