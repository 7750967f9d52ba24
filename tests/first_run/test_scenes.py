import numpy as np
import pytest
from first_run import scenery
from first_run.scenery import as_bytes, discs, ellipse, jaccard, page
from scipy import ndimage

import thframe


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def test_dim_signal_in_one_plane_of_colour(rng):
    heights = discs(rng)
    image = np.zeros((*heights.shape, 3), np.uint8)
    image[..., 2] = as_bytes(rng.normal(4 + 22 * ndimage.gaussian_filter(heights, 1), 1.5))
    for found in (thframe.segment(image), *thframe.segment_together([image, image])):
        assert jaccard(found.mask, heights > 0) > 0.92
        assert found.result.notes == ("the blue channel was used",)


def test_luma_stays_where_a_channel_is_only_noisier(rng):
    gray = 100 + 40 * discs(rng)
    assert not thframe.threshold(as_bytes(rng.normal(np.dstack([gray] * 3), 8))).notes


def test_pale_tissue_counts_beside_strong_stain(rng):
    image, tissue = scenery.slide(rng)
    strong = ndimage.gaussian_filter(tissue * (scenery.texture(rng, tissue.shape, 14) > 0) * 1.0, 3)
    strong = (strong * tissue)[..., None]
    stained = as_bytes(image * (1 - strong) + strong * (95, 55, 30))
    assert jaccard(thframe.segment(stained).mask, tissue) > 0.9


def test_pale_tissue_counts_within_a_pen_mark(rng):
    image, tissue = scenery.slide(rng)
    pen = ellipse(tissue.shape, 150, 200, 135, 175) & ~ellipse(tissue.shape, 150, 200, 121, 161)
    image[pen] = (25, 60, 45)
    assert jaccard(thframe.segment(as_bytes(image), foreground="dark").mask, tissue | pen) > 0.9


def test_a_small_class_beside_a_varied_background(rng):
    y, x = np.indices((400, 400))
    water = np.abs(x - 200 - 60 * np.sin(y / 55)) < 6
    land = np.kron(rng.normal(-10, 2, (16, 16)), np.ones((25, 25)))
    decibels = rng.normal(np.where(water, -22, land), 1)
    assert jaccard(thframe.segment(decibels).mask, water) > 0.8


def test_one_cell_that_fills_a_small_image_is_no_shading(rng):
    cell, nucleus = (ellipse((120, 120), 60, 60, radius) for radius in (42, 28))
    image = ndimage.gaussian_filter(230.0 - 90 * cell - 70 * nucleus, 6)
    assert thframe.segment(as_bytes(rng.normal(image, 0.5))).mask[nucleus].all()


@pytest.mark.parametrize("bands", [(400, 1), (1, 400)])
def test_banded_noise_is_empty(rng, bands):
    field = rng.normal(100, 5, (400, 400)) + rng.normal(0, 4, bands)
    assert thframe.threshold(field).status == "no-threshold"


def test_the_mask_follows_growing_nuclei_without_a_jump(rng):
    centres = rng.uniform(10, 120, (9, 2))
    for radius in np.arange(8, 14, 0.5):
        truth = np.any([ellipse((130, 130), *centre, radius) for centre in centres], axis=0)
        light = truth * (300 + 60 * scenery.texture(rng, truth.shape, 2))
        found = thframe.segment(rng.normal(200 + ndimage.gaussian_filter(light, 1.5), 25))
        assert jaccard(found.mask, truth) > 0.8


def test_text_on_coloured_bands():
    coverage, paper = scenery.ink(), np.full((300, 480, 3), 255.0)
    paper[70:116, 20:460], paper[174:220, 20:460] = (255, 240, 0), (255, 90, 200)
    found = thframe.segment(as_bytes(paper * (1 - coverage[..., None])), "document")
    assert jaccard(found.mask, coverage > 0.5) > 0.75


def test_a_page_with_a_cameras_offset():
    image, truth = page()
    assert jaccard(thframe.segment(image + np.uint16(32_768), "document").mask, truth) > 0.75


def test_stitched_tiles_of_unequal_gain(rng):
    heights = discs(rng, (384, 384), 6, 32)
    gain = np.kron([[1, 2.5, 1.5], [4, 1.2, 3], [2, 3.5, 1]], np.ones((128, 128)))
    image = rng.poisson(100 + gain * (150 + 300 * ndimage.gaussian_filter(heights, 1)))
    assert jaccard(thframe.segment(image, "fluorescence").mask, heights > 0) > 0.75


def test_confluent_nuclei(rng):
    truth = scenery.crowd(rng, 360) > 0
    image = rng.normal(100 + 200 * ndimage.gaussian_filter(truth * 1.0, 1), 5)
    assert jaccard(thframe.segment(image, "fluorescence").mask, truth) > 0.9


def test_defocused_end_slices_stay_empty(rng):
    heights, away = discs(rng, (192, 192), 13, 48), [3, 2, 1, 0, 0, 0, 0, 1, 2]
    light = [ndimage.gaussian_filter(heights, 1 + 1.5 * n) / max(2 * n, 1) for n in away]
    mask = thframe.segment(rng.poisson(100 + 2000 * np.stack(light)), "fluorescence").mask
    assert mask.any(axis=(1, 2)).tolist() == [not n for n in away]


def test_an_edge_that_every_patch_misses_still_makes_two_classes(rng):
    truth = np.zeros((2100, 2100), bool)
    truth[:, 1050:] = True
    image = as_bytes(rng.normal(60 + 100 * truth, 5))
    np.testing.assert_array_equal(thframe.segment(image, foreground="bright").mask, truth)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(np.kron(rng.choice([80, 140], (70, 70)), np.ones((3, 3))), 15),
        lambda rng: np.kron(rng.gamma(5, 10, (70, 70)).clip(0, 110), np.ones((3, 3))),
    ],
)
def test_unrelated_pixels_are_no_noise_if_they_have_two_classes_or_a_long_tail(rng, draw):
    assert thframe.threshold(draw(rng), foreground="bright").status == "ok"


def test_a_few_glaring_objects_do_not_hide_the_rest(rng):
    heights = discs(rng, (480, 480))
    heights[ellipse(heights.shape, 240, 240, 7)] = 2000
    found = thframe.segment(rng.normal(20 + 100 * heights, 4))
    assert jaccard(found.mask, heights > 0) > 0.95


def test_a_blurred_halo_adds_no_edges_of_its_own(rng):
    truth = discs(rng, (400, 400), 14, 100) > 0
    halo = ndimage.gaussian_filter(truth * 250.0, 12)
    found = thframe.segment(rng.normal(20 + ndimage.gaussian_filter(150.0 * truth, 1) + halo, 0.3))
    assert jaccard(found.mask, truth) > 0.85


@pytest.mark.filterwarnings("error")
def test_one_flat_colour_has_no_clearest_channel():
    result = thframe.threshold(np.full((80, 80, 3), (1, 2, 3), np.uint8))
    assert (result.status, result.notes) == ("no-threshold", ())
