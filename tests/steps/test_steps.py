import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import thframe
from thframe.registry import registry
from thframe.sample import sample
from thframe.steps.morphology import grow

PREPARE = list(registry.entries("prepare"))
RECIPES = ["dermoscopy", "document", "fluorescence"]


def refined(mask, *steps, **keywords):
    return thframe.segment(mask, {"extends": "otsu", "refine": list(steps)}, **keywords)


def prepared(image, *steps, **keywords):
    return thframe.segment(image, {"extends": "otsu", "prepare": list(steps)}, **keywords)


def jaccard(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()


def blobs(seed, shape=(40, 40)):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5) > 0.05


def lesion(zoom):
    y, x = (np.indices((120 * zoom, 160 * zoom)) + 0.5) / zoom - np.array([60, 80])[:, None, None]
    truth = np.hypot(y / 25, (x - 5) / 35) < 1
    gray = np.where(truth, 90, 190) * (1 - (x * x + y * y) / 60_000)
    gray[np.abs(y - 0.6 * x - 10) < 0.5] = 30  # a hair
    gray[np.hypot(y, x) > 82] = 8  # the lens's surround
    noisy = np.random.default_rng(0).normal(gray[..., None] * [1.2, 1, 0.9], 3)
    return noisy.clip(0, 255).astype(np.uint8), truth


def page(zoom):
    y, x = (np.indices((200 * zoom, 300 * zoom)) + 0.5) / zoom
    lines = np.abs(y % 40 - 20 - 9 * np.sin(x / 3.7) * np.cos(x / 11)) < 2.5
    truth = lines & (x % 60 < 50)
    paper = 230 - x / 2.2 - 40 * np.exp(-((x - 90) ** 2 + (y - 90) ** 2) / 2000)
    gray = ndimage.gaussian_filter(paper * np.where(truth, 0.45, 1), 0.5 * zoom)
    return np.random.default_rng(0).normal(gray, 2).clip(0, 255).astype(np.uint8), truth


def nuclei(zoom):
    return tuple(np.kron(a, np.ones((zoom, zoom), a.dtype)) for a in sample())


@pytest.mark.parametrize("zoom", [1, 2])
@pytest.mark.parametrize(
    ("recipe", "scene"), list(zip(RECIPES, [lesion, page, nuclei], strict=True))
)
def test_each_recipe_finds_its_kind_of_object_at_any_depth_and_size(recipe, scene, zoom):
    image, truth = scene(zoom)
    found = thframe.segment(image, recipe)
    assert jaccard(found.mask, truth) > 0.8
    assert found.result.units
    for same in (image.astype(np.uint16) * 257, image / 255):
        assert jaccard(thframe.segment(same, recipe).mask, found.mask) > 0.99


def test_the_other_foreground_finds_the_inverted_objects():
    image, _ = sample()
    inverted = thframe.segment(255 - image, "fluorescence", foreground="dark").mask
    assert jaccard(inverted, thframe.segment(image, "fluorescence").mask) > 0.99


@pytest.mark.parametrize("recipe", RECIPES)
def test_an_empty_field_stays_empty(recipe):
    rng = np.random.default_rng(0)
    for image in (
        np.full((200, 200), 90),
        rng.normal(150, 4, (200, 200)),
        rng.poisson(90, (200, 200)),
    ):
        assert thframe.segment(image, recipe).mask.mean() < 0.005


@pytest.mark.parametrize(
    "recipe", [*RECIPES, *({"extends": "otsu", "prepare": s} for s in PREPARE)], ids=str
)
@pytest.mark.parametrize("shape", [(9,), (1, 1), (1, 16), (16, 1), (3, 3), (3, 3, 3), (2, 30, 40)])
def test_odd_images_give_finite_values(recipe, shape):
    rng = np.random.default_rng(0)
    for image in (
        np.zeros(shape),
        rng.normal(-50, 9, shape),
        rng.random(shape) > 0.9,
        rng.random(shape) * 4e9,
        np.full(shape, np.nan),
    ):
        found = thframe.segment(image, recipe)
        valid = found.prepared.valid
        assert np.isfinite(found.prepared.pixels[... if valid is None else valid]).all()
        assert sum(found.counts) == (found.mask.size if valid is None else valid.sum())
        assert sum(found.counts) or np.isnan(image).all()


@pytest.mark.parametrize("recipe", RECIPES)
def test_what_is_left_out_has_no_effect(recipe):
    image = sample()[0].astype(np.float32)
    roi = np.indices(image.shape)[1] > 100
    expected = thframe.segment(image, recipe, roi=roi).mask
    for filling in (1e6, np.nan):
        np.testing.assert_array_equal(
            thframe.segment(np.where(roi, image, filling), recipe, roi=roi).mask, expected
        )


@given(st.integers(0, 999), st.floats(0, 60) | st.just(250.0))
def test_grow_is_a_distance_threshold(seed, radius):
    mask = np.random.default_rng(seed).random((23, 300)) > 0.998
    mask[3, 5] = True
    expected = ndimage.distance_transform_edt(~mask) ** 2 <= radius**2 + 1e-9
    np.testing.assert_array_equal(grow(mask, radius + 1e-12), expected)


@given(st.integers(0, 999))
def test_refinements_equal_scipy(seed):
    mask = blobs(seed)
    disc = np.hypot(*np.mgrid[-2:3, -2:3]) <= 2
    grown = ndimage.binary_dilation(mask, disc)
    shrunk = ndimage.binary_erosion(mask, disc, border_value=1)
    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    for step, expected in [
        ("fill-holes", ndimage.binary_fill_holes(mask)),
        ({"use": "dilate", "radius": 0.05}, grown),
        ({"use": "close", "radius": 0.05}, ndimage.binary_erosion(grown, disc, border_value=1)),
        ({"use": "open", "radius": 0.05}, ndimage.binary_dilation(shrunk, disc)),
        ({"use": "remove-small", "area": 0.01}, areas[labels] >= 16),
        ("largest", labels == areas.argmax()),
        ("drop-corners", mask & ~np.isin(labels, labels[::39, ::39])),
    ]:
        np.testing.assert_array_equal(refined(mask, step).mask, expected)


def test_central_prefers_the_middle_to_a_larger_corner():
    mask = np.zeros((60, 60), bool)
    mask[:15, :15] = mask[25:35, 25:35] = True
    assert refined(mask, "central").mask.sum() == 100


def test_largest_joins_the_slices_of_a_stack_but_not_times():
    mask = np.zeros((5, 9, 9), bool)
    mask[:, 0, 0] = mask[0, 5:7, 5:7] = True
    assert refined(mask, "largest").mask.sum() == 5
    assert refined(mask, "largest", axes="TYX").mask.sum() == 8


def test_labels_follow_the_refined_mask():
    image = np.zeros((20, 20), np.uint8)
    image[5:15, 5:15], image[9, 9], image[0, 0], image[19] = 200, 0, 200, 100
    found = refined(image, "largest", "fill-holes", classes=3)
    assert (found.labels[9, 9], found.labels[0, 0], found.counts) == (2, 1, (279, 21, 100))


def test_smooth_is_scipys_gaussian_at_the_images_scale():
    image = np.random.default_rng(0).random((100, 100))
    found = prepared(image, {"use": "smooth", "sigma": 0.02})
    np.testing.assert_allclose(found.prepared.pixels, ndimage.gaussian_filter(image, 2, truncate=3))
    assert not found.result.units


def test_log_and_power_say_what_their_thresholds_mean():
    image = np.array([10, 10, 14, 110, 110])
    found = prepared(image, "log")
    assert found.result.units == "ln(value - 8)"
    np.testing.assert_allclose(found.prepared.pixels, np.log(image - 8))
    found = prepared(image, "power")
    assert (found.result.units, found.result.thresholds) == ("(value - 10)^0.5", (6.0,))


@pytest.mark.parametrize("width", [6, 24])
def test_measure_scale_follows_the_objects(width):
    centres = np.random.default_rng(0).random((400, 400)) < 0.15 / width**2
    image = ndimage.distance_transform_edt(~centres) < width / 2
    assert prepared(image, "measure-scale").prepared.scale == pytest.approx(width, rel=0.35)


def test_a_channel_after_colour_is_gone_is_refused():
    with pytest.raises(thframe.RecipeError, match="channel must come before smooth"):
        thframe.load_recipe({"extends": "otsu", "prepare": ["smooth", "channel"]})
