"""Objects are dropped by size, shape, values and place, and the rest are numbered again."""

import numpy as np
import pytest
from objects.shapes import blobs, recipe, segmented
from skimage import measure
from skimage.color import rgb2hed
from skimage.segmentation import clear_border

import thframe

LIMITS = [
    ({"min_size": "12px"}, lambda r: r.area >= 12),
    ({"max_size": "3um2"}, lambda r: r.area <= 12),
    ({"min_solidity": 0.85}, lambda r: r.solidity >= 0.85),
    ({"min_circularity": 0.8}, lambda r: 4 * np.pi * r.area >= 0.8 * r.perimeter**2),
    ({"max_elongation": 1.9}, lambda r: r.axis_major_length <= 1.9 * r.axis_minor_length),
    ({"min_mean": 1900, "max_mean": 2200}, lambda r: 1900 <= r.intensity_mean <= 2200),
]


@pytest.mark.parametrize("tiles", [None, (25, 30)])
@pytest.mark.parametrize(("limits", "keeps"), LIMITS, ids=[next(iter(k)) for k, _ in LIMITS])
def test_limits(limits, keeps, tiles):
    pixels = blobs(3, (70, 80))
    labels = measure.label(pixels > 0)
    kept = [region.label for region in measure.regionprops(labels, pixels) if keeps(region)]
    assert 0 < len(kept) < labels.max()
    found = segmented(pixels, limits, spacing=(0.5, 0.5), tiles=tiles)
    np.testing.assert_array_equal(found.objects, measure.label(np.isin(labels, kept)))
    np.testing.assert_array_equal(found.mask, pixels > 0)


@pytest.mark.parametrize("shape", [(40, 50), (12, 30, 30), (1, 40, 50)])
def test_the_border(shape):
    mask = blobs(1, shape, 1) > 3500 * (shape[0] == 12)
    expected = measure.label(clear_border(mask.squeeze()))
    assert expected.any()
    np.testing.assert_array_equal(
        segmented(mask, {"drop_border": True}).objects.squeeze(), expected
    )


def test_the_edge_of_a_roi_is_a_border():
    pixels = blobs(2, (50, 60))
    found = thframe.segment(pixels, recipe({"drop_border": True}), roi="10,5,40,35")
    expected = measure.label(clear_border(pixels[5:40, 10:50] > 0))
    np.testing.assert_array_equal(found.objects[5:40, 10:50], expected)


@pytest.mark.parametrize("channel", [1, "channel1"])
def test_the_mean_of_another_channel(channel):
    pixels = np.array([[[1, 10], [0, 0], [1, 90]]])
    limits = {"min_mean": 50, "mean_channel": channel}
    found = thframe.segment(pixels, recipe(limits), axes="YXC", channel=0)
    assert found.objects.tolist() == [[0, 0, 1]]


def test_the_mean_of_a_stain():
    brown, white, blue = (120, 80, 40), (255, 255, 255), (70, 70, 160)
    limits = {"min_mean": 0.9 * rgb2hed(np.uint8(brown))[2], "mean_channel": "dab"}
    pixels = np.array([[blue, white, brown]], np.uint8)
    found = thframe.segment(pixels, {"extends": "otsu", "foreground": "dark", "objects": limits})
    assert found.objects.tolist() == [[0, 0, 1]]


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ({"min_size": 50}, "a size such as 50px"),
        ({"min_size": "5um2"}, "needs the size of a pixel"),
        ({"min_size": "9px", "max_size": "3px"}, "min_size is above max_size"),
        ({"min_mean": 1, "mean_channel": "GFP"}, "no channel named 'GFP'"),
    ],
)
def test_mistakes_are_named(limits, cause):
    with pytest.raises(thframe.ThframeError, match=cause):
        _ = segmented(np.eye(5), limits).objects
