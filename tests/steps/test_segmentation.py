"""A segmentation in memory is a plain value: it can be sent, copied and edited."""

import copy
import pickle

import numpy as np
import pytest

import thframe

STEPS = {"extends": "otsu", "prepare": [{"use": "smooth", "sigma": "0.2px"}], "refine": ["largest"]}


def squares():
    stack = np.full((3, 12, 12), 10, np.uint8)
    stack[:, 2:6, 2:6] = 200
    return stack


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("recipe", ["otsu", STEPS], ids=["plain", "steps"])
@pytest.mark.parametrize("segment", [thframe.segment, thframe.segment_slices])
def test_it_is_copied_before_and_after_use(segment, recipe, copied):
    found = segment(squares(), recipe, roi="0,0,10,10")
    for _ in range(2):
        for each in (copied(found), found):
            np.testing.assert_array_equal(each.mask, squares() == 200)
            assert each.counts == (252, 48)
            assert each.plane(0).mask.any()
            assert each.prepared.valid.sum() == 300
            assert thframe.region_table(each)["mean"].tolist() == [200]


def test_labels_follow_a_mask_that_was_replaced():
    found = thframe.segment(squares()[0], "otsu")
    found.mask = np.eye(12, dtype=bool)
    np.testing.assert_array_equal(found.labels, np.eye(12))
    assert found.counts == (132, 12)


def test_labels_outlive_the_pixels():
    frame = np.array([[0, 0, 100, 200]], np.uint8)
    found = thframe.segment(frame, "otsu", classes=3)
    frame[:] = 0
    assert found.labels.tolist() == [[0, 0, 1, 2]]
