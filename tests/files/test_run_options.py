"""What is chosen of each input: a rectangle, a roi of its own, its frames and its pixel size."""

import csv
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import tifffile

import thframe

IMAGE = np.arange(48, dtype=np.uint8).reshape(6, 8)


def table(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("wrap", [np.asarray, lambda a: da.from_array(a, 3)])
@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("2,1,4,3", np.s_[1:4, 2:6]),
        ("(2, 1, 4, 3)", np.s_[1:4, 2:6]),
        ("2 1 4 3", np.s_[1:4, 2:6]),
        ("-2,4,5,99", np.s_[4:, :3]),
    ],
)
def test_a_rectangle_is_x_y_width_and_height(wrap, text, window):
    roi = np.zeros(IMAGE.shape, bool)
    roi[window] = True
    for image, axes in ((IMAGE, "YX"), (np.stack([IMAGE.T] * 2), "ZXY")):
        found = thframe.segment(wrap(image), "otsu", roi=text, axes=axes)
        expected = thframe.segment(image, "otsu", roi=roi if axes == "YX" else roi.T, axes=axes)
        np.testing.assert_array_equal(np.asarray(found.labels), expected.labels)


@pytest.mark.parametrize("text", ["8,0,2,2", "0,0,0,3", "-5,0,5,3", "1,1,-1,2"])
def test_a_rectangle_that_holds_no_pixel_is_refused(text):
    with pytest.raises(thframe.InputError, match=r"holds no pixel.*8 wide and 6 high"):
        thframe.segment(IMAGE, "otsu", roi=text)


def test_rectangles_have_results_side_by_side_and_can_be_repeated(run):
    tifffile.imwrite("a.tif", IMAGE)
    (left,), (right,) = (run("a.tif", "--roi", r, "-o", "out") for r in ("0,0,2,6", "2,0,6,6"))
    assert (sum(left["counts"]), sum(right["counts"])) == (12, 36)
    assert [row["roi"] for row in table("out/results.csv")] == ["0,0,2,6", "2,0,6,6"]
    assert run("-o", "again", recipe="out/recipe.yaml")[0]["counts"] == right["counts"]


def test_each_image_has_its_own_roi(run):
    Path("in").mkdir()
    for name, columns in (("a", 2), ("b", 5)):
        tifffile.imwrite(f"in/{name}.tif", IMAGE)
        tifffile.imwrite(f"in/{name}-roi.tif", columns > IMAGE % 8, photometric="minisblack")
    words = "in", "--roi", "in/{stem}-roi.tif", "-o", "out"
    assert [sum(record["counts"]) for record in run(*words)] == [12, 30]
    tifffile.imwrite("in/b-roi.tif", IMAGE % 8 < 3, photometric="minisblack")
    tifffile.imwrite("in/c.tif", IMAGE)
    *found, lacking = run(*words, status=1)
    assert [sum(record["counts"]) for record in found] == [12, 18]
    assert "c-roi.tif" in lacking["error"]
    assert sum(thframe.segment("in/a.tif", "otsu", roi="in/{stem}-roi.tif").counts) == 12
    with pytest.raises(thframe.InputError, match="not an array"):
        thframe.segment(IMAGE, "otsu", roi="in/{stem}-roi.tif")


def test_frames_have_a_row_each(run):
    frames = np.stack([np.stack([IMAGE, IMAGE]) + 100 * t for t in range(2)])
    tifffile.imwrite("a.tif", frames, imagej=True, metadata={"axes": "TZYX"})
    records = run("a.tif", "--per", "frame", "-o", "out")
    assert [(r["frame"], r["thresholds"]) for r in records] == [(0, [23]), (1, [123])]
    assert [row["frame"] for row in table("out/results.csv")] == ["0", "1"]
    np.testing.assert_array_equal(tifffile.imread(records[0]["outputs"][0]) > 0, frames % 100 > 23)


def test_a_pixel_size_serves_steps_and_tables_and_is_recorded(run):
    tifffile.imwrite("a.tif", np.pad(np.ones((1, 1), np.uint8), 5))
    words = "a.tif", "--set", "refine=[{use: dilate, radius: 1um}]", "--regions", "-o", "out"
    assert "--pixel-size" in run(*words, status=1)[0]["error"]
    for size, pixels in (("1um", 5), ("0.5um", 13)):
        assert run(*words, "--pixel-size", size)[0]["counts"][1] == pixels
    assert float(table("out/a.thframe-regions.csv")[0]["area_um2"]) == 13 / 4
    assert run("-o", "again", recipe="out/recipe.yaml")[0]["counts"][1] == 13


def test_an_experiment_takes_a_pixel_size(tmp_path):
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
    dot = np.pad(np.ones((1, 1), np.uint8), 5)
    tifffile.imwrite(tmp_path / "images/a.tif", dot)
    tifffile.imwrite(tmp_path / "masks/a.tif", dot)
    (tmp_path / "e.yaml").write_text(
        "data: [{images: images, masks: masks, pixel_size: 1um}]\n"
        "recipes: [{name: wide, extends: otsu, refine: [{use: dilate, radius: 1um}]}]\n"
        "metrics: [jaccard]\n"
    )
    thframe.run_experiment(tmp_path / "e.yaml", tmp_path / "out", workers=1)
    assert float(table(tmp_path / "out/runs.csv")[0]["jaccard"]) == 1 / 5


@pytest.mark.parametrize("recipe", ["otsu", "document", "dermoscopy", "fluorescence"])
def test_min_is_white_gives_the_mask_of_what_is_shown(recipe, scenes, tmp_path):
    shown = scenes.get(recipe, scenes["fluorescence"])()[0]
    shown = shown[..., 2] if shown.ndim == 3 else shown
    tifffile.imwrite(tmp_path / "a.tif", 255 - shown, photometric="miniswhite")
    found, expected = (thframe.segment(data, recipe).mask for data in (tmp_path / "a.tif", shown))
    assert (found & expected).sum() / (found | expected).sum() > 0.99
    with pytest.raises(thframe.InputError, match="cannot be pooled"):
        thframe.threshold_together([tmp_path / "a.tif", shown], "otsu")
