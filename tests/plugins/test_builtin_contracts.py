"""Every built-in component passes the checks that plugins are offered."""

import pickle

import attrs
import pytest

import thframe.testing
from thframe.recipe.structure import fields_of, structure, unstructure
from thframe.registry import KINDS, registry
from thframe.registry.declaration import check_declaration

BUILT_IN = [entry.component for kind in KINDS for entry in registry.built_in(kind).values()]
# A value for each option that has no default, by the option's name.
REQUIRED = {"criterion": "kapur"}

each_built_in = pytest.mark.parametrize("cls", BUILT_IN, ids=lambda cls: f"{cls.kind}-{cls.name}")


def example(cls):
    options = {f.alias: REQUIRED[f.alias] for f in fields_of(cls) if f.default is attrs.NOTHING}
    return structure({"use": cls.name, **options}, KINDS[cls.kind], "example")


@each_built_in
def test_it_keeps_the_contract_of_its_kind(cls):
    check_declaration(cls, (KINDS[cls.kind],))
    thframe.testing.check(example(cls))


@each_built_in
def test_it_survives_a_worker_and_a_saved_recipe(cls):
    component = example(cls)
    assert pickle.loads(pickle.dumps(component)) == component
    assert structure(unstructure(component), KINDS[cls.kind], "saved") == component


@each_built_in
def test_it_and_its_options_are_documented(cls):
    assert cls.__doc__
    assert [f.name for f in fields_of(cls) if not f.metadata.get("doc")] == []
