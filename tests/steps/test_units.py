"""Lengths with units, volumes, and time."""

import dask.array as da
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import thframe
from thframe.core.geometry import Geometry

SPACINGS = st.tuples(*[st.sampled_from([0.3, 0.5, 1.0, 2.0])] * 3)
CUBE = np.ones((3, 3, 3))


def refined(mask, *steps, dimensions=3, **keywords):
    recipe = {"extends": "otsu", "dimensions": dimensions, "refine": list(steps)}
    return thframe.segment(mask, recipe, **keywords).mask


def prepared(image, *steps, dimensions=3, **keywords):
    recipe = {"extends": "otsu", "dimensions": dimensions, "prepare": list(steps)}
    return thframe.segment(image, recipe, **keywords).prepared.pixels


def size_of(spacing):
    return "x".join(map(str, spacing)) + "um"


def volume(seed, shape=(12, 20, 23)):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1)


def one_voxel(shape=(9, 31, 31)):
    mask = np.zeros(shape, bool)
    mask[tuple(size // 2 for size in shape)] = True
    return mask


def extent(mask):
    return tuple(span.stop - span.start for span in ndimage.find_objects(mask.astype(int))[0])


@pytest.mark.parametrize("radius", ["4.1um", "4.1µm", "4.1 μm", "4100nm", "0.0041MM", "8.2px"])
def test_a_dilation_has_the_real_spacing(radius):
    grown = refined(one_voxel(), {"use": "dilate", "radius": radius}, pixel_size="2x0.5x0.5um")
    assert extent(grown) == (5, 17, 17)


def test_the_size_comes_from_the_file_unless_it_is_given(tmp_path):
    about = {"axes": "ZYX", "spacing": 2, "unit": "um"}
    pixels, path = one_voxel().astype(np.uint8), tmp_path / "a.tif"
    tifffile.imwrite(path, pixels, imagej=True, resolution=(2, 2), metadata=about)
    step = {"use": "dilate", "radius": "4.1um"}
    assert extent(refined(path, step)) == (5, 17, 17)
    assert extent(refined(path, step, dimensions=2)) == (1, 17, 17)
    assert extent(refined(path, step, pixel_size="1000nm")) == (5, 9, 9)
    assert extent(refined(path, step, pixel_size=("4um", "2um", "500nm"))) == (3, 5, 17)


def test_a_radius_of_whole_pixels_is_not_lost_to_rounding():
    step = {"use": "dilate", "radius": "0.3um"}
    assert extent(refined(one_voxel()[4], step, pixel_size="0.1um")) == (7, 7)


@given(st.integers(0, 99), SPACINGS, st.floats(0.4, 3))
def test_morphology_equals_scipy_in_a_volume(seed, spacing, radius):
    radius, mask = round(radius, 2) + 0.001, volume(seed) > 0.1
    z, y, x = np.ogrid[-10:11, -10:11, -10:11]
    ball = np.hypot(np.hypot(z * spacing[0], y * spacing[1]), x * spacing[2]) <= radius
    ball = ball[ndimage.find_objects(ball.astype(int))[0]]

    def dilated(mask):
        return ndimage.distance_transform_edt(~mask, spacing) <= radius if mask.any() else mask

    expected = {
        "dilate": ndimage.binary_dilation(mask, ball) if ball.size < 400 else dilated(mask),
        "close": ~dilated(~dilated(mask)),
        "open": dilated(~dilated(~mask)),
    }
    for name, right in expected.items():
        step = {"use": name, "radius": f"{radius}um"}
        np.testing.assert_array_equal(refined(mask, step, pixel_size=size_of(spacing)), right)


@given(st.integers(0, 99), SPACINGS)
def test_regions_and_holes_equal_scipy_in_a_volume(seed, spacing):
    mask, dense = volume(seed) > 0.2, volume(seed) > -0.2
    labels, _ = ndimage.label(mask, CUBE)
    sizes = np.bincount(labels.ravel()) * (np.arange(labels.max() + 1) > 0)
    voxel = np.prod(spacing)
    for given_mask, step, expected in [
        (mask, {"use": "remove-small", "area": "9px"}, sizes[labels] >= 9),
        (mask, {"use": "remove-small", "area": f"{9 * voxel:.6f}um3"}, sizes[labels] >= 9),
        (mask, "largest", labels == sizes.argmax()),
        (dense, "fill-holes", ndimage.binary_fill_holes(dense)),
    ]:
        found = refined(given_mask, step, pixel_size=size_of(spacing))
        np.testing.assert_array_equal(found, expected)


@given(st.integers(0, 99), SPACINGS)
def test_filters_equal_scipy_in_a_volume(seed, spacing):
    image, size = volume(seed), size_of(spacing)
    blurred = ndimage.gaussian_filter(image, [1.1 / step for step in spacing], truncate=3)
    found = prepared(image, {"use": "smooth", "sigma": "1.1um"}, pixel_size=size)
    np.testing.assert_allclose(found, blurred, atol=1e-12)
    closed = ndimage.grey_closing(image, [int(2.5 / step) | 1 for step in spacing])
    found = prepared(image, {"use": "remove-hair", "width": "2.5um"}, pixel_size=size)
    np.testing.assert_array_equal(found, closed)


@pytest.mark.parametrize("sigma", [8, 13, 30])
def test_a_wide_blur_on_a_coarse_grid_is_within_a_percent_of_scipys(sigma):
    image = volume(0, (300, 300))
    exact = ndimage.gaussian_filter(image, sigma, truncate=3)
    found = prepared(image, {"use": "smooth", "sigma": f"{sigma}px"})
    assert np.abs(found - exact).max() < 0.01 * np.ptp(image)
    assert found.std() == pytest.approx(exact.std(), rel=0.01)


def test_the_order_of_the_axes_does_not_matter():
    mask, step = volume(0) > 0.2, {"use": "close", "radius": "2um"}
    expected = refined(mask, step, pixel_size="2x1x0.5um")
    found = refined(mask.T, step, pixel_size="2x1x0.5um", axes="XYZ")
    np.testing.assert_array_equal(found.T, expected)


def test_time_is_never_a_spatial_axis():
    step = {"use": "dilate", "radius": "2px"}
    assert extent(refined(one_voxel(), step, axes="TYX")) == (1, 5, 5)
    assert extent(refined(one_voxel((5, 7, 9, 9)), step)) == (1, 5, 5, 5)


def test_a_recipe_for_planes_finds_balls_in_a_volume():
    z, y, x = np.ogrid[:24, :120, :120]
    truth = np.hypot(np.hypot(2 * (z - 12), y % 40 - 20), x % 40 - 20) < 9
    image = np.random.default_rng(0).normal(100 + 90 * truth + x, 4)
    recipe = {"extends": "fluorescence", "dimensions": 3}
    found = thframe.segment(image, recipe, pixel_size="2x1x1um")
    assert (found.mask & truth).sum() / (found.mask | truth).sum() > 0.9
    assert len(thframe.region_table(found)["area"]) == 9


@pytest.mark.parametrize(("area", "kept"), [("12px", 12), ("13px", 0), ("3um2", 12), ("3.1µm²", 0)])
def test_areas(area, kept):
    mask = np.pad(np.ones((3, 4), bool), 5)
    assert refined(mask, {"use": "remove-small", "area": area}, pixel_size="0.5um").sum() == kept


@pytest.mark.parametrize(
    ("step", "keywords", "message"),
    [
        ({"use": "dilate", "radius": "2um"}, {}, "2um needs the size of a pixel.*--pixel-size"),
        ({"use": "dilate", "radius": "2um"}, {"pixel_size": "1um"}, "none along Z"),
        ({"use": "remove-small", "area": "2um2"}, {"pixel_size": "1x1x1um"}, "in um3 or px"),
        ({"use": "fill-holes", "area": "2um3"}, {"dimensions": 2}, "needs 3 dimensions"),
    ],
)
def test_a_physical_unit_that_cannot_be_used_says_why(step, keywords, message):
    for mask in (one_voxel(), np.zeros((9, 9, 9))):  # with nothing to refine too
        with pytest.raises(thframe.InputError, match=message):
            refined(mask, step, **keywords)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"use": "remove-small", "area": 50}, "remove-small.area: .*write 50px"),
        ({"use": "dilate", "radius": 3}, "write 3px"),
        ({"use": "dilate", "radius": "3 furlongs"}, "a length such as 3px"),
        ({"use": "dilate", "radius": "-3px"}, "a length such as 3px"),
        ({"use": "dilate", "radius": "3um2"}, "a length such as 3px"),
        ({"use": "remove-small", "area": "3um"}, "a size such as 50px, 20um2"),
    ],
)
def test_a_quantity_that_makes_no_sense_is_refused(step, message):
    with pytest.raises(thframe.RecipeError, match=message):
        thframe.load_recipe({"extends": "otsu", "refine": [step]})


@pytest.mark.parametrize("size", [0.65, "0.65", "0um", "2px", "0,65um", "1x2x3x4um", "", "um"])
def test_a_pixel_size_that_makes_no_sense_is_refused(size):
    with pytest.raises(thframe.RecipeError, match=r"such as 0\.65um"):
        thframe.segment([[0, 1]], "otsu", pixel_size=size)


@pytest.mark.parametrize("size", ["2x1x1um", "2,1,1um", "2,1.0,1um", ("2um", "1000nm", "1um")])
def test_a_pixel_size_is_spelt_in_several_ways(size):
    geometry = thframe.segment(one_voxel(), "otsu", pixel_size=size).image.geometry
    assert (geometry.spacing, geometry.unit) == ({"Z": 2, "Y": 1, "X": 1}, "um")


def test_a_pixel_size_reaches_the_table_and_the_mask(tmp_path):
    image = thframe.Image(
        one_voxel()[4], "YX", geometry=Geometry(spacing={"X": 9, "Y": 9}, unit="mm")
    )
    found = thframe.segment(image, "otsu", pixel_size="0.5um")
    assert thframe.region_table(found)["area_um2"].tolist() == [0.25]
    found.save(tmp_path / "a.tif")
    assert thframe.read(tmp_path / "a.tif").geometry.spacing["X"] == 0.5


def time_lapse(offset=500):
    """Return frames that fade to a sixth while their objects double, and their true masks."""
    y, x = np.ogrid[:60, :90]
    discs = np.hypot(y % 30 - 15, x % 30 - 15) < 7
    truth = np.stack([discs & (x < 30 * (1 + t // 2)) for t in range(6)])
    fading = 0.7 ** np.arange(6)[:, None, None]
    return np.random.default_rng(0).normal(offset + fading * (200 + 900 * truth), 5), truth


@pytest.mark.parametrize("axes", ["TYX", None])
def test_bleaching_is_corrected(axes):
    image, truth = time_lapse()
    assert (thframe.segment(image, "otsu").mask != truth).any()
    values = prepared(image, "correct-bleaching", dimensions=2, axes=axes)
    for frame, objects in zip(values, truth, strict=True):
        assert frame[objects].mean() == pytest.approx(1600, rel=0.01)
        assert frame[~objects].mean() == pytest.approx(700, rel=0.01)


def test_an_empty_frame_is_not_amplified():
    image, truth = time_lapse()
    image[2], truth[2] = np.random.default_rng(0).normal(600, 5, image[2].shape), False
    recipe = {"extends": "otsu", "prepare": ["correct-bleaching"]}
    np.testing.assert_array_equal(thframe.segment(image, recipe, axes="TYX").mask, truth)


@pytest.mark.parametrize("wrap", [np.asarray, da.from_array])
def test_each_frame_has_its_own_thresholds(wrap):
    frames, truth = (np.stack([a, a[:, ::-1]], axis=1) for a in time_lapse())
    found = thframe.segment_frames(wrap(frames), "otsu")
    alone = [thframe.segment(frame, "otsu") for frame in frames]
    assert [r.thresholds for r in found.results] == [each.result.thresholds for each in alone]
    np.testing.assert_array_equal(np.asarray(found.mask), truth)
    np.testing.assert_array_equal(found.plane(-1).mask, truth[-1])
    assert found.counts_by_result == [each.counts for each in alone]
    np.testing.assert_array_equal(found.prepared.pixels, frames)


def test_bleaching_is_corrected_before_the_frames_are_parted():
    recipe = {"extends": "otsu", "prepare": ["correct-bleaching"]}
    found = thframe.segment_frames(time_lapse()[0], recipe, axes="TYX")
    assert [r.thresholds[0] for r in found.results] == pytest.approx([1150] * 6, rel=0.02)


def test_frames_need_a_time_axis_and_slices_two_dimensions():
    with pytest.raises(thframe.InputError, match="--axes TYX"):
        thframe.segment_frames(time_lapse()[0], "otsu")
    with pytest.raises(thframe.RecipeError, match="dimensions: 3"):
        thframe.segment_slices(time_lapse()[0], {"extends": "otsu", "dimensions": 3})
