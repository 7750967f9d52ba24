"""Read the type of an option, for loading, messages, the reference and the schema."""

import types
import typing
from collections.abc import Mapping
from typing import Any, Literal

import attrs

from thframe.core.component import Component
from thframe.core.units import Length, Size

_TYPE_NAMES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    type(None): "null",
    Any: "anything",
}


def describe_type(kind: Any) -> str:
    """Say in words what a type accepts."""
    arguments = typing.get_args(kind)
    if is_literal(kind):
        *others, last = map(str, arguments)
        return f"{', '.join(others)} or {last}" if others else last
    if is_union(kind):
        words = " or ".join(map(describe_type, arguments))
        has_unit = any(map(is_quantity, arguments))
        return words.replace("a number", "a number in scales") if has_unit else words
    if is_sequence(kind):
        if length := fixed_length(kind):
            return f"a list of {length}: {', '.join(map(describe_type, arguments))}"
        return f"a list, each {describe_type(arguments[0])}"
    if is_component(kind):
        return f"{'an' if kind.kind[0] in 'aeiou' else 'a'} {noun_of(kind)}"
    if is_quantity(kind):
        return kind.described
    if attrs.has(kind) or is_mapping(kind):
        return "a mapping"
    return _TYPE_NAMES.get(kind) or f"a Python {getattr(kind, '__name__', kind)}"


def noun_of(base: type[Component]) -> str:
    """Return what to call a kind in a sentence."""
    if base.kind == "objects":
        return "objects component"
    return f"{base.kind} step" if base.kind in ("prepare", "refine") else base.kind


def fixed_length(kind: Any) -> int | None:
    """Return how many items a type such as `tuple[int, int]` holds."""
    arguments = typing.get_args(kind)
    return len(arguments) if typing.get_origin(kind) is tuple and ... not in arguments else None


def is_quantity(kind: Any) -> bool:
    return kind in (Length, Size)


def is_literal(kind: Any) -> bool:
    return typing.get_origin(kind) is Literal


def is_sequence(kind: Any) -> bool:
    return typing.get_origin(kind) in (tuple, list)


def is_mapping(kind: Any) -> bool:
    return (typing.get_origin(kind) or kind) in (dict, Mapping)


def is_union(kind: Any) -> bool:
    return typing.get_origin(kind) in (typing.Union, types.UnionType)


def is_component(kind: Any) -> bool:
    return isinstance(kind, type) and not typing.get_origin(kind) and issubclass(kind, Component)
