"""The `local` recipe and its `even-out` step."""

from itertools import product

import dask.array as da
import numpy as np
import pytest
from colour.fields import LIGHTS, OBJECTS, X, Y, field, smooth_noise
from scipy import ndimage

import thframe
from thframe.core.source import Source
from thframe.pipeline.running import Pipeline
from thframe.testing.tiling import in_tiles

SIDES = ["bright", "dark"]


def score(image, truth, recipe="local", **keywords):
    mask = thframe.segment(image, recipe, **keywords).mask
    return (mask & truth).sum() / (mask | truth).sum()


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("objects", OBJECTS)
def test_an_evenly_lit_image_gets_the_mask_of_auto(objects, side):
    image = field(OBJECTS[objects], LIGHTS["even"], side)
    found, plain = (thframe.segment(image, name, foreground=side) for name in ("local", "auto"))
    np.testing.assert_array_equal(found.mask, plain.mask)
    assert not found.result.units


@pytest.mark.parametrize(("side", "glows"), [("dark", False), ("bright", True)])
@pytest.mark.parametrize("light", ["slope", "lamp", "clouds"])
@pytest.mark.parametrize("objects", ["spots", "few spots", "strokes"])
def test_objects_are_found_in_uneven_light(objects, light, side, glows):
    image = field(OBJECTS[objects], LIGHTS[light], side, glows=glows)
    assert score(image, OBJECTS[objects], "otsu", foreground=side) < 0.5
    assert score(image, OBJECTS[objects], foreground=side) > 0.85


def test_the_side_is_found_too():
    for side in SIDES:
        assert score(field(OBJECTS["cells"], LIGHTS["clouds"], side), OBJECTS["cells"]) > 0.95


def test_the_window_is_as_wide_as_the_objects_need():
    image = field(OBJECTS["two phases"], LIGHTS["shadow"], "bright")
    assert score(image, OBJECTS["two phases"], foreground="bright") > 0.95


def test_light_that_multiplies_is_divided_out():
    image = field(OBJECTS["strokes"], LIGHTS["lamp"] ** 1.3, "dark", noise=1)
    assert thframe.threshold(image, "local", foreground="dark").units.startswith("contrast")
    assert thframe.threshold(image - 100.0, "local", foreground="dark").units.startswith("value")
    assert score(image, OBJECTS["strokes"], foreground="dark") > 0.85


def test_a_soft_dark_body_is_not_taken_for_shading():
    body = OBJECTS["one body"]
    hair = np.abs(smooth_noise(4, 25)) < 0.015
    image = 200 - 90 * ndimage.gaussian_filter(body * 1.0, 14) * (1 + 0.2 * smooth_noise(5, 12))
    image = np.random.default_rng(0).normal(image - 60 * hair, 2)
    assert score(image, body, foreground="dark") > 0.75


def test_noise_is_calmed():
    image = field(OBJECTS["cells"], LIGHTS["even"], "bright", noise=40)
    assert score(image, OBJECTS["cells"], "auto", foreground="bright") < 0.8
    assert score(image, OBJECTS["cells"], foreground="bright") > 0.9


def test_leaves_are_told_from_mottled_soil():
    rgb = np.where(OBJECTS["cells"][..., None], (85, 125, 80), (110, 100, 90))
    image = np.random.default_rng(0).normal(rgb + 22 * smooth_noise(0, 3)[..., None], 2)
    assert score(image, OBJECTS["cells"], "auto") < 0.5
    assert score(image, OBJECTS["cells"]) > 0.97


@pytest.mark.parametrize("side", [*SIDES, None])
@pytest.mark.parametrize(
    ("light", "noise"),
    [*product(["even", "slope", "lamp"], [1, 4, 12]), ("clouds", 1), ("clouds", 4)],
)
def test_an_empty_field_stays_empty(light, noise, side):
    gray = field(X < 0, LIGHTS[light], "bright", noise)
    colour = np.random.default_rng(0).normal(LIGHTS[light][..., None] * (200, 170, 120), noise)
    for image in (gray, colour):
        assert not thframe.segment(image, "local", foreground=side).mask.any()


@pytest.mark.parametrize("shape", [(1,), (5000,), (3, 2000), (2000, 1), (40, 40), (40, 40, 3)])
def test_odd_shapes_and_flat_images(shape):
    assert not thframe.segment(np.full(shape, 7), "local").mask.any()
    halves = 100.0 * (np.indices(shape)[0] >= shape[0] / 2)
    mask = thframe.segment(halves, "local", foreground="bright").mask
    assert mask.mean() == pytest.approx((halves > 0).mean(), abs=0.03)


def test_pixels_that_are_left_out_have_no_say():
    truth, counted = OBJECTS["spots"], np.hypot(Y - 150, X - 200) < 150
    image = np.where(counted, field(truth, LIGHTS["slope"], "dark"), 255 * (X % 2))
    assert score(image, truth & counted, foreground="dark", roi=counted) > 0.9


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_stack_in_memory_in_tiles_and_on_dask(dimensions):
    truth = np.stack([OBJECTS["spots"]] * 3)
    stack = np.stack([field(truth[0], LIGHTS["slope"], "dark", noise) for noise in (2, 3, 4)])
    recipe = thframe.load_recipe(
        {"extends": "local", "foreground": "dark", "dimensions": dimensions}
    )
    image = thframe.Image(stack, "ZYX")
    whole = Pipeline(recipe).segment(Source.of(image)).mask
    assert (whole & truth).sum() / (whole | truth).sum() > 0.9
    np.testing.assert_array_equal(
        Pipeline(recipe).segment(in_tiles(image, (2, 170, 230))).mask, whole
    )
    np.testing.assert_array_equal(thframe.segment(da.from_array(stack, 200), recipe).mask, whole)
