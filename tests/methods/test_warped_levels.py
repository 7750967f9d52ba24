"""A monotone step spaces gray levels unevenly. Methods must see a density, and not a comb."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import thframe
from thframe import Histogram
from thframe.core.grid import dense

RNG = np.random.default_rng(0)
SCENE = np.r_[RNG.normal(14, 3, 70_000), RNG.normal(48, 9, 30_000)].clip(0).reshape(250, 400)
PIXELS = SCENE.round().astype(np.uint8)
STEPS = [{"use": "power", "exponent": exponent} for exponent in (0.97, 0.5, 1.5, 2)] + ["log"]
LEVELS = np.arange(256.0)


def marked(pixels, recipe, step):
    return thframe.segment(pixels, {"extends": recipe, "prepare": [step]}, classes=2).mask


@pytest.mark.parametrize("step", STEPS, ids=str)
@pytest.mark.parametrize("recipe", ["thcsa-fast", "direct-fit", "multi-threshold"])
def test_a_fit_still_marks_the_bright_class(recipe, step):
    assert marked(PIXELS, recipe, step).mean() == pytest.approx(0.3, abs=0.006)


@pytest.mark.parametrize("step", STEPS, ids=str)
def test_triangle_still_cuts_on_the_side_of_the_objects(step):
    assert marked(PIXELS, "triangle", step).mean() == pytest.approx(0.3, abs=0.015)


def test_triangle_finds_dark_objects_when_the_bright_levels_are_stretched():
    mask = thframe.segment(np.exp((100.0 - PIXELS) / 8), "triangle", foreground="dark").mask
    assert (mask[PIXELS > 30].all(), mask[PIXELS < 12].any()) == (True, False)


@pytest.mark.parametrize(
    ("recipe", "step"),
    [
        *itertools.product(["intermodes", "huang", "valley-emphasis"], STEPS),
        *itertools.product(["triangle"], STEPS[:-1]),  # unrounded values have no levels to count
    ],
    ids=str,
)
def test_a_shape_is_read_as_if_the_values_had_not_been_rounded(recipe, step):
    expected = marked(SCENE, recipe, step).mean()
    assert marked(PIXELS, recipe, step).mean() == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("step", STEPS, ids=str)
def test_an_entropy_reads_only_the_counts_so_its_mask_stays(step):
    pixels = PIXELS * np.uint16(3) + RNG.integers(0, 3, PIXELS.shape, np.uint16)
    assert np.array_equal(marked(pixels, "kapur", step), thframe.segment(pixels, "kapur").mask)


def test_kittler_makes_no_class_of_one_widely_spaced_level():
    recipe = {"extends": "kittler", "prepare": [{"use": "power", "exponent": 2}], "classes": 3}
    rounded, unrounded = (thframe.threshold(image, recipe).counts for image in (PIXELS, SCENE))
    assert rounded == pytest.approx(unrounded, abs=1000)


@given(st.floats(0.4, 2.5).filter(lambda power: abs(power - 1) > 0.02), st.booleans())
def test_the_bins_follow_the_density_of_the_warped_variable(power, is_table):
    def warp(values):
        return 65_535 * (values / 255) ** power

    levels, normal = LEVELS[40:200], stats.norm(120, 20)
    counts = normal.cdf(levels + 0.5) - normal.cdf(levels - 0.5)
    bins = dense(Histogram(counts, warp(levels).round() if is_table else warp(levels)))
    edges = np.append(bins.values, bins.values[-1] + bins.spacing) - bins.spacing / 2
    expected = np.diff(normal.cdf(255 * (edges / 65_535) ** (1 / power)))
    np.testing.assert_allclose(bins.counts, expected, atol=0.02 * expected.max())
    assert bins.total == pytest.approx(counts.sum())


def test_a_true_gap_stays_empty_and_a_missing_level_does_not():
    levels = np.r_[10:20, 21:30, 200:230]
    bins = dense(Histogram(np.ones(len(levels)), np.log(levels)))
    assert not bins.between(np.log(32), np.log(196)).counts.any()
    assert bins.between(np.log(10), np.log(29)).counts.all()


def test_levels_that_were_stretched_and_rounded_before_the_step_are_no_comb():
    levels = np.round(np.arange(10, 60) * 1.5)
    assert dense(Histogram(np.ones(50), np.log(levels))).counts.all()


@pytest.mark.parametrize("kind", ["continuous", "sparse 16-bit", "8-bit with gaps"])
def test_other_data_are_counted_as_they_are(kind):
    values = {
        "continuous": RNG.random(500),
        "sparse 16-bit": RNG.integers(0, 2000, 500),
        "8-bit with gaps": np.r_[0, 1, 4:250:3],
    }[kind]
    counts = dense(Histogram.of(values).occupied()).counts
    assert np.array_equal(counts, counts.round())
