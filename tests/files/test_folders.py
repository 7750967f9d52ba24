"""Several runs into one folder."""

import csv
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from files.forms import GRAY, TRUE
from files.test_batches import RUN, load, save

import thframe
from thframe.experiment import run_experiment


def table(folder="out"):
    return list(csv.DictReader(Path(folder, "results.csv").read_text("utf-8").splitlines()))


@pytest.mark.parametrize("name", ["a", "=1+1", "é"])
def test_inputs_of_one_name_keep_their_masks_from_run_to_run(run, name):
    images = {"x": GRAY, "y": GRAY[::-1], "z": GRAY[:, ::-1]}
    for folder, pixels in images.items():
        save(f"{folder}/{name}.png", pixels)
    first = [run(folder, "-o", "out")[0]["outputs"] for folder in images]
    assert [run(Path(folder).absolute(), "-o", "out")[0]["outputs"] for folder in images] == first
    assert np.array_equal([load(mask) > 0 for (mask,) in first], [TRUE, TRUE[::-1], TRUE[:, ::-1]])
    assert [row["source"] for row in table()] == [f"../{folder}/{name}.png" for folder in images]


def test_earlier_rows_stay_with_their_recipe(run):
    np.save("a.npy", np.array([[-9, -1]])), save("b.png")
    run("a.npy", "-o", "out")
    (before,) = table()
    run("mistyped.png", "-o", "out", status=1, recipe="li")
    run("b.png", "-o", "out", recipe="li")
    kept, added = table()
    assert (kept, kept["thresholds"], added["input"]) == (before, "-5", "b.png")
    (again,) = run(recipe=f"out/recipe.thframe-{kept['settings']}.yaml")
    assert again["thresholds"] == [-5]


def test_outputs_of_other_settings_do_not_outlive_their_mask(run):
    save("a.png")
    run("a.png", "-o", "out", "--classes", 3, "--regions")
    run("a.png", "-o", "out", "--classes", 3, "--contours")
    assert len(list(Path("out").glob("a.*"))) == 4
    run("a.png", "-o", "out", "--mask-format", "tif")
    assert [path.name for path in Path("out").glob("a.*")] == ["a.thframe-mask.tif"]


def test_a_closed_pipe_does_not_cut_a_batch_short(run):
    save("in/a.png"), save("in/b.thframe-test.png")
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run([*RUN, "in", "-o", "out"], stdout=writer, check=True)
    os.close(writer)
    assert [row["status"] for row in table()] == ["ok", "ok"]


def test_an_experiment_keeps_the_users_files_and_does_not_read_its_own(run):
    save("a.png")
    experiment = {"data": [{"images": "."}], "recipes": ["otsu"]}
    Path("report.html").write_text("mine")
    with pytest.raises(thframe.RecipeError, match="is kept"):
        run_experiment(experiment, ".", workers=1)
    Path("report.html").rename("mine.html")
    run_experiment(experiment, ".", workers=1)
    assert [row["image"] for row in run_experiment(experiment, ".", workers=1).runs] == ["a.png"]


def test_a_fourth_sample_is_alpha_unless_the_tiff_says_otherwise(run):
    import cv2

    pixels = np.dstack([GRAY, GRAY, GRAY, np.tri(*GRAY.shape, 50, np.uint8) * 255])
    cv2.imwrite("rgba.tif", pixels)
    assert np.array_equal(thframe.segment("rgba.tif", "otsu").mask, TRUE & (pixels[..., 3] > 0))
    tifffile.imwrite("bands.tif", pixels, photometric="rgb", extrasamples=["unspecified"])
    assert "4 channels" in run("bands.tif", status=1)[0]["error"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_linked_folders_are_searched_without_going_in_circles(run):
    save("in/x/a.png"), save("plates/b.png"), save("unrelated.png")
    links = {"in/plates": "../plates", "in/alias": "x", "in/up": "..", "plates/back": "../in"}
    for link, target in links.items():
        Path(link).symlink_to(target)
    assert [record["input"] for record in run("in")] == ["in/plates/b.png", "in/x/a.png"]


def test_a_secondary_capture_keeps_its_spacing(run):
    import SimpleITK

    image = SimpleITK.GetImageFromArray(GRAY)
    image.SetSpacing((0.5, 0.25))
    SimpleITK.WriteImage(image, "a.dcm")
    (record,) = run("a.dcm", "-o", "out", "--mask-format", "nii.gz")
    assert SimpleITK.ReadImage(record["outputs"][0]).GetSpacing()[:2] == (0.5, 0.25)
