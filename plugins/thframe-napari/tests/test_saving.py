"""What is saved gives the same on the command line."""

import shlex

import numpy as np
import PIL.Image
import pytest
import tifffile


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "it's $HOME").mkdir()
    return folder


def run_shown_command(user, tmp_path):
    """Return the folder of results."""
    user.with_file(user.widget.save.recipe, tmp_path / "my recipe.yaml")
    user.run(shlex.split(user.widget.save.command.toPlainText()), tmp_path)
    return tmp_path / "thframe-out"


def only(folder, pattern):
    (path,) = folder.glob(pattern)
    return path


def test_objects_and_their_table_with_the_layers_pixel_size(user, viewer, cells, folder, tmp_path):
    tifffile.imwrite(folder / "a.tif", cells)
    (image,) = viewer.open(folder / "a.tif")
    image.scale, image.units = (0.65, 0.65), ("um", "um")
    user.recipe("nuclei")
    user.type(user.controls["objects"].form.controls["min_size"], "150um2")
    user.preview()
    applied, out = user.apply(), run_shown_command(user, tmp_path)
    assert np.array_equal(applied.data, tifffile.imread(only(out, "*objects.tif")))
    assert 10 < applied.data.max() < 46 and applied.features["area_um2"].min() >= 150
    user.with_file(user.widget.save.table, table := tmp_path / "table.csv")
    user.wait(user.widget.save.table.isEnabled)
    assert table.read_text() == only(out, "*regions.csv").read_text()


def test_a_time_lapse_whose_file_has_the_axes_and_pixel_size(user, viewer, cells, folder, tmp_path):
    frames = np.array([[cells[::-1], cells // n] for n in (1, 2, 3)])
    metadata = {"axes": "TCYX", "unit": "um"}
    tifffile.imwrite(folder / "a.tif", frames, imagej=True, resolution=(2, 2), metadata=metadata)
    viewer.open(folder / "a.tif")
    user.preview()
    chooser = user.widget.chooser
    assert chooser.axes.text() == "TCYX"
    user.pick(chooser.channel, "channel 1")
    user.pick(chooser.per, "for each frame")
    user.pick(user.controls["refine"].adder, "dilate")
    user.type(user.controls["refine"].slots[0].form.controls["radius"], "1um")
    applied, out = user.apply(), run_shown_command(user, tmp_path)
    assert 0.1 < applied.data.mean() < 0.5
    assert np.array_equal(applied.data[:, 0], tifffile.imread(only(out, "*mask.tif")) > 0)


def test_a_stain_with_a_random_optimizer(user, viewer, cells, folder, tmp_path):
    stained = 255 * np.exp(-cells[..., None] / 120 * np.array([0.27, 0.57, 0.78]))
    PIL.Image.fromarray(stained.astype(np.uint8)).save(folder / "a.png")
    viewer.open(folder / "a.png")
    user.preview()
    user.pick(user.widget.chooser.channel, "dab")
    user.recipe("thcsa-fast")
    applied, out = user.apply(), run_shown_command(user, tmp_path)
    assert applied.data.any() and not applied.data.all()
    assert np.array_equal(applied.data, np.array(PIL.Image.open(only(out, "*mask.png"))) > 0)


def test_the_command_is_withdrawn_when_it_would_differ(user, viewer, cells, folder):
    PIL.Image.fromarray(cells).save(folder / "a.png")
    (image,), save = viewer.open(folder / "a.png"), user.widget.save
    user.preview()
    user.with_file(save.recipe, folder / "mine.yaml")
    assert save.command.toPlainText() and not save.warning.text()
    user.recipe("li")
    assert not save.command.toPlainText()
    image.data = cells[::-1]
    user.preview()
    assert "another mask" in save.warning.text()


def test_a_file_that_cannot_be_written_is_named(user, tmp_path):
    save = user.widget.save
    user.with_file(save.recipe, tmp_path / "missing" / "mine.yaml")
    assert save.message.is_error and "mine.yaml cannot be written" in save.message.text()
