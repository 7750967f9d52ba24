"""The learned step, against SciPy's filters and the plain formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.filters import threshold_otsu

import thframe
from thframe.core.tiled import Tiled
from thframe.steps.coarse import Grid

NORMALISATIONS = ["spread", "quartiles", "classes", "mean"]
INSIDE = np.s_[40:-40, 40:-40]
TERMS = [
    {"weight": 5, "plane": "blur", "size": "1px"},
    {"weight": -3, "plane": "opening", "size": "8px"},
    {"weight": 7, "plane": "ridge", "size": "2px"},
]


def field(seed=0, shape=(128, 144), grain=5):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), grain)
    return (smooth / smooth.std()).astype(np.float32)


def summed(image, terms=({"plane": "blur", "weight": 100},), foreground="bright", **options):
    step = {"use": "weighted-sum", "terms": list(terms), **options}
    recipe = {"prepare": [step], "selector": {"use": "fixed", "thresholds": 0}}
    return thframe.segment(image, recipe, foreground=foreground).prepared.pixels


def squashed(z):
    return z / np.sqrt(4 + z * z)


def by_scipy(plane, values, size):
    def derivative(*order):
        return size ** sum(order) * ndimage.gaussian_filter(values, size, order, truncate=6)

    if plane == "blur":
        return derivative(0, 0)
    if plane == "gradient":
        return np.hypot(derivative(1, 0), derivative(0, 1))
    if plane in ("ridge", "valley"):
        hessian = [[derivative(2, 0), derivative(1, 1)], [derivative(1, 1), derivative(0, 2)]]
        bends = np.linalg.eigvalsh(np.moveaxis(hessian, (0, 1), (-2, -1)))
        return np.maximum(-bends[..., 0] if plane == "ridge" else bends[..., 1], 0)
    morphology = {
        "maximum": ndimage.grey_dilation,
        "minimum": ndimage.grey_erosion,
        "opening": ndimage.grey_opening,
        "closing": ndimage.grey_closing,
    }
    return morphology[plane](ndimage.gaussian_filter(values, size / 4), 2 * size + 1)


@pytest.mark.parametrize("size", [2, 4, 8])
@pytest.mark.parametrize(
    "plane",
    ["blur", "gradient", "ridge", "valley", "maximum", "minimum", "opening", "closing"],
)
def test_each_plane_is_scipys(plane, size):
    image = field(shape=(200, 220), grain=8)
    term = {"plane": plane, "size": f"{size}px", "weight": 1000}
    found = summed(image, [term], normalise="none")[INSIDE] / 1000
    expected = by_scipy(plane, squashed(image.astype(float)), size)[INSIDE]
    # Central differences, and the coarse grids of wide planes, smooth a little more.
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.98
    assert found.std() == pytest.approx(expected.std(), rel=0.2)


@pytest.mark.parametrize("normalise", [*NORMALISATIONS, "none"])
def test_each_normalisation_is_its_formula(normalise):
    image = 10 + np.where(field() > 0.7, 6, 0) + field(1, grain=1)
    low, middle, high = np.percentile(image, [25, 50, 75])
    under = image <= threshold_otsu(image)
    classes = image[under].mean(), image[~under].mean()
    level, unit = {
        "spread": (image.mean(), image.std()),
        "quartiles": (middle, high - low),
        "classes": (np.mean(classes), (classes[1] - classes[0]) / 2),
        "mean": (image.mean(), image.mean()),
        "none": (0, 1),
    }[normalise]
    expected = 3 + 100 * squashed((image - level) / unit)
    np.testing.assert_allclose(summed(image, normalise=normalise, bias=3), expected, atol=0.4)


@given(st.sampled_from(NORMALISATIONS), st.floats(0.01, 300), st.floats(0, 50), st.booleans())
def test_a_change_of_exposure_changes_nothing(normalise, gain, offset, is_colour):
    image = 10 + field() + 0.1 * field(1, grain=0)
    terms = TERMS
    if is_colour:
        image = np.stack([image, 9 + field(2), 12 + field(3)], axis=-1)
        terms = [t | {"channel": c} for t, c in zip(TERMS, ("red", "green", "blue"), strict=True)]
    exposed = gain * (image + offset * (normalise != "mean"))
    before, after = (summed(i, terms, normalise=normalise, noise=3) for i in (image, exposed))
    np.testing.assert_allclose(after, before, atol=0.04)


def test_dark_objects_are_turned_and_turned_back():
    image = field()
    np.testing.assert_allclose(
        summed(-image, TERMS, "dark", bias=1), -summed(image, TERMS, bias=1), atol=0.02
    )


def test_colours_share_a_unit_and_other_channels_have_their_own():
    first = 10 + field()
    image = np.stack([first, 10 + (first - 10) / 4, first], axis=-1)
    terms = [[{"plane": "blur", "weight": 100, "channel": n}] for n in (0, 1)]
    strong, weak = (summed(image, each).std() for each in terms)
    assert weak < strong / 2
    strong, weak = (summed(thframe.Image(image, "YXC"), each).std() for each in terms)
    assert weak == pytest.approx(strong, rel=0.01)


@pytest.mark.parametrize("normalise", ["spread", "quartiles", "classes"])
def test_the_noise_of_an_empty_field_is_not_scaled_up(normalise):
    noise = 100 + field(grain=0)
    assert (summed(noise, normalise=normalise, bias=-40) > 0).mean() > 0.1
    assert (summed(noise, normalise=normalise, bias=-40, noise=8) > 0).mean() == 0


def test_a_hot_pixel_does_not_dim_the_rest():
    image = field()
    hot = image.copy()
    hot[0, 0] = 1e5
    np.testing.assert_allclose(summed(hot)[1:], summed(image)[1:], atol=0.2)


def test_a_plane_is_clipped_before_it_is_weighted():
    term = {"plane": "blur", "weight": 100, "clip": [-0.1, 0.3]}
    expected = 100 * squashed(field()).clip(-0.1, 0.3)
    np.testing.assert_allclose(summed(field(), [term], normalise="none"), expected, atol=0.01)
    with pytest.raises(thframe.RecipeError, match="least first"):
        summed(field(), [term | {"clip": [1, 0]}])


def test_a_blank_image_gets_the_bias():
    assert set(summed(np.full((9, 9), 7, np.uint8), TERMS, bias=-2).ravel()) == {-2}


def test_the_histogram_of_the_sum_is_small():
    assert len(np.unique(summed(field(), TERMS))) < 1000


def test_a_missing_channel_is_named():
    with pytest.raises(thframe.InputError, match="no channel named 'dapi'"):
        summed(field(), [{"plane": "blur", "channel": "dapi"}])


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 99))
def test_some_pixels_of_a_coarse_plane_are_those_of_the_enlarged_one(high, wide, seed):
    rng, grid = np.random.default_rng(seed), Grid((23, 31), (high, wide))
    coarse = rng.normal(size=grid.coarse_shape).astype(np.float32)
    rows, columns = rng.integers(23, size=50), rng.integers(31, size=50)
    enlarged = grid.enlarge(Tiled.of(coarse)).load()
    np.testing.assert_allclose(grid.at(coarse, rows, columns), enlarged[rows, columns], atol=1e-6)
