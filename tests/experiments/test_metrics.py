import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import thframe
from thframe.core.metric import Run
from thframe.metrics import fidelity, method, overlap


def scene(shape, seed):
    """Return an 8-bit image of waves, discs and noise."""
    rng = np.random.RandomState(seed)
    rows, columns = np.indices(shape)
    image = 90 + 40 * np.sin(rows / 17) * np.cos(columns / 11)
    for row, column, radius in rng.uniform(0, 1, (12, 3)) * (*shape, min(shape) / 6):
        image[np.hypot(rows - row, columns - column) < radius] += 50
    return (image + rng.normal(0, 6, shape)).clip(0, 255).round().astype(np.uint8)


def run_of(pixels, thresholds, axes=None, **fields):
    image = thframe.Image.from_array(pixels, axes).finite()
    labels = np.digitize(pixels, thresholds, right=True).astype(np.uint8)
    return Run(
        thresholds=thresholds,
        histogram=image.histogram(),
        gray=image,
        segment=lambda: (labels == len(thresholds), labels),
        **fields,
    )


def quantise(pixels, thresholds):
    labels, painted = np.digitize(pixels, thresholds, right=True), np.empty(pixels.shape)
    for label in np.unique(labels):
        painted[labels == label] = pixels[labels == label].mean(dtype=float)
    return painted


@given(arrays(bool, (2, 24)))
def test_overlaps_follow_their_definitions_on_sets(masks):
    found, true = ({*np.flatnonzero(mask)} for mask in masks)
    expected = {
        overlap.Jaccard: len(found & true) / len(found | true) if true else None,
        overlap.Dice: 2 * len(found & true) / (len(found) + len(true)) if true else None,
        overlap.FalseNegative: len(true - found) / len(true) if true else None,
        overlap.FalsePositive: len(found - true) / (24 - len(true)) if len(true) < 24 else None,
        overlap.Misclassification: len(found ^ true) / 24,
    }
    for metric, value in expected.items():
        assert metric().compare(*masks) == pytest.approx(value)


@pytest.mark.parametrize("has_steps", [False, True])
@pytest.mark.parametrize(
    ("dtype", "scale"), [("uint8", 1), ("uint16", 200), ("float32", 1 / 300), ("int16", -20)]
)
@pytest.mark.parametrize("shape", [(7, 7), (60, 91)])
def test_psnr_and_ssim_match_scikit_image(shape, dtype, scale, has_steps):
    pixels = (scene(shape, 0).astype(float) * scale).astype(dtype)
    thresholds = tuple(np.quantile(pixels, [0.3, 0.7]).tolist())
    pair = pixels.astype(float), quantise(pixels, thresholds)
    span = 255 if dtype == "uint8" else np.ptp(pair[0])
    run = run_of(pixels, thresholds, has_steps=has_steps)
    psnr, ssim = fidelity.Psnr().score(run), fidelity.Ssim().score(run)
    assert psnr == pytest.approx(peak_signal_noise_ratio(*pair, data_range=span), abs=1e-9)
    assert ssim == pytest.approx(structural_similarity(*pair, data_range=span), abs=1e-9)


def test_a_stack_is_scored_plane_by_plane():
    stack = np.stack([scene((30, 40), seed) for seed in range(3)])
    pairs = zip(stack.astype(float), quantise(stack, (100,)), strict=True)
    expected = np.mean([structural_similarity(*pair, data_range=255) for pair in pairs])
    assert fidelity.Ssim().score(run_of(stack, (100,), "ZYX")) == pytest.approx(expected)


# Recorded from piq 0.8.0: piq.fsim(original, quantised, data_range=255, chromatic=False).
@pytest.mark.parametrize(
    ("shape", "seed", "thresholds", "recorded"),
    [
        ((96, 128), 0, (120,), 0.691010),
        ((101, 77), 1, (80, 130), 0.702171),
        ((256, 256), 2, (60, 90, 120, 160), 0.789033),
        ((420, 560), 3, (110,), 0.692647),
        ((801, 790), 4, (70, 140), 0.660925),
    ],
)
def test_fsim_matches_an_independent_implementation(shape, seed, thresholds, recorded):
    score = fidelity.Fsim().score(run_of(scene(shape, seed), thresholds))
    assert score == pytest.approx(recorded, abs=1e-5)


def test_an_image_that_loses_nothing_scores_perfectly():
    run = run_of(np.where(scene((40, 40), 0) > 100, 200, 10).astype(np.uint8), (100,))
    assert fidelity.Psnr().score(run) == math.inf
    assert fidelity.Ssim().score(run) == pytest.approx(1)
    assert fidelity.Fsim().score(run) == pytest.approx(1)


def test_flat_and_tiny_images_have_no_structure_to_score():
    assert fidelity.Fsim().score(run_of(np.full((20, 20), 7), ())) is None
    assert fidelity.Psnr().score(run_of(np.full((20, 20), 7), ())) is None
    assert fidelity.Ssim().score(run_of(scene((6, 40), 0), (100,))) is None


@pytest.mark.parametrize("has_steps", [False, True])
def test_psnr_leaves_out_pixels_without_a_value(has_steps):
    run = run_of(np.array([[0, 2, np.nan, 10, 12]]), (5,), has_steps=has_steps)
    assert fidelity.Psnr().score(run) == pytest.approx(20 * math.log10(255))


def test_fit_errors_are_the_two_papers_objectives():
    for recipe, metric, scale in (
        ("thcsa-fast", method.FitError(), 1),
        ("direct-fit", method.TotalVariance(), 1 / 16),
    ):
        result = thframe.threshold(scene((60, 60), 0), recipe)
        run = Run(thresholds=result.thresholds, histogram=result.histogram, fit=result.fit)
        assert metric.score(run) == pytest.approx(result.fit.cost * scale, rel=1e-5)
