"""Channels that are computed from colour."""

import csv

import dask.array as da
import numpy as np
import PIL.Image
import pytest
import tifffile
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import color, data, img_as_float

import thframe
from thframe.cli import main
from thframe.plot.view import View

DEFINITIONS = {
    "hematoxylin": lambda rgb: color.rgb2hed(rgb)[..., 0],
    "eosin": lambda rgb: color.rgb2hed(rgb)[..., 1],
    "dab": lambda rgb: color.rgb2hed(rgb)[..., 2],
    "saturation": lambda rgb: color.rgb2hsv(rgb)[..., 1],
    "lightness": lambda rgb: color.rgb2lab(rgb)[..., 0],
    "lab-a": lambda rgb: color.rgb2lab(rgb)[..., 1],
    "lab-b": lambda rgb: color.rgb2lab(rgb)[..., 2],
    "excess-green": lambda rgb: img_as_float(rgb) @ [-1, 2, -1],
}
NAMES = [*DEFINITIONS, "hue"]
Y, X = np.mgrid[:96, :128]
DISC = np.hypot(Y - 48, X - 64) < 25


def colours(seed=0):
    rgb = np.random.default_rng(seed).integers(0, 256, (40, 50, 3), np.uint8)
    rgb[0, :8] = 255 * np.indices((2, 2, 2)).reshape(3, -1).T
    return rgb


def values(image, channel, **keywords):
    return thframe.segment(image, "otsu", channel=channel, **keywords).prepared


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * max(np.ptp(expected), 0.01))


def of_hues(hues, saturation=0.7):
    hsv = np.stack(np.broadcast_arrays(hues % 1, saturation, 0.8), axis=-1)
    return np.rint(255 * color.hsv2rgb(hsv)).astype(np.uint8)


def stained(where):
    """Return DAB on a pale counterstain."""
    amounts = np.stack([np.full(where.shape, 0.02), 0 * where, 0.01 + 0.08 * where], axis=-1)
    rgb = np.random.default_rng(0).normal(255 * color.hed2rgb(amounts), 2)
    return rgb.clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("name", DEFINITIONS)
@pytest.mark.parametrize(
    "store",
    [
        lambda rgb: rgb,
        lambda rgb: rgb.astype(np.uint16) * 257,
        lambda rgb: (rgb.astype(np.uint16) * 257).astype(">u2"),
        lambda rgb: rgb.astype(np.int64),
        lambda rgb: rgb.astype(np.int16),
        lambda rgb: rgb / 255,
        lambda rgb: (rgb / 255).astype(np.float32),
        lambda rgb: rgb.astype(np.float32),
        lambda rgb: rgb * (4095 / 255),
    ],
)
def test_values_are_scikit_images_for_any_pixel_type(name, store):
    assert_close(values(store(colours()), name).pixels, DEFINITIONS[name](colours()))


def test_twelve_bits_in_sixteen_have_their_own_white():
    rgb = colours().astype(np.uint16) * 16
    assert_close(values(rgb, "lightness").pixels, DEFINITIONS["lightness"](rgb / 4095))


@pytest.mark.parametrize("name", DEFINITIONS)
def test_the_step_and_the_keyword_agree_on_a_real_slide(name):
    slide = data.immunohistochemistry()[:200, :200]
    recipe = {"extends": "otsu", "prepare": [{"use": "channel", "index": name}]}
    by_step, by_keyword = (
        thframe.segment(slide, recipe),
        thframe.segment(slide, "otsu", channel=name),
    )
    assert_close(by_step.prepared.pixels, DEFINITIONS[name](slide))
    np.testing.assert_array_equal(by_step.mask, by_keyword.mask)
    assert by_step.result.units == by_keyword.result.units
    assert name in by_step.result.units


@pytest.mark.parametrize(
    "vectors",
    [color.rgb_from_hdx[:2], color.rgb_from_hdx.tolist(), "0.650,0.704,0.286 / 0.268,0.570,0.776"],
)
def test_own_stains_are_unmixed_and_the_first_is_measured(vectors):
    expected = color.separate_stains(colours(), color.hdx_from_rgb)[..., 0]
    assert_close(values(colours(), vectors).pixels, expected)
    index = vectors.tolist() if isinstance(vectors, np.ndarray) else vectors
    recipe = thframe.load_recipe({"extends": "otsu", "prepare": {"use": "channel", "index": index}})
    assert_close(thframe.segment(colours(), recipe.to_dict()).prepared.pixels, expected)


def test_one_stain_alone_is_measured():
    amounts, vector = np.linspace(0, 0.2, 60).reshape(6, 10), (0.1, 0.8, 0.6)
    assert_close(values(1e-6 ** (amounts[..., None] * vector), vector).pixels, amounts)


@pytest.mark.parametrize(
    ("vectors", "cause"),
    [
        ("0.1,0.2", "one to three stains"),
        ("1,0,0/0,1", "one to three stains"),
        ([[1, 0, np.nan]], "one to three stains"),
        ("1,2,3/2,4,6", "told apart"),
        ((0, 0, 0), "told apart"),
    ],
)
def test_bad_stains_are_refused(vectors, cause):
    with pytest.raises(thframe.InputError, match=cause):
        values(colours(), vectors)


def test_bad_stains_are_refused_when_a_recipe_is_loaded():
    with pytest.raises(thframe.RecipeError, match="told apart"):
        thframe.load_recipe({"extends": "otsu", "prepare": {"use": "channel", "index": "0,0,0"}})


def test_hue_is_scikit_images_but_for_whole_turns():
    hue, expected = values(colours(), "hue"), color.rgb2hsv(colours())[..., 0]
    turns = (hue.pixels - expected)[hue.valid]
    assert hue.valid.mean() > 0.95
    np.testing.assert_allclose(turns, np.rint(turns), atol=1e-6)


def test_hue_runs_from_red_if_nothing_lies_there():
    rgb = of_hues(np.where(DISC, 0.9, 0.1))
    hue = values(rgb, "hue")
    assert_close(hue.pixels, color.rgb2hsv(rgb)[..., 0])
    assert hue.units == "hue"


@given(st.sampled_from([0, 0.98, 0.02]) | st.floats(0, 1), st.floats(0.2, 0.8))
@settings(max_examples=25)
def test_no_object_is_cut_in_two_by_its_hue(hue, apart):
    spread = np.random.default_rng(0).uniform(-0.04, 0.04, DISC.shape)
    mask = thframe.segment(of_hues(hue + apart * ~DISC + spread), "otsu", channel="hue").mask
    assert (mask == DISC).all() or (mask != DISC).all()


@pytest.mark.parametrize("noise", [0, 4])
def test_gray_has_no_hue(noise):
    rgb = of_hues(np.where(DISC, 0.6, 0.3), saturation=0.7 * (X > 30))
    rgb = np.random.default_rng(0).normal(rgb, noise).round().astype(np.uint8)
    found = thframe.segment(rgb, "otsu", channel="hue")
    assert (found.labels[X <= 30] == 255).mean() > 0.97
    np.testing.assert_array_equal(found.labels[X > 30], DISC[X > 30])


def test_pale_colours_keep_their_hue_on_a_clean_image():
    rgb = of_hues(np.where(DISC, 0.6, 0.3), saturation=0.05)
    np.testing.assert_array_equal(thframe.segment(rgb, "otsu", channel="hue").mask, DISC)


def test_the_circle_is_cut_by_the_pixels_that_count():
    rgb = of_hues(np.where(X < 20, 0, np.where(DISC, 0.9, 0.1)))
    assert values(rgb, "hue", roi=X >= 20).units == "hue"
    assert values(rgb, "hue").units == "hue from -0.50"


@pytest.mark.parametrize("name", NAMES)
def test_pixels_that_are_not_finite_or_ignored_are_left_out(name):
    rgb = of_hues(np.where(DISC, 0.6, 0.3)) / 255
    rgb[0, 0, 1], rgb[0, 1, 0], rgb[0, 2, 2], rgb[0, 3] = np.nan, np.inf, -np.inf, 0
    left_out = thframe.segment(rgb, "otsu", channel=name, ignore=0).labels == 255
    np.testing.assert_array_equal(np.flatnonzero(left_out), [0, 1, 2, 3])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_large_file_and_dask_give_the_same(name, dtype, tmp_path, monkeypatch):
    rgb = data.immunohistochemistry()[:90, :110].astype(dtype)
    whole = thframe.segment(rgb, "otsu", channel=name)
    tifffile.imwrite(tmp_path / "a.tif", rgb, tile=(32, 32), photometric="rgb")
    monkeypatch.setattr("thframe.core.limits.LARGE_BYTES", 100)
    monkeypatch.setattr("thframe.core.raster.PIECE_BYTES", 6000)
    for stored in (tmp_path / "a.tif", da.from_array(rgb, (37, 41, 3))):
        found = thframe.segment(stored, "otsu", channel=name)
        assert not found.source.in_memory
        assert found.result.histogram == whole.result.histogram
        np.testing.assert_array_equal(np.asarray(found.mask), whole.mask)


def test_a_files_own_channel_wins(tmp_path):
    stack = np.moveaxis(colours(), -1, 0)
    metadata = {"axes": "CYX", "Channel": {"Name": ["Hue", "DAB", "Other"]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", stack, metadata=metadata, photometric="minisblack")
    np.testing.assert_array_equal(values(tmp_path / "a.ome.tif", "dab").pixels, stack[1])
    named = thframe.Image(colours(), "YXS", channel_names=("hue", "saturation", "value"))
    np.testing.assert_array_equal(values(named, "saturation").pixels, stack[1])
    with pytest.raises(thframe.InputError, match=r"3 channels that are not colours.*--axes"):
        values(tmp_path / "a.ome.tif", "eosin")


@pytest.mark.parametrize("name", ["dab", "hue", "1,0,0"])
def test_a_gray_image_has_no_such_channel(name):
    recipe = {"extends": "otsu", "prepare": {"use": "channel", "index": name}}
    for keywords in ({"channel": name}, {"recipe": recipe}):
        with pytest.raises(thframe.InputError, match="red, green and blue, but the image is gray"):
            thframe.segment(colours()[..., 0], **keywords)


def test_a_misspelt_name_is_put_right():
    with pytest.raises(thframe.InputError, match="did you mean 'hematoxylin'"):
        values(colours(), "haematoxylin")


def test_the_callers_channel_comes_before_the_recipes():
    recipe = {"extends": "otsu", "prepare": {"use": "channel", "index": "blue"}}
    found = thframe.segment(colours(), recipe, channel="dab")
    assert_close(found.prepared.pixels, DEFINITIONS["dab"](colours()))


def test_plots_show_the_colours_and_the_table_measures_the_stain():
    rgb = stained(DISC)
    found, density = thframe.segment(rgb, channel="dab"), DEFINITIONS["dab"](rgb)
    np.testing.assert_array_equal(found.mask, DISC)
    np.testing.assert_array_equal(View.of(found).rgb, rgb)
    assert_close(found.image.pixels, density)
    assert thframe.region_table(found)["mean"] == pytest.approx([density[DISC].mean()])


def test_each_channel_has_its_own_result_in_a_folder(tmp_path):
    PIL.Image.fromarray(stained(DISC)).save(tmp_path / "a.png")
    channels = ["dab", "lab-b", "0.27,0.57,0.78/0.65,0.7,0.29", "0.27,0.57,0.78"]
    for channel in channels:
        words = [
            "run",
            tmp_path / "a.png",
            "-r",
            "otsu",
            "--channel",
            channel,
            "-o",
            tmp_path / "o",
        ]
        done = CliRunner().invoke(main, [*map(str, words)])
        assert done.exit_code == 0, done.output
    with (tmp_path / "o/results.csv").open(encoding="utf-8-sig") as table:
        rows = {row["channel"]: row for row in csv.DictReader(table)}
    assert set(rows) == set(channels)
    assert rows["dab"]["units"] == "dab density"
    assert len({row["output"] for row in rows.values()}) == len(channels)
    for row in rows.values():
        np.testing.assert_array_equal(thframe.read(tmp_path / "o" / row["output"]).pixels > 0, DISC)
