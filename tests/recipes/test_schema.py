"""The schema agrees with the loader, as judged by the jsonschema package."""

import json

import pytest
import yaml
from click.testing import CliRunner
from jsonschema import Draft7Validator

import thframe
from thframe.cli import main
from thframe.recipe import shipped_recipes
from thframe.recipe.document import parse
from thframe.recipe.loading import SHIPPED


def validator_for(*arguments):
    return Draft7Validator(json.loads(CliRunner().invoke(main, ["schema", *arguments]).stdout))


@pytest.fixture(scope="module")
def validator():
    return validator_for()


def test_it_is_a_schema(validator):
    Draft7Validator.check_schema(validator.schema)


@pytest.mark.parametrize("path", sorted(SHIPPED.rglob("*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_file_is_valid(validator, path):
    validator.validate(yaml.safe_load(path.read_bytes()))
    validator.validate(parse(path.read_bytes(), path.name))


@pytest.mark.parametrize("name", shipped_recipes())
def test_a_recipe_in_full_with_its_record_is_valid(validator, name):
    validator.validate(thframe.load_recipe(name).to_dict() | {"run": {"seed": 3}})


@pytest.mark.parametrize(
    "text",
    [
        "{extends: thcsa, optimizer: {population: 9}}",
        "{extends: otsu, selector: {criterion: {use: renyi}, most-classes: 3}, classes: auto}",
        "{extends: thcsa, optimizer: {use: multistart, optimizer: {iterations: 3}}}",
        "{extends: otsu, selector: exact, prepare: null}",
    ],
)
def test_what_loads_is_valid(validator, text):
    thframe.load_recipe(parse(text, "text"))
    validator.validate(parse(text, "text"))


@pytest.mark.parametrize(
    "text",
    [
        "{classes: 3}",
        "{selector: {criterion: otsu}}",
        "{selector: {use: exact, criterion: kapoor}}",
        "{extends: thsca}",
        "{extends: otsu, clases: 3}",
        "{extends: otsu, classes: 1}",
        "{extends: otsu, classes: 2.5}",
        "{extends: otsu, foreground: drak}",
        "{extends: otsu, refine: [csa]}",
        "{extends: otsu, run: 3}",
        "{extends: thcsa, model: gdd}",
        "{extends: thcsa, optimizer: {populaton: 9}}",
        "{extends: thcsa, optimizer: {step: 0}}",
        "{extends: thcsa, optimizer: {step: big}}",
        "{extends: thcsa, optimizer: {use: pso, step: 1}}",
    ],
)
def test_what_is_refused_is_invalid(validator, text):
    with pytest.raises(thframe.RecipeError):
        thframe.load_recipe(parse(text, "text"))
    assert not validator.is_valid(parse(text, "text"))


EXPERIMENT = {
    "data": [{"name": "ph2", "images": "*.bmp", "masks": "{stem}.png", "foreground": "dark"}],
    "recipes": ["otsu", "mine.yaml", {"name": "three", "extends": "otsu", "classes": 3}],
    "vary": {"optimizer": ["csa", {"use": "pso"}], "optimizer.population": [9], "classes": [2, 3]},
    "seeds": 30,
    "metrics": ["jaccard", "false-negative"],
}


@pytest.mark.parametrize(
    "fault",
    [
        {"recipes": ["otsoo"]},
        {"recipes": [{"selector": "exakt"}]},
        {"vary": {"optimizer": ["cas"]}},
        {"metrics": ["jacard"]},
        {"data": [{"imgs": "a"}]},
        {"seeds": 0},
    ],
    ids=str,
)
def test_experiments(validator, fault):
    validator.validate(EXPERIMENT)
    assert not validator.is_valid(EXPERIMENT | fault)


def test_it_can_be_narrowed_to_one_format():
    recipes, experiments = validator_for("recipe"), validator_for("experiment")
    assert recipes.is_valid({"extends": "otsu"}) and not recipes.is_valid(EXPERIMENT)
    assert experiments.is_valid(EXPERIMENT) and not experiments.is_valid({"extends": "otsu"})
