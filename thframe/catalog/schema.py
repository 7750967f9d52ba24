"""A JSON Schema for recipes and experiments, from the declarations of what is installed.

It is draft 7, which editors know best. Whether components suit each other is left to `check`.
"""

import json
import typing
from typing import Any

import attrs

from thframe.catalog.describing import components, default_of, doc_of
from thframe.core.file_format import Reader, Writer
from thframe.experiment.plan.spec import TUNED, Experiment, Tuning
from thframe.recipe import Recipe, shipped_recipes
from thframe.recipe.annotations import (
    fixed_length,
    is_component,
    is_literal,
    is_mapping,
    is_quantity,
    is_sequence,
    is_union,
)
from thframe.recipe.structure import fields_of
from thframe.registry import KINDS

Schema = dict[str, Any]

_TYPES = {int: "integer", bool: "boolean", str: "string", type(None): "null"}
_LIMITS = {
    "minimum": "minimum",
    "maximum": "maximum",
    "above": "exclusiveMinimum",
    "below": "exclusiveMaximum",
}
# Readers of YAML 1.1 take 1e-15 for text.
_NUMBER = {"type": ["number", "string"], "pattern": r"^[-+]?[0-9]*\.?[0-9]+[eE][-+]?[0-9]+$"}


def json_schema(of: str | None = None) -> Schema:
    """Return the schema of a "recipe", an "experiment" or, by default, either."""
    definitions = {"recipe": _recipe(), "experiment": _experiment()}
    for kind in (kind for kind in KINDS if kind not in (Reader.kind, Writer.kind)):
        for partial in (False, True):
            definitions[_definition(kind, partial)] = _component(kind, partial)
    either = {
        "if": {"anyOf": [{"required": ["data"]}, {"required": ["recipes"]}]},
        "then": _reference("experiment"),
        "else": _reference("recipe"),
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": f"thframe {of or 'recipe or experiment'}",
        **({"allOf": [_reference(of)]} if of else either),
        "definitions": definitions,
    }


def _recipe(**other_keys: Schema) -> Schema:
    """Under `extends`, whatever is left out may be inherited."""
    keys = {
        "extends": {"description": "The recipe that this one changes.", **_recipe_name()},
        "run": {"description": "A record of a run, which has no effect.", "type": "object"},
        **other_keys,
    }
    return {
        "if": {"required": ["extends"]},
        "then": _record(Recipe, True, keys),
        "else": _record(Recipe, False, keys),
    }


def _recipe_name() -> Schema:
    return {"anyOf": [{"enum": list(shipped_recipes())}, {"type": "string", "pattern": r"[./\\]"}]}


def _experiment() -> Schema:
    name = {"description": "What tables call it.", "type": ["string", "number"]}
    tuning: Schema = _record(Tuning, False, {}) | {"type": ["object", "null"]}
    tuning["properties"]["start"]["anyOf"] = [
        _recipe_name(),
        _reference("recipe"),
        {"type": "null"},
    ]
    tuned = {"properties": {"name": name, "tune": tuning}, "additionalProperties": False}
    in_place = {
        "type": "object",
        "if": {"required": ["tune"]},
        "then": tuned,
        "else": _recipe(name=name),
    }
    slots = {
        field.name: _one_or_many(_type(field.type, partial=True)) for field in fields_of(Recipe)
    }
    keys = {
        "recipes": _one_or_many({"anyOf": [_recipe_name(), {"const": TUNED}, in_place]}),
        "vary": {"type": ["object", "null"], "properties": slots},
    }
    schema = _record(Experiment, False, {})
    for key, narrower in keys.items():
        schema["properties"][key] = {**schema["properties"][key], "allOf": [narrower]}
    return schema


def _component(kind: str, partial: bool) -> Schema:
    """A name, or a mapping with `use`. A `partial` one changes another, so it may lack any key."""
    classes = components(KINDS[kind])
    names = {name: {"const": name, "description": doc_of(cls)} for name, cls in classes.items()}
    bare = [names[name] for name, cls in classes.items() if partial or not _required(cls)]
    mapping: Schema = {"type": "object", "properties": {"use": _any_of(list(names.values()))}}
    rules: list[Schema] = [
        {
            "if": {"properties": {"use": {"const": name}}, "required": ["use"]},
            "then": _record(cls, partial, {"use": {}}),
        }
        for name, cls in classes.items()
    ]
    unnamed = [_record(cls, True, {}) for cls in classes.values()] if partial else []
    rules.append({"if": {"required": ["use"]}, "else": _any_of(unnamed)})
    return _any_of([*bare, {**mapping, "allOf": rules}])


def _record(cls: type, partial: bool, other_keys: Schema) -> Schema:
    properties = {str(field.alias): _option(field, partial) for field in fields_of(cls)}
    hyphenated = {
        f"^{key.replace('_', '-')}$": schema for key, schema in properties.items() if "_" in key
    }
    return {
        "type": "object",
        "properties": other_keys | properties,
        **({"patternProperties": hyphenated} if hyphenated else {}),
        "required": [] if partial else _required(cls),
        "additionalProperties": False,
    }


def _required(cls: type) -> list[str]:
    return [str(field.alias) for field in fields_of(cls) if field.default is attrs.NOTHING]


def _option(field: "attrs.Attribute[Any]", partial: bool) -> Schema:
    # A default component is changed by a mapping just as an inherited one is.
    schema = _type(field.type, partial or is_component(type(field.default)))
    schema = {"allOf": [schema]} if "$ref" in schema else schema  # or its neighbours are ignored
    schema |= {word: field.metadata[key] for key, word in _LIMITS.items() if key in field.metadata}
    if "doc" in field.metadata:
        schema["description"] = field.metadata["doc"]
    if (default := default_of(field)) is not attrs.NOTHING:
        schema["default"] = json.loads(json.dumps(default, default=repr), parse_constant=str)
    return schema


def _type(kind: Any, partial: bool) -> Schema:
    arguments = typing.get_args(kind)
    if is_literal(kind):
        return {"enum": list(arguments)}
    if is_union(kind):
        return _any_of([_type(member, partial) for member in arguments])
    if is_sequence(kind):
        return _sequence(kind, partial)
    if is_mapping(kind):
        values = _type(arguments[1], partial) if arguments else {}
        return {"type": "object", "additionalProperties": values}
    if is_component(kind):
        return _reference(_definition(kind.kind, partial))
    if attrs.has(kind):
        return _record(kind, partial, {})
    if is_quantity(kind):
        return {"type": "string", "pattern": kind.pattern}
    if kind is float:
        return dict(_NUMBER)
    return {"type": _TYPES[kind]} if kind in _TYPES else {}


def _sequence(kind: Any, partial: bool) -> Schema:
    arguments = typing.get_args(kind)
    if length := fixed_length(kind):
        items = [_type(argument, False) for argument in arguments]
        return {"type": "array", "items": items, "minItems": length, "maxItems": length}
    forms = [_one_or_many(_type(arguments[0], False)), {"type": "null"}]
    if partial:  # changes to items, by position or name
        changed = _type(arguments[0], True)
        by_item = {"type": "object", "not": {"required": ["use"]}, "additionalProperties": changed}
        forms += [changed, by_item]
    return _any_of(forms)


def _one_or_many(item: Schema) -> Schema:
    return _any_of([{"type": "array", "items": item}, item])


def _any_of(schemas: list[Schema]) -> Schema:
    return {"anyOf": schemas} if schemas else {"not": {}}


def _definition(kind: str, partial: bool) -> str:
    return f"{kind}-change" if partial else kind


def _reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}
