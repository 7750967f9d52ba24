import io

import dask.array
import numpy as np
import PIL.Image
import pytest
from first_run import scenery
from first_run.scenery import as_bytes, ellipse, jaccard, nuclei, page
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import thframe


def left_out(found):
    return np.asarray(found.labels) == 255


@settings(derandomize=True, deadline=None, max_examples=12)
@given(
    widths=st.lists(st.integers(2, 90), min_size=4, max_size=4),
    value=st.sampled_from([0, 4095, 65_535]),
)
def test_a_frame_is_left_out_and_nothing_else(widths, value):
    (image, truth), widths = nuclei(), np.reshape(widths, (2, 2))
    found = thframe.segment(np.pad(image, widths, constant_values=value))
    frame = np.pad(np.zeros_like(truth), widths, constant_values=True)
    np.testing.assert_array_equal(left_out(found), frame)
    assert jaccard(found.mask, np.pad(truth, widths)) > 0.9
    assert "padding was left out" in found.result.notes[0]


@pytest.mark.parametrize("recipe", ["auto", "fluorescence"])
def test_a_scale_bar_is_left_out_unless_the_recipe_keeps_it(recipe):
    image, truth = nuclei()
    image[-9:-3, -110:-10], truth[-9:-3, -110:-10] = 65_535, False
    assert jaccard(thframe.segment(image, recipe).mask, truth) > 0.85
    kept = thframe.segment(image, thframe.load_recipe(recipe, ["leave_out=[]"]))
    assert not left_out(kept).any()
    assert not kept.result.notes


@pytest.mark.parametrize("as_jpeg", [False, True])
def test_the_corners_of_a_rotated_page(as_jpeg):
    image, truth = (ndimage.rotate(each * 1.0, 10, order=1) for each in page())
    if as_jpeg:
        PIL.Image.fromarray(as_bytes(image)).save(file := io.BytesIO(), "JPEG", quality=90)
        image = np.asarray(PIL.Image.open(file))
    assert jaccard(thframe.segment(as_bytes(image)).mask, truth > 0.5) > 0.75


def test_an_information_bar_goes_with_its_lettering():
    image, truth = nuclei()
    bar = (4000 * (scenery.ink()[14:66, :320] > 0.5)).astype(np.uint16)
    bar = np.pad(bar[::2, ::2], [(6, 6), (80, 80)])
    assert not thframe.segment(np.vstack([image, bar])).mask[len(truth) :].any()


def test_dropped_planes_in_memory_and_on_dask():
    image, truth = nuclei()
    stack = np.stack([0 * image, image + 2000, 0 * image])
    found = thframe.segment(stack, axes="ZYX")
    assert jaccard(found.mask[1], truth) > 0.9
    assert left_out(found).mean(axis=(1, 2)).tolist() == [1, 0, 1]
    lazy = thframe.segment(dask.array.from_array(stack, (1, 100, 150)), axes="ZYX")
    np.testing.assert_array_equal(lazy.labels, found.labels)


def test_saturated_objects_stay_beside_a_white_frame():
    image, truth = nuclei()
    framed = np.pad(as_bytes(image / 2.4), 4, constant_values=255)
    assert jaccard(thframe.segment(framed).mask, np.pad(truth, 4)) > 0.85


def square(rng):
    return np.pad(np.ones((100, 100), bool), 70)


@pytest.mark.parametrize(
    "draw",
    [lambda rng: scenery.discs(rng) > 0, lambda rng: ellipse((240, 240), 120, 120, 95), square],
)
def test_a_background_clipped_to_zero_is_no_padding(draw):
    truth = draw(rng := np.random.default_rng(0))
    found = thframe.segment(as_bytes(truth * rng.normal(150, 12, truth.shape)))
    np.testing.assert_array_equal(found.mask, truth)
    assert not found.result.notes


def test_a_flat_shape_on_noise_is_the_object():
    truth = square(rng := np.random.default_rng(0))
    image = as_bytes(np.where(truth, 255, rng.normal(60, 8, truth.shape)))
    np.testing.assert_array_equal(thframe.segment(image).mask, truth)


def test_white_paper_beside_a_picture_keeps_its_text():
    coverage = scenery.ink()
    picture = np.random.default_rng(0).normal(190, 5, (300, 400))
    found = thframe.segment(as_bytes(np.hstack([255 * (1 - coverage), picture])), "document")
    assert jaccard(found.mask[:, :480], coverage > 0.5) > 0.75


def test_an_empty_field_in_a_frame_has_no_threshold():
    noise = np.random.default_rng(0).poisson(100, (200, 200))
    assert thframe.threshold(np.pad(noise, 4)).status == "no-threshold"


@pytest.mark.parametrize("centre", [(150, 200), (140, 215)])
def test_the_dark_corners_of_a_lens_are_left_out(centre):
    truth = ellipse((300, 400), 160, 190, 45, 60)
    lens = ndimage.gaussian_filter(ellipse(truth.shape, *centre, 205) * 1.0, 6)
    light = (20 + 170 * lens) * (1 - 0.4 * ndimage.gaussian_filter(truth * 1.0, 2))
    found = thframe.segment(as_bytes(np.random.default_rng(0).normal(light, 3)))
    assert jaccard(found.mask, truth) > 0.9
    assert "dark corners" in found.result.notes[0]


def test_a_round_object_that_fills_the_frame_is_no_field_of_view():
    truth = ellipse((200, 200), 100, 100, 97)
    image = np.random.default_rng(0).normal(20 + 150 * truth, 4)
    assert jaccard(thframe.segment(image).mask, truth) > 0.98


def test_a_readers_notes_reach_the_result(tmp_path):
    image = np.zeros((300, 480, 4), np.uint8)
    image[..., 3] = as_bytes(255 * scenery.ink())
    PIL.Image.fromarray(image).save(tmp_path / "text.png")
    assert thframe.threshold(tmp_path / "text.png", "document").notes


@settings(derandomize=True, deadline=None, max_examples=3)
@given(chunk=st.integers(60, 200))
def test_dask_settles_all_as_memory_does(chunk):
    lens = ndimage.gaussian_filter(ellipse((300, 480), 150, 240, 240) * 1.0, 6)
    tinted = (page()[0] * (0.1 + 0.9 * lens))[..., None] * (0.2, 0.2, 1)
    for image in (as_bytes(tinted), as_bytes(ndimage.rotate(page()[0] * 1.0, 7, order=1))):
        found = thframe.segment(image)
        lazy = thframe.segment(dask.array.from_array(image, (chunk, chunk, 3)[: image.ndim]))
        assert lazy.result.notes == found.result.notes != ()
        np.testing.assert_array_equal(lazy.labels, found.labels)
