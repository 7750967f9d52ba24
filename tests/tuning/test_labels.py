"""Labels as people make them."""

import numpy as np
import PIL.Image
import pytest
import tifffile
from tuning.scenes import discs, several

import thframe
from thframe.sources.opening import Opener
from thframe.tuning.labels import Labels, pairs_of, read_cases, with_few_planes

IMAGE, OBJECTS = discs(0, (40, 48), count=4, radius=5)
TRUTH = OBJECTS > 0
LEFT = np.indices(TRUTH.shape)[1] < 24


def cases_of(images, masks, **labels):
    return read_cases(pairs_of(images, masks), Labels(**labels), Opener(), lambda note: None)


def save(path, pixels):
    path.parent.mkdir(exist_ok=True)
    PIL.Image.fromarray(pixels).save(path)


@pytest.mark.parametrize(
    "mask",
    [
        TRUTH,
        TRUTH * np.uint8(255),
        TRUTH * 1.0,
        OBJECTS,
        np.stack([TRUTH, 0 * TRUTH, 0 * TRUTH], axis=-1).astype(np.uint8),
        np.stack([TRUTH] * 4, axis=-1).astype(np.uint8),  # painted on a transparent layer
    ],
)
def test_full_masks(mask):
    (case,) = cases_of(IMAGE, mask)
    np.testing.assert_array_equal(case.is_object, TRUTH)
    np.testing.assert_array_equal(case.is_background, ~TRUTH)


@pytest.mark.parametrize(
    ("mask", "labels"),
    [
        (np.where(LEFT, 1 + TRUTH, 0), {"scribbles": 2}),
        (np.where(LEFT, 2 - TRUTH, 0), {"scribbles": 1}),
        (np.where(LEFT, TRUTH, -1), {}),
        (np.where(LEFT, TRUTH, np.nan), {}),
        (np.ma.array(TRUTH, mask=~LEFT), {}),
    ],
)
def test_pixels_without_a_label_are_neither(mask, labels):
    (case,) = cases_of(IMAGE, mask, **labels)
    np.testing.assert_array_equal(case.is_object, TRUTH & LEFT)
    np.testing.assert_array_equal(case.is_background, ~TRUTH & LEFT)


def test_two_labels_are_ambiguous():
    mask = np.where(LEFT, 1, 2) * TRUTH
    with pytest.raises(thframe.InputError, match=r"image 0 has two labels.*--scribbles"):
        cases_of(IMAGE, mask)
    assert cases_of(IMAGE, mask, full=True)[0].area == TRUTH.sum()
    assert len(cases_of([IMAGE, IMAGE], [mask, OBJECTS])) == 2


def test_blank_planes_are_unlabelled_unless_the_masks_are_full():
    stack, masks = np.stack([IMAGE] * 30), np.zeros((30, *TRUTH.shape), bool)
    masks[11] = TRUTH
    (case,) = cases_of(stack, masks)
    assert case.is_background.sum() == (~TRUTH).sum()
    fewer = with_few_planes(case)
    assert (len(fewer.image.pixels), fewer.area) == (9, case.area)
    assert cases_of(stack, masks, full=True)[0].is_background.sum() == (~masks).sum()


def test_a_volume_that_is_stored_with_x_first_is_turned():
    volume = np.stack([IMAGE, IMAGE // 2])
    (case,) = cases_of(thframe.Image(volume.T, "XYZ"), np.stack([TRUTH, TRUTH]).T)
    assert case.image.axes == "ZYX"
    np.testing.assert_array_equal(case.image.pixels, volume)
    np.testing.assert_array_equal(case.is_object[1], TRUTH)


def test_files_are_matched_by_name(tmp_path):
    images, masks = several(discs, range(3), shape=(40, 48))
    (tmp_path / "masks").mkdir()
    for name, image, mask in zip("cab", images, masks, strict=True):
        save(tmp_path / "images" / f"{name}.png", image)
        tifffile.imwrite(tmp_path / "masks" / f"{name}.tif", mask)
    for given in (tmp_path / "masks", str(tmp_path / "masks" / "{stem}.tif")):
        found = cases_of(tmp_path / "images", given)
        assert [case.name for case in found] == ["a.png", "b.png", "c.png"]
        np.testing.assert_array_equal(found[2].is_object, masks[0] > 0)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "b.png has no mask"),
        ({"b.png": TRUTH[1:]}, r"b.png has shape \(39, 48\), but its image \(40, 48\)"),
        ({"b.png": TRUTH, "b.bmp": TRUTH}, "both match"),
    ],
)
def test_a_bad_file_is_named(tmp_path, files, message):
    for name in "ab":
        save(tmp_path / "images" / f"{name}.png", IMAGE)
    for name, mask in {"a.png": TRUTH, **files}.items():
        save(tmp_path / "masks" / name, mask)
    with pytest.raises(thframe.ThframeError, match=message):
        thframe.tune(tmp_path / "images", tmp_path / "masks")


@pytest.mark.parametrize(
    ("images", "masks", "labels", "message"),
    [
        ([IMAGE, IMAGE], [TRUTH], {}, "2 image.*1 mask"),
        ([], [], {}, "give the images"),
        (IMAGE, 0 * TRUTH, {}, "no mask has an object"),
        (IMAGE, TRUTH * 1, {"scribbles": 2}, "no mask has an object with the label 2"),
        (IMAGE, TRUTH * 1, {"scribbles": 1}, "no mask has any background"),
        (IMAGE, np.dstack([TRUTH, LEFT, LEFT]) * 1, {"scribbles": 1}, "in colour"),
        (IMAGE[0], TRUTH[0], {}, "needs a plane"),
        ([thframe.Histogram.of(IMAGE)], [TRUTH], {}, "histogram"),
        ([IMAGE, thframe.Image(np.dstack([IMAGE] * 2), "YXC")], [TRUTH] * 2, {}, "channels"),
    ],
)
def test_labels_that_cannot_be_learned_from_are_refused(images, masks, labels, message):
    with pytest.raises(thframe.InputError, match=message):
        cases_of(images, masks, **labels)
