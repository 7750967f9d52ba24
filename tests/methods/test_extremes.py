"""Counts, values and keywords at the ends of what a caller can pass."""

import itertools

import numpy as np
import pytest
from methods.test_policy import MANY, METHODS
from scipy.special import logsumexp

import thframe
from thframe import Histogram

LEVELS = np.arange(256)
COUNTS = np.rint(
    900 * np.exp(-(((LEVELS - 60) / 14) ** 2)) + 300 * np.exp(-(((LEVELS - 150) / 25) ** 2))
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("exponent", [-1060, -700, 700, 1005])
def test_the_scale_of_the_counts_does_not_matter(name, exponent):
    scaled, plain = (
        thframe.threshold(Histogram(counts), METHODS[name])
        for counts in (np.ldexp(COUNTS, exponent), COUNTS)
    )
    assert scaled.thresholds == plain.thresholds


@pytest.mark.parametrize("name", MANY)
def test_a_density_whose_tails_underflow(name):
    density = sum(np.exp(-(((LEVELS - mean) / 2) ** 2) / 2) for mean in (30, 110, 190))
    result = thframe.threshold(Histogram(density), METHODS[name], classes=3)
    assert result.thresholds
    if name in ("otsu", "li", "kittler"):
        assert result.counts == pytest.approx([density.sum() / 3] * 3)


@pytest.mark.parametrize("order", [2, 5, 8])
@pytest.mark.parametrize("peak", [10**5, 10**12])
def test_renyi_is_exact_behind_a_tall_peak(order, peak):
    counts = np.array([peak // 7, peak, peak // 3, 40, 9, 1, 2, 1, 30, 4, 1, 1, 6, 2])

    def entropy(cuts):
        parts = np.split(counts, cuts)
        return sum(logsumexp(order * np.log(p / p.sum())) / (1 - order) for p in parts)

    best = max(map(entropy, itertools.combinations(range(1, len(counts)), 3)))
    recipe = {"selector": {"use": "exact", "criterion": {"use": "renyi", "order": order}}}
    result = thframe.threshold(Histogram(counts), recipe, classes=4)
    assert entropy([t + 1 for t in result.thresholds]) == pytest.approx(best)
    assert result.details["cost"] == pytest.approx(-best)


@pytest.mark.parametrize("offset", [np.int64(-(2**63)), np.int64(2**62), np.uint64(2**64 - 256)])
def test_luma_of_the_widest_integers(offset):
    rgb = np.array([[[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]]], offset.dtype)
    gray = thframe.Image.from_array(rgb + offset).gray().pixels
    assert (gray - offset).tolist() == [[76, 150, 29, 255]]


def test_denormals_beside_ordinary_values_are_counted():
    import thframe.core.counting_kernels

    pixels = np.random.default_rng(0).integers(0, 999, 200_000) * 1e-320
    pixels[::1100] = 1
    assert thframe.Histogram.of(pixels) == Histogram(*np.unique(pixels, return_counts=True)[::-1])


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        ("channel", 1.5),
        ("channel", True),
        ("channel", [0]),
        ("axes", 3),
        ("axes", ["Y", "X", "S"]),
        ("interval", "x"),
        ("interval", [0.9]),
        ("seed", True),
    ],
)
def test_a_keyword_of_the_wrong_type_is_named(keyword, value):
    with pytest.raises(thframe.ThframeError, match=keyword):
        thframe.threshold(np.arange(48).reshape(4, 4, 3), "otsu", **{keyword: value})


def test_a_narrow_seed_is_its_number():
    narrow, plain = (
        thframe.threshold(Histogram(COUNTS), "otsu", seed=seed, interval=0.9).interval
        for seed in (np.uint8(250), 250)
    )
    assert narrow == plain


def test_percentages_are_not_resampled_as_a_hundred_pixels():
    with pytest.raises(thframe.InputError, match="counts of pixels"):
        thframe.threshold(Histogram(100 * COUNTS / COUNTS.sum()), "otsu", interval=0.9)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("gain", [1023 / 255, 4095 / 255, 65535 / 4095])
def test_levels_stretched_to_another_depth_and_rounded(name, gain):
    stretched = Histogram(COUNTS, np.rint(LEVELS * gain).astype(np.uint16))
    ours, plain = (thframe.threshold(h, METHODS[name]) for h in (stretched, Histogram(COUNTS)))
    # Rounding can carry the one level that lies on the cut across it.
    level = stretched.levels_under(ours.thresholds[0]) - 1
    assert level == pytest.approx(plain.thresholds[0], abs=1)
