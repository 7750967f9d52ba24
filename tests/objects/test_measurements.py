"""The table agrees with scikit-image's `regionprops`."""

import math

import dask.array as da
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from objects.shapes import balls, blobs, image_of, recipe, segmented
from skimage import measure

import thframe

LENGTHS = {
    "diameter": "equivalent_diameter_area",
    "major_axis": "axis_major_length",
    "minor_axis": "axis_minor_length",
    "feret": "feret_diameter_max",
}
STATISTICS = {"mean": np.mean, "sum": np.sum, "min": np.min, "max": np.max, "std": np.std}
spacings = st.tuples(*[st.sampled_from([0.2, 0.5, 1.5])] * 3)


def assert_column(table, name, expected, rows=slice(None)):
    np.testing.assert_allclose(table[name][rows], expected, 1e-9, 1e-6, err_msg=name)


def assert_statistics(table, objects, values, ending=""):
    inside = [values[objects == n].astype(float) for n in table["region"]]
    for name, statistic in STATISTICS.items():
        assert_column(table, name + ending, [statistic(each) for each in inside])


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([0.4, 1, 2.5]), spacings)
def test_planes(seed, sigma, spacing):
    pixels = blobs(seed, (24, 30), sigma)
    found = segmented(pixels, spacing=spacing[1:])
    table = thframe.region_table(found)
    for ending, pixel in (("_um", spacing[1:]), ("", (1, 1))):
        regions = measure.regionprops(found.objects, spacing=pixel)
        for name, theirs in LENGTHS.items():
            assert_column(table, name + ending, [region[theirs] for region in regions])
        assert_column(table, f"centroid_x{ending}", [region.centroid[1] for region in regions])
    assert_column(table, "solidity", [region.solidity for region in regions])
    assert_statistics(table, found.objects, pixels)
    if spacing[1] == spacing[2]:
        assert_column(table, "perimeter_um", [r.perimeter * spacing[1] for r in regions])
        expected = [4 * math.pi * r.area / r.perimeter**2 if r.perimeter else 1 for r in regions]
        assert_column(table, "circularity", expected)


@settings(max_examples=8)
@given(st.integers(0, 999), spacings)
def test_volumes(seed, spacing):
    found = segmented(blobs(seed, (9, 14, 16), 1.2), spacing=spacing)
    table = thframe.region_table(found)
    regions = measure.regionprops(found.objects, spacing=spacing)
    # scikit-image finds no hull for a flat object.
    solid = [np.linalg.matrix_rank(r.coords - r.coords[0]) == 3 for r in regions]
    regions = [region for region, is_solid in zip(regions, solid, strict=True) if is_solid]
    for name, theirs in {
        **{f"{k}_um": v for k, v in LENGTHS.items()},
        "volume_um3": "area",
    }.items():
        assert_column(table, name, [region[theirs] for region in regions], solid)
    assert_column(table, "solidity", [region.solidity for region in regions], solid)
    variances = [np.linalg.eigvalsh(np.cov(r.coords_scaled.T, ddof=0))[1] for r in regions]
    assert_column(table, "middle_axis_um", np.sqrt(20 * np.array(variances)), solid)


def test_many_corners_are_thinned_to_the_same_feret_diameter(monkeypatch):
    pixels = blobs(0, (9, 14, 16), 1.2)
    pixels[0], pixels[1], pixels[0, :4, :5] = 0, 0, 1
    found = segmented(pixels, {"min_size": "9px"})
    expected = thframe.region_table(found)["feret"]
    monkeypatch.setattr("thframe.pipeline.hulls.FEW_POINTS", 3)
    assert_column(thframe.region_table(found), "feret", expected)


def test_a_flat_object_in_a_volume_has_a_hull():
    stack = np.zeros((3, 7, 9), bool)
    stack[1, 2:5, 2:7], stack[1, 3, 4] = True, False
    table = thframe.region_table(segmented(stack))
    assert (table["solidity"], table["feret"]) == pytest.approx((14 / 15, math.hypot(5, 2)))


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2, 0.5, 0.5)])
def test_sphericity_follows_the_formula_for_a_spheroid(spacing):
    shape = [int(60 / size) for size in spacing]
    ball = balls(shape, [(29.3, 29.6, 30)], 26, spacing)
    cigar = balls(shape, [(29.3, 59, 60)], 26, np.multiply(spacing, (1, 2, 2)).tolist())
    e = math.sqrt(0.75)
    expected = 2 * 2 ** (2 / 3) / (1 + 2 * math.asin(e) / e)
    found = [
        thframe.region_table(segmented(m, spacing=spacing))["circularity"] for m in (ball, cigar)
    ]
    assert np.ravel(found) == pytest.approx([1, expected], abs=0.02)


def test_a_perimeter_takes_each_side_in_its_own_pixel_size():
    table = thframe.region_table(segmented(np.pad(np.ones((11, 21)), 1), spacing=(3, 0.5)))
    assert table["perimeter_um"] == pytest.approx(2 * (10 * 3 + 20 * 0.5))


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([(40, 50), (8, 20, 22)]), st.integers(7, 15))
def test_tiles_give_the_same_table(seed, shape, side):
    pixels, spacing = blobs(seed, shape), (2, 0.5, 0.7)[-len(shape) :]
    whole = thframe.region_table(segmented(pixels, spacing=spacing))
    tiled = thframe.region_table(segmented(pixels, spacing=spacing, tiles=(3, side, side + 2)))
    assert list(tiled) == list(whole)
    for name, column in whole.items():
        np.testing.assert_allclose(tiled[name], column, 1e-9, err_msg=name)


def test_a_large_offset_does_not_upset_the_standard_deviation():
    pixels = blobs(0, (30, 30)).astype(float)
    pixels[pixels > 0] += 1e11
    found = segmented(pixels, tiles=(7, 7))
    expected = [pixels[found.objects == n].std() for n in range(1, found.objects.max() + 1)]
    np.testing.assert_allclose(thframe.region_table(found)["std"], expected, 1e-6)


@pytest.fixture
def channels():
    pixels = np.random.default_rng(0).integers(1, 999, (3, 2, 30, 40), np.uint16)
    pixels[1] = blobs(0, (2, 30, 40))
    return pixels


@pytest.mark.parametrize("is_large", [False, True])
def test_every_channel_of_a_file_is_measured_under_its_name(
    channels, is_large, tmp_path, monkeypatch
):
    names = ["GFP", "DAPI", "Cy5"]
    metadata = {"axes": "CTYX", "Channel": {"Name": names}}
    tifffile.imwrite(tmp_path / "a.ome.tif", channels, metadata=metadata, photometric="minisblack")
    if is_large:
        monkeypatch.setattr("thframe.core.limits.LARGE_BYTES", 100)
    found = thframe.segment_frames(tmp_path / "a.ome.tif", recipe(), channel="DAPI")
    for each, frames in ((found, slice(None)), (found.plane(1), 1)):
        table = thframe.region_table(each)
        assert_statistics(table, each.objects, channels[1, frames])
        for name, values in zip(names, channels, strict=True):
            assert_statistics(table, each.objects, values[frames], f"_{name}")


@pytest.mark.parametrize("wrapped", [np.asarray, da.from_array])
def test_channels_without_names_are_numbered(channels, wrapped):
    found = thframe.segment(wrapped(channels), recipe(), axes="CZYX", channel=1)
    table = thframe.region_table(found)
    assert_statistics(table, np.asarray(found.objects), channels[2], "_channel2")


def test_colours_are_measured_beside_their_gray(channels):
    rgb = np.moveaxis(channels[:, 0], 0, -1) * (channels[1, 0, ..., None] > 0)
    found = thframe.segment(rgb, recipe())
    assert_statistics(thframe.region_table(found), found.objects, rgb[..., 2], "_blue")


def test_a_gap_in_another_channel_is_passed_over():
    pixels = np.array([[[1, 4], [1, np.nan], [1, 6], [0, 9], [1, np.nan]]])
    table = thframe.region_table(thframe.segment(image_of(pixels, "YXC"), recipe(), channel=0))
    np.testing.assert_array_equal(table["mean_channel1"], [5, np.nan])
    np.testing.assert_array_equal(table["min_channel1"], [4, np.nan])


def test_a_file_that_changed_is_not_measured(channels, tmp_path):
    np.save(tmp_path / "a.npy", channels)
    found = thframe.segment(tmp_path / "a.npy", recipe(), axes="CZYX", channel=1)
    (tmp_path / "a.npy").unlink()
    np.save(tmp_path / "a.npy", channels[:, :1])
    with pytest.raises(thframe.InputError, match="has changed"):
        thframe.region_table(found)


def test_slices_of_their_own_have_areas():
    table = thframe.region_table(
        segmented(np.ones((2, 5, 6)), {"per_slice": True}, spacing=(3, 0.5, 0.5))
    )
    assert (table["area_um2"].tolist(), table["centroid_z_um"].tolist()) == ([7.5, 7.5], [0, 3])
