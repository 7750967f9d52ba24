"""Inputs that trip other tools, each over every selector and criterion that it applies to."""

import dask.array
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import thframe
from thframe import Histogram
from thframe.registry import registry


def every_method():
    quick = {"use": "pso", "population": 30, "patience": 20}
    methods = {"auto": thframe.load_recipe("auto")}
    for name, entry in registry.entries("selector").items():
        if entry.origin == "thframe" and not entry.component.is_local:  # see tests/local
            slots = {"optimizer": quick} if entry.component.uses == "search" else {}
            methods[name] = thframe.load_recipe(
                {"extends": "direct-fit", "selector": name, **slots}
            )
    for name, entry in registry.entries("criterion").items():
        if entry.origin == "thframe":
            methods[name] = thframe.load_recipe({"selector": {"use": "exact", "criterion": name}})
    return methods | {"thcsa-fast": thframe.load_recipe("thcsa-fast")}


METHODS = every_method()
MANY = [name for name, recipe in METHODS.items() if recipe.selector.many_classes]
FITTED = [
    n for n, r in METHODS.items() if any(getattr(p, "uses", "") == "fit" for p in r.components())
]
VALLEYS = ["valley", "minimum", "recursive", "smoothed-minimum", "intermodes", "valley-emphasis"]
# These aim at a balance of entropy or at the foot of one peak, and may cut into a mode.
BLIND_TO_GAPS = [
    "kapur",
    "masi",
    "renyi",
    "tsallis",
    "yen",
    "sahoo",
    "shanbhag",
    "triangle",
    "moments",
]

every = pytest.mark.parametrize("name", METHODS)


def repeated(values, times, dtype=np.uint8):
    return np.repeat(np.array(values, dtype), times)


def two_modes(low, high, deviation, size):
    return np.random.default_rng(0).normal([[low], [high]], deviation, (2, size)).round().ravel()


def run(name, pixels, **keywords):
    return thframe.segment(pixels, METHODS[name], **keywords)


@every
def test_nothing_to_split(name):
    for found in [
        run(name, repeated([7], 16)),
        run(name, np.arange(16), roi=np.zeros(16, bool)),
        run(name, np.full(16, np.nan)),
        run(name, repeated([7], 16), foreground="dark"),
    ]:
        assert (found.result.status, found.result.thresholds) == ("no-threshold", ())
        assert found.result.reason
        assert not found.mask.any()


@every
@pytest.mark.parametrize(
    ("pixels", "cause"),
    [(np.array([]), "empty"), (np.array([1j, 2]), "complex"), (np.array(["a", "b"]), "strings")],
)
def test_no_pixels_or_not_numbers(name, pixels, cause):
    with pytest.raises(thframe.ThframeError, match=cause):
        run(name, pixels)


@every
@pytest.mark.parametrize("pixels", [repeated([40, 41], 8), repeated([False, True], 8, bool)])
def test_very_few_levels(name, pixels):
    assert run(name, pixels).mask.tolist() == [False] * 8 + [True] * 8


@pytest.mark.parametrize("name", MANY)
def test_fewer_levels_than_classes(name):
    result = run(name, repeated([3, 9], 8), classes=3).result
    assert (result.status, result.counts) == ("fallback", (8, 8))


@every
@pytest.mark.parametrize("foreground", ["bright", "dark"])
def test_not_finite(name, foreground):
    found = run(name, np.array([1, 2, 8, 9, np.nan, np.inf, -np.inf]), foreground=foreground)
    assert found.labels.tolist() == [0, 0, 1, 1, 255, 255, 255]
    assert np.flatnonzero(found.mask).tolist() == ([2, 3] if foreground == "bright" else [0, 1])


@every
@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([0, 1, 2 * 10**9, 2 * 10**9 + 1], np.int32),
        ([-(2**31), 1 - 2**31, 2**31 - 2, 2**31 - 1], np.int32),
        ([-128, -127, 126, 127], np.int8),
        ([-(2**63), 1 - 2**63, 2**63 - 2, 2**63 - 1], np.int64),
        ([2**64 - 9, 2**64 - 8, 2**64 - 2, 2**64 - 1], np.uint64),
        ([-1.7e308, -1.6e308, 1.6e308, 1.7e308], np.float64),
        ([1e-310, 2e-310, 8e-310, 9e-310], np.float64),
        ([2**24 - 9, 2**24 - 8, 2**24 - 2, 2**24 - 1], np.float32),
        ([1, 2, 8, 9], np.float16),
        ([1, 2, 8, 9], np.longdouble),
    ],
)
def test_wide_or_signed_range(name, values, dtype):
    found = run(name, repeated(values, 4, dtype))
    assert found.counts == found.result.counts == (8, 8)


@every
def test_type_or_scale_does_not_decide(name):
    pixels = two_modes(20, 45, 4, 5000)
    mask = run(name, pixels.astype(np.uint8)).mask
    for same in (pixels, pixels.astype(np.uint8) * 4, pixels * 4, (pixels * 257).astype(np.uint16)):
        np.testing.assert_array_equal(run(name, same).mask, mask)
    np.testing.assert_array_equal(run(name, (pixels / 255).astype(np.float32)).mask, mask)


@pytest.mark.parametrize("name", MANY)
def test_pixel_equal_to_threshold(name):
    assert run(name, repeated([10, 11, 100, 101, 200, 201], 2), classes=3).counts == (4, 4, 4)


@every
def test_ties_go_to_the_middle_of_the_gap(name):
    assert run(name, repeated([50, 200], 8)).result.thresholds == (125,)
    assert run(name, repeated([49, 50, 200, 201], 8)).result.thresholds == (125,)


def test_heavy_first_bin(either_engine):
    assert run("otsu", repeated([0, 1, 2, 3], [50, 10, 2, 1]), classes=3).counts == (50, 10, 3)


def test_many_classes(either_engine):
    assert run("otsu", np.arange(256), classes=8).counts == (32,) * 8


@pytest.mark.parametrize("name", VALLEYS)
@pytest.mark.parametrize("mirrored", [False, True])
def test_peak_at_the_end_of_the_range(name, mirrored):
    pixels = repeated([9, 10, 11, 255], [20, 60, 20, 100])
    assert run(name, 255 - pixels if mirrored else pixels).counts == (100, 100)


@every
def test_padding(name):
    data = two_modes(120, 180, 6, 500).astype(np.uint8)
    pixels = np.concatenate([np.zeros(3000, np.uint8), data])
    alone = run(name, data).mask
    for found in [
        run(name, pixels, roi=pixels > 0),
        run(name, np.ma.masked_equal(pixels, 0)),
        run(name, pixels, ignore=0),
    ]:
        np.testing.assert_array_equal(found.mask, np.concatenate([np.zeros(3000, bool), alone]))
        assert (found.labels[:3000] == 255).all()
    assert name in BLIND_TO_GAPS or alone.sum() == 500


@pytest.mark.parametrize("name", ["auto", *FITTED])
def test_hot_pixels(name):
    pixels = np.append(two_modes(400, 900, 40, 500), [65_535] * 2).astype(np.uint16)
    assert run(name, pixels).mask.sum() == 502


def test_only_noise():
    assert (
        run("auto", np.random.default_rng(0).normal(100, 5, 10_000)).result.status == "no-threshold"
    )


@every
def test_layout(name, tmp_path):
    plain = two_modes(300, 700, 50, 600).astype(np.uint16).reshape(30, 40)
    expected = run(name, plain).mask
    np.save(tmp_path / "plain.npy", plain)
    read_only = plain.copy()
    read_only.flags.writeable = False
    for pixels in [
        np.repeat(plain, 2, axis=1)[:, ::2],
        np.asfortranarray(plain),
        plain.astype(">u2"),
        read_only,
        np.load(tmp_path / "plain.npy", mmap_mode="r"),
        dask.array.from_array(plain, chunks=16),
    ]:
        np.testing.assert_array_equal(run(name, pixels).mask, expected)
        np.testing.assert_array_equal(pixels, plain)


@every
def test_billions_of_pixels(name):
    counts = np.bincount(two_modes(60, 150, 15, 5000).astype(int)) * 1000
    few, many = (thframe.threshold(Histogram(counts * n), METHODS[name]) for n in (1, 2**32))
    assert few.thresholds == many.thresholds
    assert sum(many.counts) == 10**7 * 2**32


pixel_lists = st.lists(st.integers(0, 120), min_size=1, max_size=60)


@every
@given(pixels=pixel_lists, classes=st.integers(2, 5))
def test_thresholds_ascend_and_counts_add_up(name, pixels, classes):
    found = run(name, np.array(pixels), classes=classes if name in MANY else 2)
    thresholds = found.result.thresholds
    assert list(thresholds) == sorted(set(thresholds))
    assert found.labels.tolist() == [sum(pixel > t for t in thresholds) for pixel in pixels]
    assert found.counts == found.result.counts
    assert sum(found.counts) == len(pixels)
    assert min(found.counts) > 0


@pytest.mark.parametrize("name", [name for name in METHODS if name not in FITTED])
@given(
    pixels=pixel_lists,
    shift=st.integers(-30_000, 30_000),
    dtype=st.sampled_from([np.int16, np.int32, np.int64, np.float32, np.float64]),
)
def test_a_shift_or_another_type_gives_one_mask(name, pixels, shift, dtype):
    expected = run(name, np.array(pixels, np.uint8)).mask
    np.testing.assert_array_equal(
        run(name, (np.array(pixels) + shift).astype(dtype)).mask, expected
    )


@every
@given(pixels=st.lists(st.floats(), min_size=1, max_size=12))
@example(pixels=[0.0, 1.0, 1.0, 1.0, 1.0, 2.0, 2.0**54])
def test_any_floats_give_finite_thresholds(name, pixels):
    found = run(name, np.array(pixels))
    assert np.isfinite(found.result.thresholds).all()
    assert found.counts == found.result.counts
    assert sum(found.counts) == np.isfinite(pixels).sum()


def test_an_ignored_value_is_one_number_in_the_pixels_type():
    pixels = np.array([-9999.9, 1, 2, 8, 9], np.float32)
    assert run("otsu", pixels, ignore=np.float64(-9999.9)).counts == (2, 2)
    for wrong in ("x", [0, 255]):
        with pytest.raises(thframe.InputError, match="one number"):
            run("otsu", pixels, ignore=wrong)
