"""`segmentation.objects` numbers each object once, wherever the pixels are."""

import attrs
import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from objects.shapes import blobs, recipe, segmented
from scipy import ndimage
from skimage import measure

import thframe
import thframe.testing

SHAPES = {"X": (40,), "YX": (31, 45), "XY": (30, 22), "ZYX": (6, 18, 21), "TYX": (3, 20, 17)}
SHAPES |= {"XYZT": (12, 14, 5, 2)}
tile_sides = st.tuples(st.integers(2, 4), st.integers(5, 20), st.integers(5, 20))


@attrs.frozen(kw_only=True)
class ByLevel(thframe.Objects):
    """Parts a region's bright patches from its dim ones."""

    name = "by-level"

    def apply(self, mask, image):
        return measure.label(mask * (1 + (image.pixels > 2000))).astype(np.uint64) * 2**40


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from(list(SHAPES)), tile_sides, st.booleans())
def test_connected_objects_are_scipys(seed, axes, sides, per_slice):
    pixels, options = blobs(seed, SHAPES[axes], 0.8), {"per_slice": per_slice}
    joined = np.zeros((3,) * len(axes), bool)
    joined[tuple(1 if axis in "TZ"[: 1 + per_slice] else slice(None) for axis in axes)] = True
    for tiles in (None, sides):
        found = segmented(pixels, options, axes, tiles=tiles).objects
        np.testing.assert_array_equal(found, ndimage.label(pixels, joined)[0])
        assert found.dtype == np.int32


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from(["YX", "ZYX"]), tile_sides)
def test_objects_that_touch_stay_apart_across_tiles(seed, axes, sides):
    pixels = blobs(seed, SHAPES[axes])
    expected = measure.label((pixels > 0) * (1 + (pixels > 2000)))
    np.testing.assert_array_equal(segmented(pixels, ByLevel(), tiles=sides).objects, expected)


def test_an_object_longer_than_any_halo_is_still_one(monkeypatch):
    monkeypatch.setattr("thframe.pipeline.objects.MOST_WINDOW_PIXELS", 60 * 60)
    snake = np.zeros((100, 200), bool)
    snake[::4], snake[:, 0] = True, True
    np.testing.assert_array_equal(segmented(snake, ByLevel(), tiles=(40, 40)).objects, snake)


def test_numbers_go_past_65535():
    dots = np.zeros((600, 600), np.uint8)
    dots[::2, ::2] = 1
    found = segmented(dots)
    np.testing.assert_array_equal(found.objects[::2, ::2].ravel(), np.arange(1, 90_001))


def test_dask_gives_a_dask_array(monkeypatch):
    monkeypatch.setattr("thframe.sources.dask_array.LEAST_TILE_PIXELS", 1)
    pixels = blobs(0, (90, 100))
    found = thframe.segment(da.from_array(pixels, 40), recipe())
    assert isinstance(found.objects, da.Array)
    np.testing.assert_array_equal(found.objects.compute(), measure.label(pixels > 0))


def test_the_table_follows_edits():
    found = segmented([[1, 1, 0, 1, 0, 1, 1, 1]])
    assert thframe.region_table(found)["area"].tolist() == [2, 1, 3]
    found.mask[0, 2] = True
    assert thframe.region_table(found)["area"].tolist() == [4, 3]
    found.objects[found.objects == 1] = 0
    assert thframe.region_table(found)["region"].tolist() == [2]


def test_polygons_of_touching_objects_are_apart():
    pixels = blobs(1, (14, 16))
    found = segmented(pixels, ByLevel())
    features = thframe.to_geojson(found)["features"]
    centres = np.indices(pixels.shape)[::-1].reshape(2, -1).T + 0.5
    drawn = np.zeros(pixels.size, int)
    for feature in features:
        shape = feature["geometry"]
        polygons = [shape["coordinates"]] if shape["type"] == "Polygon" else shape["coordinates"]
        inside = sum(measure.points_in_poly(centres, ring) for each in polygons for ring in each)
        drawn += inside % 2 * feature["properties"]["region"]
    np.testing.assert_array_equal(drawn.reshape(pixels.shape), found.objects)
    assert thframe.to_geojson(segmented(pixels, ByLevel(), tiles=(5, 6)))["features"] == features


def test_a_recipe_without_objects_is_stored_without_them():
    assert "objects" not in thframe.load_recipe("otsu").to_dict()
    changed = thframe.load_recipe("otsu", ["objects.drop-border=true"])
    assert thframe.load_recipe(changed.to_dict()).objects.drop_border


@pytest.mark.parametrize(
    ("apply", "fault"),
    [
        (lambda mask: mask, "must return an integer array"),
        (lambda mask: mask.astype(int), "not connected"),
        (
            lambda mask: measure.label(
                mask * (1 + (np.arange(mask.shape[-1]) > mask.shape[-1] / 2))
            ),
            "numbers a part of an image differently",
        ),
    ],
)
def test_the_contract_check_names_a_fault(apply, fault):
    class Faulty(thframe.Objects):
        name = "faulty"

        def apply(self, mask, image):
            return apply(mask)

    with pytest.raises(thframe.PluginError, match=fault):
        thframe.testing.check(Faulty)
