"""Object F1 and the count's error, against their plain formulas."""

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from objects.shapes import blobs, image_of, recipe
from skimage import measure

import thframe
from thframe.io.reading import read_truth
from thframe.metrics.objects import CountError, ObjectF1
from thframe.workers.scoring import Example, Scorer


def scores(pixels, truth, objects="connected", axes=None):
    example = Example(image_of(pixels, axes), np.asarray(truth))
    scorer = Scorer(thframe.load_recipe(recipe(objects)), example, [ObjectF1(), CountError()])
    return tuple(scorer.run(0)[1].values())


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_against_every_pair_of_objects(seed):
    pixels = blobs(seed, (30, 36))
    truth = measure.label((pixels > 600) * (1 + (np.arange(36) > 17)))
    found = measure.label(pixels > 0)
    masks = [[each == n + 1 for n in range(each.max())] for each in (truth, found)]
    pairs = [((a & b).sum(), (a | b).sum()) for a in masks[0] for b in masks[1]]
    matches = [sum(100 * both > at * either for both, either in pairs) for at in range(50, 95, 5)]
    f1 = 2 * np.mean(matches) / (truth.max() + found.max())
    assert scores(pixels, truth * 7) == pytest.approx((f1, abs(found.max() / truth.max() - 1)))


def test_the_recipes_objects_are_scored():
    mask = np.array([[1, 1, 1, 0, 1]], bool)
    assert scores(mask, mask) == (1, 0)
    assert scores(mask, mask, {"min_size": "2px"}) == pytest.approx((2 / 3, 0.5))


def test_a_number_may_be_used_again_elsewhere_or_in_another_frame():
    frames = np.array([[[1, 0, 1, 0, 2]]] * 2)
    assert scores(frames, frames, axes="TYX") == (1, 0)


def test_an_empty_truth():
    assert scores([[1, 0, 1]], [[0, 0, 0]]) == (None, 2)


def test_a_truth_is_numbered_only_if_its_objects_differ(tmp_path):
    colours = np.array([[(255, 0, 0), (0, 255, 0), (0, 0, 0), (255, 0, 0)]], np.uint8)
    PIL.Image.fromarray(colours).save(tmp_path / "colours.png")
    PIL.Image.fromarray(colours.max(axis=-1)).save(tmp_path / "mask.png")
    assert read_truth(tmp_path / "colours.png").tolist() == [[2, 1, 0, 2]]
    assert read_truth(tmp_path / "mask.png").dtype == bool


def test_an_experiment_reads_numbered_masks(tmp_path):
    truth = np.array([[300, 300, 2, 2, 0, 1]], np.uint16)
    PIL.Image.fromarray(truth).save(tmp_path / "truth.png")
    PIL.Image.fromarray((truth > 0) * np.uint8(200)).save(tmp_path / "a.png")
    (tmp_path / "e.yaml").write_text(
        "data: {images: a.png, masks: truth.png}\n"
        "recipes: [otsu]\nmetrics: [jaccard, object-f1, count-error]"
    )
    thframe.run_experiment(tmp_path / "e.yaml", tmp_path / "out")
    row = np.genfromtxt(tmp_path / "out" / "runs.csv", delimiter=",", names=True, deletechars="")
    assert [row[name] for name in ("jaccard", "object-f1", "count-error")] == pytest.approx(
        [1, 0.4, 1 / 3]
    )
