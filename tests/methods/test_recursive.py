import numpy as np
import pytest

import thframe


def run(data, classes=None, **options):
    return thframe.threshold(
        data, {"extends": "multi-threshold", "selector": options}, classes=classes
    )


@pytest.fixture(scope="module")
def four_modes():
    return (
        np.random.default_rng(0).normal([[40], [95], [150], [215]], 7, (4, 30_000)).round().ravel()
    )


@pytest.mark.parametrize("split", ["valley", "intersection", "midpoint", "exact", "isodata"])
def test_any_selector_makes_the_cut(four_modes, split):
    np.testing.assert_allclose(run(four_modes, 4, split=split).counts, 30_000, rtol=0.03)


def test_epsilon_stops_early(four_modes):
    result = run(four_modes, epsilon=1)
    assert (len(result.thresholds), result.details["stopped"]) == (1, "epsilon")


def test_a_split_that_raises_the_error_is_undone(four_modes):
    result = run(four_modes, epsilon=0, min_gap=0)
    assert result.details["stopped"] == "no split left"
    assert result.details["error"] <= run(four_modes, 4).details["error"]
    assert len(result.thresholds) < 8


def test_no_gap_is_under_tr(four_modes):
    assert len(run(four_modes, min_gap=100).thresholds) < 3


def test_a_class_count_is_met_whatever_the_stop_rules(four_modes):
    assert len(run(four_modes, 12, epsilon=1, min_gap=100).thresholds) == 11


def test_distances_keep_their_meaning_on_other_depths(four_modes):
    expected = run(four_modes, 6, min_gap=20).counts
    assert run((four_modes * 257).astype(np.uint16), 6, min_gap=20).counts == expected
    assert run(four_modes / 255, 6, min_gap=20).counts == expected


def test_a_sharp_region_is_reported_and_taken_out():
    image = np.tile(np.linspace(20, 120, 120), (100, 1)).round()
    image[40:60, 10:30] = 240
    result = run(image, 2, extract=True, split="exact", stability=8)
    regions = result.details["regions"]
    assert regions["area"].sum() == image.size
    assert regions["area"][regions["taken"]].tolist() == [400]
    edge = np.zeros(image.shape, bool)
    edge[40:60, 10:30] = True
    edge[41:59, 11:29] = False
    expected = np.hypot(*np.gradient(image))[edge].mean()
    assert regions["stability"][regions["taken"]] == pytest.approx([expected])
    described = run(image, 2, extract=True, split="intersection", stability=8).fit.counts
    assert (described.sum(), described[240]) == (image.size - 400, 0)


def test_a_careless_cut_off_leaves_half_the_image():
    image = np.random.default_rng(0).integers(0, 256, (60, 60))
    regions = run(image, 5, extract=True, stability=0).details["regions"]
    assert 0 < regions["area"][regions["taken"]].sum() <= image.size / 2
