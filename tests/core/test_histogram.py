import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import thframe
from thframe import Histogram

RNG = np.random.default_rng(0)
SIZE = 2_200_001  # enough for threads, and odd
WIDE = {
    "normal": lambda: RNG.normal(100, 5, SIZE).astype(np.float32),
    "far offset": lambda: RNG.normal(1e9, 1e-2, SIZE),
    "outliers": lambda: np.append(RNG.random(SIZE), [3e38, -3e38, np.nan, np.inf]).astype(
        np.float32
    ),
    "heavy tail": lambda: RNG.lognormal(0, 3, SIZE),
    "two far modes": lambda: RNG.normal(RNG.integers(0, 2, SIZE) * 1e9, 1),
    "int32": lambda: RNG.integers(-(2**31), 2**31, SIZE, np.int32),
    "uint64": lambda: RNG.integers(2**63, 2**64 - 1, SIZE, np.uint64),
}


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", ">i2", "i4", "u8", "f2", "f4", "f8", "?"])
@pytest.mark.parametrize("size", [5, 70_001, SIZE])
def test_counts_are_those_of_numpy(either_engine, dtype, size):
    pixels = np.random.default_rng(size).integers(0, 40_000, size).astype(dtype)
    pixels[: size // 3] = pixels[0]  # a long run
    values, counts = np.unique(pixels, return_counts=True)
    histogram = Histogram.of(pixels)
    np.testing.assert_array_equal(histogram.values, values)
    np.testing.assert_array_equal(histogram.counts, counts)


def test_scaled_sixteen_bit_data_keep_every_level(either_engine):
    pixels = (np.random.default_rng(0).integers(0, 65_536, SIZE) / 65_535).astype(np.float32)
    assert Histogram.of(pixels) == Histogram(*np.unique(pixels, return_counts=True)[::-1])


@pytest.mark.parametrize("kind", WIDE)
def test_binned_tiles_add_up_to_the_whole(either_engine, kind):
    pixels = WIDE[kind]()
    whole = Histogram.of(pixels)
    assert 30_000 < len(whole.values) <= 65_536
    assert sum(map(Histogram.of, np.split(np.sort(pixels), [10, 70_000, 900_000]))) == whole
    found = thframe.segment(pixels, "percentile")
    assert found.counts == found.result.counts


@given(
    arrays.arrays(st.sampled_from(["u1", "i2", "i8", "u8", "f4"]), st.integers(2, 50)), st.data()
)
def test_tiles_add_up_to_the_whole(pixels, data):
    cut = data.draw(st.integers(0, len(pixels)))
    assert Histogram.of(pixels[:cut]) + Histogram.of(pixels[cut:]) == Histogram.of(pixels)


def test_values_are_sorted_and_merged():
    histogram = Histogram([1, 2, 3], values=[9, 4, 9])
    assert (histogram.values.tolist(), histogram.counts.tolist()) == ([4, 9], [2, 4])


@pytest.mark.parametrize(
    ("counts", "values", "cause"),
    [
        ([1, -1], None, "negative"),
        ([1, np.nan], None, "NaN"),
        ([], None, "empty"),
        ([[1, 2]], None, "one-dimensional"),
        ([1, 2], [0, 1, 2], "not the edges"),
    ],
)
def test_bad_histograms_name_the_cause(counts, values, cause):
    with pytest.raises(thframe.InputError, match=cause):
        Histogram(counts, values)


@pytest.mark.parametrize("recipe", ["percentile", "kapur", "triangle", "thcsa-fast"])
def test_an_outlier_does_not_crowd_continuous_data(recipe):
    pixels = np.random.default_rng(0).normal([[1], [2]], 0.2, (2, 100_000)).ravel()
    threshold = thframe.threshold(np.append(pixels, 1e12), recipe).thresholds[0]
    assert 0.3 < threshold < 2.8
