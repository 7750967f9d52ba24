"""Lay a variant over a recipe, for `extends` and `--set`."""

from collections.abc import Mapping
from typing import Any

from thframe.core.errors import RecipeError
from thframe.recipe.document import Items, Table, parse, place_of

COMPONENT_KEY = "use"


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Table:
    """Return `base` with `changes`. A component keeps its other options unless it is renamed."""
    merged = Table(base)
    merged.places = dict(getattr(base, "places", {}))
    for key, value in changes.items():
        merged[key] = _merge_value(base.get(key), value, place_of(changes, key))
        merged.places[key] = place_of(changes, key)
    return merged


def _merge_value(old: Any, new: Any, place: str) -> Any:
    if isinstance(old, list | tuple) and isinstance(new, Mapping) and COMPONENT_KEY not in new:
        return _merge_items(old, new, place)
    if isinstance(old, str) and isinstance(new, Mapping):
        old = {COMPONENT_KEY: old}
    if not isinstance(old, Mapping):
        return new
    name = old.get(COMPONENT_KEY)
    if isinstance(new, Mapping):
        return merge(old, new) if new.get(COMPONENT_KEY, name) == name else new
    return old if isinstance(new, str) and new == name else new


def _merge_items(old: list[Any] | tuple[Any, ...], new: Mapping[str, Any], place: str) -> Items:
    """Change items of a list, each picked by its position from 0 or by its name."""
    items = Items(old)
    items.places = dict(getattr(old, "places", {}))
    names = [item.get(COMPONENT_KEY) if isinstance(item, Mapping) else item for item in old]
    for key, value in new.items():
        index = int(key) if str(key).isdecimal() else names.index(key) if key in names else -1
        if not 0 <= index < len(items):
            listed = ", ".join(map(str, names)) or "nothing"
            raise RecipeError(
                f"{place or 'recipe'}: no item {key!r} in the list; it holds {listed}"
            )
        items[index], items.places[index] = _merge_value(items[index], value, place), place
    return items


def nest(path: str, value: Any, place: str) -> Table:
    """Return the change that sets a dotted path, such as `optimizer.population`."""
    for key in reversed(path.split(".")):
        value = Table({key: value})
        value.places[key] = place
    return value


def parse_setting(setting: str) -> Table:
    """Return the change for one `--set KEY=VALUE`, whose value is YAML."""
    path, equals, text = setting.partition("=")
    if not equals or not path.strip():
        raise RecipeError(f"--set {setting}: write KEY=VALUE, as in optimizer.population=50")
    return nest(path.strip(), parse(text, f"--set {path}"), f"--set {path}")
