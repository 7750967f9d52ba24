"""`thframe check` finds the experiments that must fail."""

import json
from pathlib import Path

import attrs
import numpy as np
import pytest
from click.testing import CliRunner

import thframe
from thframe.cli import main
from thframe.experiment import load_experiment
from thframe.experiment.runs.rehearsal import rehearse


def check(data, recipes=("otsu", "li")):
    Path("e.yaml").write_text(json.dumps({"data": data, "recipes": recipes}))
    outcome = CliRunner().invoke(main, ["check", "e.yaml"])
    return outcome.exit_code, outcome.output


def test_a_channel_that_the_images_lack_is_found(folder):
    assert check({"images": "images", "name": "discs", "channel": 2}) == (
        2,
        "e.yaml: every recipe fails on every input of 'discs', such as a.png: "
        "there is no channel 2: the image has 1, counted from 0\n",
    )


def test_one_recipe_that_always_fails_on_one_data_set_is_found(photographs):
    stain = {"name": "stain", "extends": "otsu", "prepare": [{"use": "channel", "index": "dab"}]}
    data = [{"images": "colour"}, {"images": "images", "name": "discs"}]
    assert check(data[0], ["otsu", stain])[0] == 0
    status, told = check(data, ["otsu", stain])
    assert status == 2 and "'stain' fails on every input of 'discs'" in told and "is gray" in told


def test_an_experiment_passes_if_any_input_works(folder):
    for name in "abcde":
        (folder / "images" / f"{name}.png").write_bytes(b"\x89PNG broken")
    assert check({"images": "images"}) == (0, "e.yaml: a valid experiment of 12 run(s)\n")


def test_few_inputs_of_many_are_tried_up_to_the_last(folder, calls):
    (folder / "many").mkdir()
    for number in range(30):
        np.save(f"many/{number:02}.npy", np.eye(4))
    sized = {"extends": "otsu", "refine": [{"use": "dilate", "radius": "2um"}]}
    status, told = check({"images": "many"}, [sized])
    assert (status, len(calls)) == (2, 8) and "all 8 inputs that were tried" in told
    np.save("many/29.npy", np.ones((4, 4, 3)))
    assert check({"images": "many", "channel": 2})[0] == 0


@pytest.mark.parametrize(("least", "spent"), [(0, [200]), (500, [200, 5000])])
def test_a_search_is_tried_briefly_and_in_full_only_if_that_fails(folder, least, spent):
    budgets = []

    @attrs.frozen(kw_only=True)
    class Greedy(thframe.Optimizer):
        name = "greedy"

        def minimize(self, problem, rng):
            budgets.append(self.budget)
            assert self.budget > least
            problem.cost(problem.random(1, rng))

    recipe = {"name": "search", "selector": "search", "optimizer": Greedy()}
    spec = {"data": {"images": "images"}, "recipes": [recipe], "budget": 5000, "seeds": 9}
    rehearse(load_experiment(spec), "e.yaml")
    assert budgets == spent
