"""The papers' figures, and independently recomputed ones where theirs do not reproduce."""

import csv
import math

import numpy as np
import pytest

import thframe
from thframe import Histogram

LEVELS = np.arange(256)
# Paper 1, Table 1: α1, α2, σ1, σ2, μ1, μ2.
SYNTHETIC = [
    (1, 1.62, 30.61, 43.60, 58, 183),
    (2, 1.42, 40.62, 33.06, 78, 163),
    (2, 1.71, 46.17, 48.12, 56, 187),
    (1, 1.38, 42.05, 38.85, 64, 195),
    (2, 0.97, 32.58, 33.81, 68, 175),
]
ONE_VALLEY = {
    "model": "gaussian",
    "objective": "hellinger",
    "optimizer": "dcf",
    "selector": "valley",
}


def synthetic(case):
    a1, a2, s1, s2, m1, m2 = SYNTHETIC[case]
    return Histogram(
        sum(
            a / (2 * s * math.gamma(1 / a)) * np.exp(-(np.abs((LEVELS - m) / s) ** a))
            for a, s, m in [(a1, s1, m1), (a2, s2, m2)]
        )
    )


def labelled(folder, name):
    with np.load(folder / "histograms" / f"{name}.npz") as data:
        pairs = zip(data["object"].astype(int), data["background"].astype(int), strict=True)
        return dict(zip(data["names"], pairs, strict=True))


@pytest.fixture
def lena(reference_data):
    table = np.loadtxt(reference_data / "histograms" / "lena_red.csv", delimiter=",", skiprows=1)
    return Histogram(table[:, 1], table[:, 0].astype(int))


@pytest.mark.parametrize(("case", "crossing"), list(enumerate([120, 122, 119, 134, 114])))
def test_intersection_recovers_the_true_crossing(case, crossing):
    result = thframe.threshold(
        synthetic(case), {"extends": "thcsa-fast", "selector": "intersection"}
    )
    assert abs(result.thresholds[0] - crossing) <= 1
    assert result.fit.cost < 1e-8


@pytest.mark.parametrize(
    ("recipe", "recomputed"),
    [
        ("otsu", [121, 120, 123, 128, 125]),
        ("kittler", [113, 120, 120, 128, 120]),
        ("kapur", [128, 120, 124, 132, 121]),
        ("thcsa-fast", [115, 124, 122, 125, 124]),
    ],
)
def test_table_2(recipe, recomputed):
    assert [thframe.threshold(synthetic(n), recipe).thresholds[0] for n in range(5)] == recomputed


@pytest.mark.parametrize(
    ("image", "residual", "threshold", "jaccard"),
    [
        ("IMD002", 0.0297, 137, 0.6836),
        ("IMD004", 0.0179, 138, 0.6479),
        ("IMD015", 0.0406, 139, 0.7283),  # the paper's 125 is not at the optimum
        ("IMD021", 0.0356, 108, 0.6128),
        ("IMD041", 0.0229, 141, 0.6590),  # nor is its 156
    ],
)
def test_ph2_at_the_optimum(reference_data, image, residual, threshold, jaccard):
    lesion, skin = labelled(reference_data, "ph2")[image]
    result = thframe.threshold(Histogram(lesion + skin), "thcsa-fast")
    assert result.fit.cost == pytest.approx(residual, abs=1e-4)
    assert result.thresholds == (threshold,)
    dark = slice(threshold + 1)
    assert lesion[dark].sum() / (lesion.sum() + skin[dark].sum()) == pytest.approx(
        jaccard, abs=1e-4
    )


def test_cuckoo_search_with_the_papers_settings_finds_the_optimum(reference_data):
    result = thframe.threshold(Histogram(sum(labelled(reference_data, "ph2")["IMD002"])), "thcsa")
    assert result.thresholds == (137,)
    assert result.fit.cost == pytest.approx(0.0297, abs=1e-4)
    assert result.fit.stopped == "stagnation"


@pytest.mark.parametrize(("name", "least"), [("ph2", 0.95), ("dibco", 0.9), ("nih3t3", 0.9)])
def test_fast_fit_reaches_the_best_known_residual(reference_data, name, least):
    histograms = labelled(reference_data, name)
    with (reference_data / "best_ggd_fits.csv").open() as file:
        best = {r["image"]: float(r["residual"]) for r in csv.DictReader(file) if r["set"] == name}
    reached = []
    for image, residual in best.items():
        counts = sum(histograms[image]).astype(float)
        fit = thframe.threshold(Histogram(counts), "thcsa-fast").fit
        curve = np.interp(LEVELS, fit.values, fit.curve)
        reached.append(((counts - curve) ** 2).sum() / (counts**2).sum() <= 1.01 * residual)
    print(f"{name}: {sum(reached)} of {len(reached)} within 1%")
    assert np.mean(reached) >= least


def test_lena_two_gaussians(lena):
    result = thframe.threshold(lena, ONE_VALLEY)
    found = [(c.amplitude, c.mean, c.scale) for c in result.fit.components]
    np.testing.assert_allclose(found, [(0.19, 98.3, 13.7), (0.81, 204.0, 33.4)], atol=0.05)
    assert result.fit.cost == pytest.approx(0.1752, abs=1e-4)
    assert result.thresholds == (127,)  # the paper, from a JPEG, has 137 to 140


def test_lena_shoulder_is_a_valley(lena):
    result = thframe.threshold(lena.between(140, 255), ONE_VALLEY)
    assert (result.thresholds, result.status) == ((186,), "ok")


def test_lena_recursion(lena):
    result = thframe.threshold(lena, "multi-threshold")
    assert result.details["min_gap"] == 4
    assert result.thresholds[:2] == (127, 186)


def test_lena_four_gaussians(lena):
    assert thframe.threshold(lena, "direct-fit", classes=4).fit.cost == pytest.approx(
        0.0682, abs=1e-4
    )
