"""Fidelity is to the plane that was thresholded, or to all channels if each was."""

import json

import attrs
import numpy as np
import PIL.Image
import pytest
import tifffile
from click.testing import CliRunner
from experiments.test_metrics import quantise, scene
from methods.test_fitness import fitness
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import thframe
from thframe.cli import main
from thframe.core.image import COLOURS
from thframe.experiment import load_experiment, run_experiment

FIDELITY = ["psnr", "ssim", "fsim"]
SEARCH = {"selector": "search", "optimizer": {"use": "pso", "budget": 60}, "classes": 3}


def rows(recipes, metrics=FIDELITY, **data):
    spec = {"data": {"images": "colour", **data}, "recipes": recipes, "metrics": metrics}
    return run_experiment(spec, workers=1).runs


def painted(pixels, row, names=COLOURS):
    planes = [quantise(pixels[..., c], row[f"thresholds_{name}"]) for c, name in enumerate(names)]
    return np.dstack(planes)


@attrs.frozen(kw_only=True)
class Blue(thframe.PrepareStep):
    name = "blue"
    takes_channels = True

    def apply(self, image):
        return image.channel("blue")


@pytest.mark.parametrize(
    ("channel", "steps"),
    [
        ("blue", [{"use": "channel", "index": "blue"}]),
        ("blue", [Blue()]),
        ("saturation", [{"use": "channel", "index": "saturation"}]),
    ],
)
def test_a_step_that_picks_the_channel_scores_as_the_datas_channel_does(
    photographs, channel, steps
):
    recipes = ["otsu", {"name": "picks", "extends": "otsu", "prepare": steps}]
    for picked, given in zip(rows(recipes)[1::2], rows(["otsu"], channel=channel), strict=True):
        assert [picked[name] for name in FIDELITY] == pytest.approx([given[n] for n in FIDELITY])


def test_fidelity_is_to_the_channel_before_the_later_steps(photographs):
    recipe = {"extends": "otsu", "prepare": [{"use": "channel", "index": "blue"}, "log"]}
    for row in rows([recipe]):
        blue = photographs[row["image"]][..., 2]
        mask = thframe.segment(photographs[row["image"]], recipe).mask
        pair = blue.astype(float), np.where(mask, blue[mask].mean(), blue[~mask].mean())
        assert row["psnr"] == pytest.approx(peak_signal_noise_ratio(*pair, data_range=255))
        assert row["ssim"] == pytest.approx(structural_similarity(*pair, data_range=255))


def test_fidelity_follows_the_channel_that_a_recipe_finds_clearest(folder):
    (folder / "colour").mkdir()
    pixels = np.random.default_rng(0).normal(110, 25, (80, 80, 3))
    pixels[..., 2] = pixels[..., 2] / 8 + 150 * (np.arange(80) > 40)
    PIL.Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save("colour/a.png")
    (found,), (given,) = rows([{"extends": "otsu", "gray": "clearest"}]), rows(["otsu"], channel=2)
    assert [found[name] for name in FIDELITY] == pytest.approx([given[n] for n in FIDELITY])


def test_each_channel_is_thresholded_and_the_colour_image_is_scored(photographs):
    metrics = [*FIDELITY, "fitness", "evaluations", "success"]
    for row in rows([SEARCH], metrics, per="channel"):
        pixels = photographs[row["image"]]
        each = thframe.segment_channels(pixels, SEARCH)
        assert all(row[f"thresholds_{c}"] == each[c].result.thresholds for c in COLOURS)
        pair = pixels.astype(float), painted(pixels, row)
        assert row["psnr"] == pytest.approx(peak_signal_noise_ratio(*pair, data_range=255))
        ssim = structural_similarity(*pair, data_range=255, channel_axis=2)
        assert row["ssim"] == pytest.approx(ssim)
        found = best = 0
        for index, name in enumerate(COLOURS):
            levels = np.unique(pixels[..., index], return_counts=True)
            found += fitness("otsu", *levels, row[f"thresholds_{name}"])
            exact = thframe.threshold(pixels[..., index], "otsu", classes=3).thresholds
            best += fitness("otsu", *levels, exact)
        assert (row["fitness"], row["gap"]) == pytest.approx((found, 1 - found / best))
        assert (row["evaluations"], row["success"]) == (180, found == best)


# Recorded from piq 0.8.0: piq.fsim(original, quantised, data_range=255, chromatic=True).
@pytest.mark.parametrize(
    ("shape", "seed", "thresholds", "recorded"),
    [
        ((96, 128), 0, [120], 0.763006),
        ((101, 77), 1, [80, 130], 0.811886),
        ((420, 560), 3, [70, 110], 0.841309),
    ],
)
def test_colour_fsim_matches_an_independent_implementation(
    folder, shape, seed, thresholds, recorded
):
    red, green, blue = (scene(shape, seed + channel) for channel in range(3))
    np.save("a.npy", np.dstack([red, green, 255 - blue]))
    fixed = {"selector": {"use": "fixed", "thresholds": thresholds}, "classes": len(thresholds) + 1}
    (row,) = rows([fixed], ["fsim"], images="a.npy", per="channel")
    assert row["fsim"] == pytest.approx(recorded, abs=5e-5)


def test_other_channels_share_one_peak_and_other_metrics_are_averaged(folder):
    pixels = np.dstack([scene((40, 48), 0) * np.uint16(90), scene((40, 48), 1)])
    tifffile.imwrite("a.tif", np.moveaxis(pixels, 2, 0), imagej=True, metadata={"axes": "CYX"})
    data = {"images": "a.tif", "masks": "masks/a.png"}
    (row,) = rows(["otsu"], [*FIDELITY, "jaccard"], **data, per="channel")
    pair, span = (pixels.astype(float), painted(pixels, row, "01")), int(np.ptp(pixels))
    assert row["psnr"] == pytest.approx(peak_signal_noise_ratio(*pair, data_range=span))
    metrics = [{"use": "fsim", "data_range": span}, "jaccard"]
    alone = [rows(["otsu"], metrics, **data, channel=channel)[0] for channel in (0, 1)]
    for name in ("fsim", "jaccard"):
        assert row[name] == pytest.approx((alone[0][name] + alone[1][name]) / 2)


def test_a_flat_channel_is_named_and_each_channel_ignores_its_own_pixels(photographs):
    pixels = photographs["coffee.png"] * np.uint8([1, 1, 0]) + np.uint8([0, 0, 9])
    pixels[:20, :, 0] = 0
    np.save("a.npy", pixels)
    (row,) = rows([SEARCH], ["psnr"], images="a.npy", per="channel", ignore=0)
    assert (row["status"], row["reason"]) == (
        "no-threshold",
        "blue: every pixel has the same value",
    )
    counted = np.where(pixels == 0, np.nan, pixels)
    errors = [
        (plane - quantise(plane, row[f"thresholds_{name}"] or [999]))
        for name, plane in zip(COLOURS, (c[~np.isnan(c)] for c in counted.T), strict=True)
    ]
    assert row["psnr"] == pytest.approx(
        10 * np.log10(255**2 / np.mean(np.concatenate(errors) ** 2))
    )
    assert 0 <= row["gap"] < 0.1


def test_a_gray_image_has_one_channel(spec):
    assert (
        run_experiment(spec, per="channel", workers=1).runs == run_experiment(spec, workers=1).runs
    )


def test_the_command_takes_per_and_does_not_reuse_the_runs_on_luma(folder, photographs):
    (folder / "e.yaml").write_text(json.dumps({"data": {"images": "colour"}, "recipes": ["otsu"]}))
    for flags, reused in (("", 0), ("--per channel", 0), ("--per file", 2), ("--per channel", 2)):
        outcome = CliRunner().invoke(main, f"experiment e.yaml -o out -j 1 {flags}".split())
        assert f" {reused} reused, 0 failed" in outcome.stderr
        assert ("thresholds_red" in (folder / "out/runs.csv").read_text()) == ("channel" in flags)
    assert (folder / "out/report.html").read_text().count("data:image/jpeg") == 2


def test_the_users_images_are_thresholded_by_channel_if_the_experiments_were(photographs):
    assert load_experiment("multilevel-paper", images="colour").items[0].per == "channel"
    with pytest.raises(thframe.RecipeError, match="do not choose one"):
        rows(["otsu"], per="channel", channel="red")
