import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import measure
from skimage.segmentation import find_boundaries

import thframe
from thframe.core.geometry import Geometry
from thframe.pipeline.region_table import region_table
from thframe.sample import sample


@attrs.frozen(kw_only=True)
class Halved(thframe.PrepareStep):
    """Halves every value."""

    name = "halved"

    def apply(self, image):
        return image.replace(pixels=image.pixels // 2)


def assert_agrees_with_scikit_image(image):
    segmentation = thframe.segment(image, "otsu")
    properties = ["label", "area", "perimeter", "centroid", "intensity_mean"]
    expected = measure.regionprops_table(measure.label(segmentation.mask), image, properties)
    table = region_table(segmentation)
    ours = ["region", "area", "perimeter", "centroid_y", "centroid_x", "mean"]
    for name, column in zip(ours, expected.values(), strict=True):
        np.testing.assert_allclose(table[name], column, err_msg=name)


def test_nuclei():
    assert_agrees_with_scikit_image(sample()[0])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 20), st.integers(2, 20))
def test_noise(seed, rows, columns):
    assert_agrees_with_scikit_image(np.random.default_rng(seed).integers(0, 999, (rows, columns)))


def test_stability_is_the_gradient_across_the_edge():
    image = np.zeros((6, 12))
    image[:, 4:8] = 100
    assert region_table(thframe.segment(image, "otsu"))["stability"].tolist() == [50]


def test_stability_is_the_mean_gradient_on_each_border():
    image = sample()[0]
    segmentation = thframe.segment(image, "otsu")
    regions = measure.label(segmentation.mask)
    borders = regions * find_boundaries(regions, mode="inner")
    gradient = np.hypot(*np.gradient(image.astype(float)))
    expected = [gradient[borders == n].mean() for n in range(1, regions.max() + 1)]
    np.testing.assert_allclose(region_table(segmentation)["stability"], expected)


def test_the_mean_is_of_the_source_and_not_of_what_a_step_made():
    image = np.zeros((6, 6, 3), np.uint8)
    image[2:4, 2:4] = 200, 100, 50
    table = region_table(thframe.segment(image, {"extends": "otsu", "prepare": [Halved()]}))
    assert table["mean"].tolist() == [round(0.299 * 200 + 0.587 * 100 + 0.114 * 50)]


def test_a_stack_has_volumes_in_its_unit():
    stack = np.zeros((5, 6, 7), np.uint8)
    stack[1:3, 1:4, 2:5] = 9
    geometry = Geometry(unit="um", spacing={"Z": 2, "Y": 0.5, "X": 0.5})
    table = region_table(thframe.segment(thframe.Image(stack, "ZYX", geometry=geometry), "otsu"))
    assert {name: column.item() for name, column in list(table.items())[:9]} == {
        "region": 1,
        "area": 18,
        "perimeter": 16,
        "centroid_z": 1.5,
        "centroid_y": 2,
        "centroid_x": 3,
        "mean": 9,
        "stability": pytest.approx((4.5 + 4.5 * 2**0.5) / 2),
        "volume_um3": 9,
    }


def test_centroids_on_the_map():
    geometry = Geometry(to_map=np.array([[30, 0, 1000], [0, -30, 5000]]))
    image = thframe.Image(np.array([[0, 0, 1], [0, 0, 0]]), "YX", geometry=geometry)
    table = region_table(thframe.segment(image, "otsu"))
    assert (table["map_x"].item(), table["map_y"].item()) == (1075, 4985)


@pytest.mark.parametrize(("image", "rows"), [(np.ones((5, 5)), 0), ([0, 9, 9, 0, 9], 2)])
def test_every_column_has_a_row_for_each_region(image, rows):
    table = region_table(thframe.segment(image, "otsu"))
    assert {len(column) for column in table.values()} == {rows}
