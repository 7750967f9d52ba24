import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import ndimage
from skimage import measure

import thframe
from thframe.core.geometry import Geometry
from thframe.pipeline.outlines import to_geojson

masks = arrays.arrays(
    bool, arrays.array_shapes(min_dims=2, max_dims=2, max_side=9), fill=st.nothing()
)
seeded = settings(derandomize=True, deadline=None, max_examples=150)


def segmented(mask, axes=None, geometry=None):
    image = thframe.Image.from_array(np.asarray(mask, np.uint8), axes).replace(geometry=geometry)
    return thframe.segment(image, {"selector": {"use": "fixed", "thresholds": [0.5]}})


def steps(line):
    return frozenset(zip(map(tuple, line[:-1]), map(tuple, line[1:]), strict=True))


def signed_area(ring):
    x, y = (np.array(ring) - ring[0]).T
    return (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def polygons(feature):
    shape = feature["geometry"]
    return [shape["coordinates"]] if shape["type"] == "Polygon" else shape["coordinates"]


@seeded
@given(masks)
def test_contours_are_those_of_scikit_image(mask):
    expected = measure.find_contours(np.pad(mask, 1), 0.5, fully_connected="high")
    found = segmented(mask).contours
    assert len(found) == len(expected)
    assert {steps(line) for line in found} == {steps(line - 1) for line in expected}


@pytest.mark.parametrize(("axes", "across"), [("ZYX", 0), ("YXZ", 2)])
def test_contours_of_a_stack_index_its_axes(axes, across):
    stack = np.zeros((5, 6, 7), bool)
    stack[1, 2, 3] = True
    (line,) = segmented(stack, axes).contours
    assert line[:-1].mean(axis=0).tolist() == [1, 2, 3]
    assert np.ptp(line[:, across]) == 0


def test_a_line_of_values_is_row_zero():
    (line,) = segmented([0, 1, 1, 0]).contours
    assert (line.min(axis=0).tolist(), line.max(axis=0).tolist()) == ([-0.5, 0.5], [0.5, 2.5])


@seeded
@given(masks)
def test_polygons_are_valid_and_cover_their_regions_exactly(mask):
    regions = measure.label(mask, connectivity=2)
    features = json.loads(json.dumps(to_geojson(segmented(mask))))["features"]
    assert [f["properties"]["region"] for f in features] == list(range(1, regions.max() + 1))
    centres = np.indices(mask.shape)[::-1].reshape(2, -1).T + 0.5
    for feature in features:
        covered = np.zeros(mask.shape, int)
        for shell, *holes in polygons(feature):
            assert signed_area(shell) > 0 and all(signed_area(hole) < 0 for hole in holes)
            inside = measure.points_in_poly(centres, shell).astype(int)
            for hole in holes:
                inside -= measure.points_in_poly(centres, hole)
            for ring in (shell, *holes):
                assert ring[0] == ring[-1]
                assert len({tuple(point) for point in ring}) == len(ring) - 1, "it touches itself"
            assert ndimage.label(inside.reshape(mask.shape))[1] == 1, "its interior is split"
            covered += inside.reshape(mask.shape)
        assert np.array_equal(covered, regions == feature["properties"]["region"])


def test_map_coordinates_keep_the_right_hand_rule():
    to_map = np.array([[30, 0, 500_000], [0, -30, 4_000_000]])
    ring = np.pad(np.pad([[0]], 1, constant_values=1), 1)
    collection = to_geojson(segmented(ring, geometry=Geometry(to_map=to_map, epsg=32633)))
    ((shell, hole),) = polygons(collection["features"][0])
    assert collection["crs"]["properties"]["name"] == "urn:ogc:def:crs:EPSG::32633"
    assert (signed_area(shell), signed_area(hole)) == (9 * 900, -900)
    assert np.min(shell, axis=0).tolist() == [500_030, 3_999_880]


def test_planes_are_named_as_qupath_names_them():
    stack = np.zeros((2, 3, 5, 6), bool)
    stack[1, 1:, 2, 3] = True
    features = to_geojson(segmented(stack, "TZYX"))["features"]
    assert [f["geometry"]["plane"] for f in features] == [{"t": 1, "z": 1}, {"t": 1, "z": 2}]
    assert [f["properties"]["region"] for f in features] == [1, 1]


def test_x_is_the_x_axis_wherever_it_lies():
    mask = np.zeros((5, 6), bool)
    mask[1, 4] = True
    (feature,) = to_geojson(segmented(mask, "XY"))["features"]
    assert np.min(feature["geometry"]["coordinates"][0], axis=0).tolist() == [1, 4]
