"""Scenes on either side of each rule that picks a colour image's clearest channel."""

import numpy as np
import pytest
from first_run.scenery import discs, jaccard

import thframe

SHAPE = (120, 160)
TRUTH = discs(np.random.default_rng(0), SHAPE) > 0
BLUE = ("the blue channel was used",)


@pytest.fixture
def noise():
    return np.random.default_rng(1).normal(size=(*SHAPE, 3))


def stained(red, green, blue):
    return 100.0 + TRUTH[..., None] * np.array([red, green, blue])


def test_the_channel_with_all_the_contrast_is_used(noise):
    assert thframe.threshold(stained(0, 0, 100) + noise * (0, 0, 5)).notes == BLUE


def test_a_few_pixels_are_too_few_to_choose_by(noise):
    image = (stained(0, 0, 100) + noise)[TRUTH.any(axis=1)][:16, TRUTH.any(axis=0)][:, :16]
    assert not thframe.threshold(image).notes


def test_two_classes_count_for_more_than_shading(noise):
    image = stained(0, 0, 50) + noise
    image[..., 0] += np.linspace(0, 110, SHAPE[1])
    found = thframe.segment(image)
    assert found.result.notes == BLUE
    assert jaccard(found.mask, TRUTH) > 0.99


def test_luma_stays_where_it_is_all_but_perfect(noise):
    assert not thframe.threshold(stained(100, 100, 100) + noise * (1, 1, 0.1)).notes


def test_luma_stays_where_a_channel_is_hardly_clearer(noise):
    assert not thframe.threshold(stained(100, 100, 104) + noise[..., :1]).notes


def test_luma_stays_in_noise_with_a_faint_tint():
    tint = np.linspace(0, 0.25, SHAPE[1])[:, None] * (0, 0, 1)
    for seed in range(8):
        noise = np.random.default_rng(seed).normal(size=(*SHAPE, 1))
        assert not thframe.threshold(noise + tint).notes


def test_coarse_grain_is_no_contrast(noise):
    image = stained(0, 0, 40) + noise
    image[..., 0] += 60 * (noise[:, ::3, 1] > 0).repeat(3, axis=1)[:, : SHAPE[1]]
    assert thframe.threshold(image).notes == BLUE


def test_missing_pixels_have_no_say(noise):
    image = stained(0, 0, 100) + noise
    image[:10] = np.nan
    assert thframe.threshold(image).notes == BLUE


def test_padding_has_no_say(noise):
    image = np.pad(stained(0, 0, 100) + 3 * noise, [(8, 8), (8, 8), (0, 0)])
    image[image.sum(axis=2) == 0] = (1000, 100, 100)
    assert thframe.threshold(image).notes[1:] == BLUE
