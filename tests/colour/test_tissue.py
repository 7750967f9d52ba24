"""The `tissue` recipe, on drawn slides and a real one."""

import dask.array as da
import numpy as np
import pytest
from colour.slides import DAB, PALE_HEMATOXYLIN, SLIDES, TWO, UNSCANNED, X, Y, piece, scan
from scipy import ndimage
from skimage import data

import thframe


def tissue(image, **keywords):
    return thframe.segment(image, "tissue", **keywords).mask


def assert_outlines(mask, truth):
    """It may be wrong only within three pixels of the true outline, and seldom there."""
    inner = ndimage.binary_erosion(truth, iterations=3, border_value=1)
    outer = ndimage.binary_dilation(truth, np.ones((7, 7)))
    assert (inner & ~mask).sum() <= 0.002 * truth.sum()
    assert (mask & ~outer).sum() <= 0.002 * truth.sum()
    assert (mask & truth).sum() / (mask | truth).sum() > 0.85


@pytest.mark.parametrize("name", SLIDES)
def test_the_section_is_found(name):
    slide, truth = SLIDES[name]()
    assert_outlines(tissue(slide), truth)


@pytest.mark.parametrize("painted", [[], [(UNSCANNED, 0)], [(X >= 0, 0)], [(X >= 0, 255)]])
def test_a_slide_without_tissue_is_empty(painted):
    light = 1 - 0.1 * X / X.max()
    assert not tissue(scan([], light=light, noise=5, painted=painted)[0]).any()


def test_a_slide_that_is_nearly_all_unscanned():
    scanned = (abs(Y - 100) < 35) & (abs(X - 300) < 35)
    pieces = [(piece(100, 300, 22), PALE_HEMATOXYLIN)]
    slide, truth = scan(pieces, (235, 228, 218), painted=[(~scanned, 0)])
    assert_outlines(tissue(slide), truth)


def test_the_pixel_type_does_not_matter():
    slide, _ = SLIDES["unscanned black"]()
    for same in (slide.astype(np.uint16) * 16, slide / 255, slide.astype(np.float32)):
        assert (tissue(same) != tissue(slide)).mean() < 1e-4


def test_a_gray_scan_goes_by_darkness():
    slide, truth = scan([(piece(170, 200, 85), (0.8, 0.8, 0.8))], painted=[(UNSCANNED, 0)])
    assert_outlines(tissue(slide[..., 1]), truth)


def test_pixels_that_are_left_out_do_not_spread():
    slide, truth = scan(TWO)
    gaps = slide.astype(float)
    gaps[:, 130:140, 1] = gaps[:, 220:230] = np.nan
    assert_outlines(tissue(gaps, roi=Y < 220), truth & np.isfinite(gaps).all(axis=-1) & (Y < 220))


def test_dask_gives_the_same():
    slide, _ = SLIDES["compressed"]()
    np.testing.assert_array_equal(tissue(da.from_array(slide, (200, 170, 3))), tissue(slide))


def test_on_a_real_slide_the_stained_cells_are_tissue_and_the_lumen_is_not():
    mask = tissue(data.immunohistochemistry())
    assert mask[20:150, 10:120].all()
    assert mask[330:480, 260:330].mean() > 0.98
    assert not mask[310:380, :25].any()


@pytest.mark.parametrize("edge", [140, 240, 340])
def test_the_mask_as_a_roi_gives_the_positive_fraction(edge):
    section = piece(190, 240, 125)
    positive = section & (edge > X)
    slide, truth = scan([(section, PALE_HEMATOXYLIN), (positive, DAB)], painted=[(UNSCANNED, 0)])
    counts = thframe.segment(slide, channel="dab", roi=tissue(slide)).counts
    assert counts[1] / sum(counts) == pytest.approx(positive[truth].mean(), abs=0.025)
