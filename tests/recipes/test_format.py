"""Recipes as people save and type them, and how variants merge."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import thframe
from thframe import load_recipe
from thframe.recipe import shipped_recipes
from thframe.recipe.document import dump, parse
from thframe.recipe.merging import merge
from thframe.recipe.structure import unstructure

CLEAN = """\
description: Rényi
optimizer:
  use: csa
  tolerance: 1e-15
selector: {use: search, criterion: renyi}
foreground: dark
"""
SAVED = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "utf-16-le": codecs.BOM_UTF16_LE + CLEAN.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "markers": f"---\n{CLEAN}...\n",
    "trailing spaces": CLEAN.replace("\n", "  \n\n"),
    "capitals": CLEAN.replace("csa", "CSA").replace("dark", "Dark"),
    "shared keys": CLEAN.replace("use: csa", "<<: {use: csa, tolerance: 1}"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_means_the_same_however_it_is_saved(write, content):
    recipe = load_recipe(write(content))
    assert (recipe.description, recipe.optimizer.tolerance) == ("Rényi", 1e-15)
    assert recipe == load_recipe(write(CLEAN, "clean.yaml"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lines_are_counted_in_windows_files(write, encoding):
    with pytest.raises(thframe.RecipeError, match=r"^mine\.yaml:3: classes"):
        load_recipe(write("extends: otsu\r\n\r\nclasses: 1\r\n".encode(encoding)))


def test_a_bare_description_is_empty(write):
    assert load_recipe(write("extends: otsu\ndescription:\n")).description == ""


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("1e-15", 1e-15), ("010", 10), ("10_000", 10_000), (".5", 0.5), ("'1'", "1")],
        *[
            ("no", "no"),
            ("True", True),
            ("~", None),
            ("1:30", "1:30"),
            ("2021-09-16", "2021-09-16"),
        ],
    ],
)
def test_scalars_follow_yaml_1_2(text, value):
    parsed = parse(text, "text")
    assert (parsed, type(parsed)) == (value, type(value))


PLAIN = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
    | st.sampled_from(["1e5", "010", "no", "NULL", "<<", "=", "\x85"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(PLAIN)
def test_what_is_written_reads_back(value):
    assert parse(dump({"key": value}), "text") == {"key": value}


@pytest.mark.parametrize("name", shipped_recipes())
def test_a_shipped_recipe_reads_back_from_its_full_form(write, name):
    assert load_recipe(write(load_recipe(name).to_yaml())) == load_recipe(name)


CSA = {"use": "csa", "step": 2}


@pytest.mark.parametrize(
    ("old", "new", "merged"),
    [
        (CSA, {"population": 9}, CSA | {"population": 9}),
        (CSA, {"use": "csa", "population": 9}, CSA | {"population": 9}),
        (CSA, "csa", CSA),
        (CSA, "CSA", CSA),
        (CSA, "pso", "pso"),
        (CSA, {"use": "pso"}, {"use": "pso"}),
        (CSA, None, None),
        ("csa", {"step": 2}, CSA),
        ({"use": "a", "b_c": 1}, {"b-c": 2}, {"use": "a", "b_c": 2}),
        (["a", "b"], ["c"], ["c"]),
        (["a", "b"], {"1": {"x": 1}}, ["a", {"use": "b", "x": 1}]),
        (["a", "b"], {"a": {"x": 1}}, [{"use": "a", "x": 1}, "b"]),
    ],
)
def test_merging(old, new, merged):
    assert merge({"slot": old}, {"slot": new}) == {"slot": merged}


def test_a_change_to_an_absent_item_lists_those_present():
    with pytest.raises(thframe.RecipeError, match="no item '2' in the list; it holds a, b"):
        merge({"refine": ["a", "b"]}, {"refine": {"2": "c"}})


def test_a_parent_is_found_beside_its_child(write):
    write("extends: thcsa\noptimizer: {step: 2}\n", "lab/base.yaml")
    child = write("extends: base.yaml\noptimizer: {population: 9}\n", "lab/child.yaml")
    optimizer = load_recipe(child, ["optimizer.probability=0.25"]).optimizer
    options = optimizer.step, optimizer.population, optimizer.probability, optimizer.patience
    assert options == (2, 9, 0.25, 2000)


def test_a_loaded_recipe_takes_the_same_changes_as_its_file():
    changes = {"optimizer.optimizer.iterations": 7, "model.components": 2}
    assert load_recipe(load_recipe("thcsa-fast"), changes) == load_recipe("thcsa-fast", changes)


def test_a_default_component_takes_changes():
    recipe = load_recipe("direct-fit", ["optimizer=multistart", "optimizer.optimizer.iterations=7"])
    assert (recipe.optimizer.optimizer.name, recipe.optimizer.optimizer.iterations) == ("dcf", 7)


@attrs.frozen(kw_only=True)
class ManyOptions(thframe.Selector):
    name = "many-options"

    span: tuple[int, float] = (0, 1.0)
    rule: Literal["Best1", "Rand1"] = "Best1"
    weights: dict[str, float] = attrs.field(factory=dict)
    table: Path = Path()
    key: Callable[[float], float] | None = None
    reduce: Callable[[float], float] = abs

    def select(self, task):
        return []


def with_options(**options):
    return load_recipe({"selector": {"use": ManyOptions, **options}}).selector


def test_a_plugin_may_use_other_types():
    selector = with_options(span=[1, 2], rule="rand1", weights={"a": 1}, key=abs, reduce=round)
    assert selector == ManyOptions(
        span=(1, 2.0), rule="Rand1", weights={"a": 1.0}, key=abs, reduce=round
    )


def test_a_path_option_is_saved_as_text():
    selector = with_options(table="weights.csv")
    assert (selector.table, unstructure(selector)["table"]) == (Path("weights.csv"), "weights.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"span": [1, 2, 3]}, "span: must be a list of 2: a whole number, a number"),
        ({"weights": {"a": "x"}}, "weights.a: must be a number"),
        ({"weights": 3}, "weights: must be a mapping"),
        ({"reduce": "os.system"}, "reduce: must be a Python Callable"),
    ],
)
def test_other_types_are_checked_too(options, message):
    with pytest.raises(thframe.RecipeError, match=message):
        with_options(**options)


def test_the_manual_merges_as_the_code_does():
    page = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text("utf-8")
    rows = re.findall(r"^\| `([{[].*)` \| `(.*)` \| `(.*)` \|$", page, re.MULTILINE)
    assert len(rows) == 7
    for old, new, merged in ([parse(cell, "page") for cell in row] for row in rows):
        assert merge({"slot": old}, {"slot": new}) == {"slot": merged}
