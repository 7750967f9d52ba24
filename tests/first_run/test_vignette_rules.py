"""Scenes on either side of each rule that tells a lens's dark corners from objects and shading."""

import numpy as np
import pytest
import tifffile
from first_run.scenery import ellipse
from scipy import ndimage

import thframe

SHAPE = (120, 126)
Y, X = np.indices(SHAPE)
RADIUS = np.hypot(Y - 59.5, X - 62.5)
SPOT = ellipse(SHAPE, 60, 63, 14)
CORNERS = RADIUS > 66


def recorded(light):
    """A dark spot in that light, which is 1 in the open."""
    return np.random.default_rng(0).normal(200 * light * (1 - 0.4 * SPOT), 2)


def left_out(image):
    return np.asarray(thframe.segment(image).labels) == 255


def round_objects():
    return np.any([ellipse(SHAPE, y, x, 22) for y in (8, 111) for x in (8, 117)], axis=0)


NO_VIGNETTE = {
    "mild corners": lambda: recorded(1 - 0.2 * CORNERS),
    "two corners": lambda: recorded(1 - 0.8 * CORNERS * (Y < 60)),
    "values below zero": lambda: recorded(1 - 1.5 * CORNERS),
    "round objects in the corners": lambda: recorded(1 - 0.8 * round_objects()),
}


@pytest.mark.parametrize("scene", NO_VIGNETTE)
def test_other_dark_corners_stay(scene):
    assert not left_out(NO_VIGNETTE[scene]()).any()


def test_missing_corners_are_not_dark_ones():
    image = recorded(1 - 0.8 * CORNERS)
    missing = CORNERS & ((Y > 60) | (X > 63))
    image[missing] = np.nan
    np.testing.assert_array_equal(left_out(image), missing)


def test_corners_that_show_white_stay(tmp_path):
    stored = recorded(1 - 0.8 * CORNERS).astype(np.uint8)
    tifffile.imwrite(tmp_path / "negative.tif", stored, photometric="miniswhite")
    assert not left_out(tmp_path / "negative.tif").any()


@pytest.mark.parametrize(
    "light",
    [
        ndimage.gaussian_filter(1 - 0.8 * CORNERS, 4),
        np.select([RADIUS > 78, RADIUS > 60], [0.2, 0.78], 1),
        np.where(RADIUS > 83, 0.2, 1),
        np.where((Y == 0) | (X == 0), 1, 1 - 0.8 * CORNERS),
        (1 - 0.8 * CORNERS) * (1 - 0.08 * (RADIUS / 66) ** 2),
    ],
    ids=["soft", "half shadow", "tiny", "a line along the border", "shaded within"],
)
def test_a_vignette_goes_and_the_middle_stays(light):
    found = left_out(recorded(light))
    assert found[1:-1, 1:-1][light[1:-1, 1:-1] < 0.85].all()
    assert not found[RADIUS < 45].any()


def test_the_fading_goes_too():
    light = np.interp(RADIUS, [58, 66, 70], [1, 0.88, 0.2])
    assert left_out(recorded(light))[(light < 0.94) & (abs(Y - 60) > 25) & (abs(X - 63) > 25)].all()


def test_a_bright_object_in_the_fading_stays():
    glint = ellipse(SHAPE, 17, 20, 4)
    found = thframe.segment(recorded(1 - 0.8 * CORNERS + glint), foreground="bright")
    assert "dark corners" in found.result.notes[0]
    assert found.mask[glint].all()


def test_an_empty_field_keeps_its_smooth_shading():
    image = np.random.default_rng(0).normal(220 / (1 + (RADIUS / 85) ** 2) ** 2, 2)
    result = thframe.threshold(image)
    assert (result.status, result.notes) == ("no-threshold", ())
