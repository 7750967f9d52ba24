"""`thframe tune`."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner
from tuning.scenes import discs

import thframe
from thframe.cli import main
from thframe.tuning.improving import Improver

TUNE = ["tune", "images", "--masks", "masks", "-o", "mine.yaml", "--start", "start.yaml"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(2):
        for name, pixels in zip(("images", "masks"), discs(seed, (48, 48)), strict=True):
            Path(name).mkdir(exist_ok=True)
            PIL.Image.fromarray(pixels).save(f"{name}/$_{seed}^$.png")
    Path("start.yaml").write_text("selector: {use: fixed, thresholds: 170}\n")


def invoke(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_it_writes_a_recipe_that_runs_and_a_picture():
    done = invoke(*TUNE, "--metric", "dice", "--optimizer", "{use: pso, population: 8}")
    assert done.exit_code == 0
    assert done.stdout.splitlines()[:2][0] == "Estimated dice on unseen images:"
    assert [line.split()[0] for line in done.stdout.splitlines()[1:4]] == ["tuned", "auto", "start"]
    image, objects = discs(5)
    np.testing.assert_array_equal(thframe.segment(image, "mine.yaml").mask, objects > 0)
    assert PIL.Image.open("mine.errors.png").width > 400


@pytest.mark.parametrize("name", ["mine.yaml", "mine.errors.png"])
def test_a_file_is_replaced_only_when_asked(name):
    Path(name).write_text("mine")
    done = invoke(*TUNE)
    assert (done.exit_code, Path(name).read_text()) == (1, "mine")
    assert f"{name} exists" in done.stderr
    assert invoke(*TUNE, "--overwrite", "--time", "0.01").exit_code == 0
    assert Path(name).read_bytes() != b"mine"


def test_a_file_that_came_during_the_search_is_kept_and_the_recipe_is_printed(monkeypatch):
    def write(self, recipe, most):
        Path("mine.yaml").write_text("mine")
        raise KeyboardInterrupt

    monkeypatch.setattr(Improver, "with_numbers", write)
    done = invoke(*TUNE)
    assert (done.exit_code, Path("mine.yaml").read_text()) == (1, "mine")
    assert "use: fixed" in done.stdout


def test_ctrl_c_writes_the_best_so_far(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Improver, "with_numbers", interrupt)
    done = invoke(*TUNE)
    assert "best so far" in done.stdout
    assert thframe.load_recipe("mine.yaml").selector.name == "fixed"


def test_a_place_that_cannot_be_written_is_met_before_the_search():
    done = invoke("tune", "nowhere", "--masks", "masks", "-o", "start.yaml/mine.yaml")
    assert "cannot be written" in done.stderr
