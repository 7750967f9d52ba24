"""Catch the mistakes that a component's class can hold before it ever runs."""

import inspect
import re
from functools import cache
from typing import Any

import attrs

from thframe.core.component import Component
from thframe.core.errors import PluginError
from thframe.core.file_format import Reader, Writer

_NAME = re.compile(r"[^\W\d][\w-]*")


def check_declaration(component: Any, bases: tuple[type[Component], ...]) -> None:
    """Raise `PluginError` unless `component` is a complete subclass of one of `bases`."""
    if isinstance(component, Component):
        raise PluginError(f"give the class {type(component).__name__}, not an instance of it")
    if not (isinstance(component, type) and issubclass(component, bases)):
        names = " or ".join(f"thframe.{base.__name__}" for base in bases)
        shown = getattr(component, "__name__", repr(component))
        raise PluginError(f"{shown} is not a subclass of {names}")
    if fault := _first_fault(component):  # type: ignore[arg-type]
        raise PluginError(f"{component.__name__} {fault}")


def describe_error(error: BaseException) -> str:
    """Return someone else's exception on one line."""
    return " ".join(f"{type(error).__name__}: {error}".split())


@cache
def _first_fault(component: Any) -> str:
    checks = (_name_fault, _option_fault, _method_fault, _format_fault)
    return next(filter(None, (check(component) for check in checks)), "")


def _name_fault(component: type[Component]) -> str:
    name = getattr(component, "name", None)
    if not isinstance(name, str):
        return 'needs a class attribute without an annotation: name = "..."'
    if not _NAME.fullmatch(name):
        return f"is named {name!r}; start with a letter, and go on with letters, digits and hyphens"
    return ""


def _option_fault(component: type[Component]) -> str:
    for cls in component.__mro__:
        if issubclass(cls, Component) and "__attrs_attrs__" not in vars(cls) and _declares(cls):
            return "has options, so it needs @attrs.frozen"
    try:
        fields = attrs.fields(attrs.resolve_types(component))
    except Exception as error:
        return f"has an annotation that cannot be resolved: {describe_error(error)}"
    for field in fields:
        if field.type is None:
            return f"must annotate its option, as in `{field.name}: int = ...`"
        if field.alias == "use":
            return "has an option called `use`, which recipes keep for the component's name"
    return ""


def _declares(cls: type) -> bool:
    """Say whether a class that attrs never saw has what look like options."""
    annotations = inspect.get_annotations(cls)
    return any(isinstance(value, type(attrs.field())) for value in vars(cls).values()) or any(
        name != "name" and "ClassVar" not in str(kind) for name, kind in annotations.items()
    )


def _method_fault(component: type[Component]) -> str:
    missing = [
        name
        for name, method in inspect.getmembers(component, inspect.isfunction)
        if method.__module__.startswith("thframe.core.")
        and "NotImplementedError" in method.__code__.co_names
    ]
    return f"must define {' and '.join(missing)}" if missing else ""


def _format_fault(component: type[Component]) -> str:
    if not issubclass(component, Reader | Writer):
        return ""
    if any(field.default is attrs.NOTHING for field in attrs.fields(component)):
        return "has an option without a default, which no recipe can give to a format"
    for attribute in ("suffixes", "sidecars"):
        endings = getattr(component, attribute, ())
        if not isinstance(endings, tuple) or any(str(end).lower() != end for end in endings):
            return f'must give its {attribute} as a tuple in lower case, such as (".abc",)'
    is_missing = issubclass(component, Writer) and not component.suffixes
    if is_missing or not all(suffix.startswith(".") for suffix in component.suffixes):
        return 'needs suffixes that start with a dot, such as (".abc",)'
    return ""
