"""Tune on each labelled set's five masks, and score the held-out images.

python benchmarks/tuning.py SETS [--labels 5|3|1|scribbles] [--forest] [SET ...]

With --forest, which needs scikit-learn, the tuned recipe is also timed beside a random forest.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from accuracy import SETS, load, split
from scipy import ndimage
from timing import hardware, print_table, ratio, side_by_side

import thframe
from thframe.metrics.overlap import jaccard

STROKES, STROKE_STEPS = 12, 40  # of each class in each image, and their length in pixels
FOREST_PIXELS = 20_000


def scribbles(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw thin wandering strokes, 1 on the background and 2 on objects, that stay in their class.

    Half of the background's begin near an object, as people put them.
    """
    labels = np.zeros(truth.shape, np.uint8)
    near = ndimage.binary_dilation(truth, iterations=8) & ~truth
    for label, inside, starts in ((2, truth, truth), (1, ~truth, ~truth), (1, ~truth, near)):
        path, places = np.zeros(truth.shape, bool), np.argwhere(starts)
        for start in rng.choice(places, STROKES * label // 2) if len(places) else ():
            angles = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.2, STROKE_STEPS).cumsum()
            points = start + np.cumsum([np.sin(angles), np.cos(angles)], axis=1).T
            path[*np.clip([start, *points], 0, np.subtract(truth.shape, 1)).astype(int).T] = True
        labels[ndimage.binary_dilation(path) & inside] = label
    return labels


def forest(image: np.ndarray, truth: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Return a classifier as ilastik and Trainable Weka make one. It is only timed."""
    from skimage.feature import multiscale_basic_features
    from sklearn.ensemble import RandomForestClassifier

    def features(pixels: np.ndarray) -> np.ndarray:
        axis = -1 if pixels.ndim == 3 else None
        made = multiscale_basic_features(pixels, sigma_min=1, sigma_max=16, channel_axis=axis)
        return made.reshape(-1, made.shape[-1])

    some = np.random.default_rng(0).integers(truth.size, size=FOREST_PIXELS)
    trees = RandomForestClassifier(50, max_depth=10, n_jobs=-1, random_state=0)
    trees.fit(features(image)[some], truth.ravel()[some])
    return lambda pixels: trees.predict(features(pixels))


def measure(folder: Path, labels: str, with_forest: bool) -> list[float]:
    five, rest = split(folder)
    chosen = {"1": five[2:3], "3": five[::2]}.get(labels, five)
    images, masks = zip(*map(load, chosen), strict=True)
    rng, start = np.random.default_rng(0), time.perf_counter()
    if labels == "scribbles":
        tuned = thframe.tune(images, [scribbles(mask, rng) for mask in masks], scribbles=2)
    else:
        tuned = thframe.tune(images, masks)
    seconds = time.perf_counter() - start
    scores = [jaccard(thframe.segment(i, tuned.recipe).mask, truth) for i, truth in map(load, rest)]
    score, megapixels = statistics.mean(scores), sum(mask.size for mask in masks) / 1e6
    row = [score, tuned.score, abs(tuned.score - score), len(tuned.to_yaml().splitlines())]
    row += [megapixels, seconds]
    if with_forest:
        image, predict = images[0], forest(images[0].pixels, masks[0])
        ours, theirs = side_by_side(
            lambda: thframe.segment(image, tuned.recipe).mask, lambda: predict(image.pixels)
        )
        row.append(theirs / ours)
    return row


def cells(name: str, row: list[float]) -> list[str]:
    forms = ["{:.3f}".format] * 3 + ["{:.0f}".format, "{:.1f}".format, "{:.0f}".format, ratio]
    return [name, *(form(value) for form, value in zip(forms, row, strict=False))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("names", nargs="*", default=list(SETS))
    parser.add_argument("--labels", choices=["5", "3", "1", "scribbles"], default="5")
    parser.add_argument("--forest", action="store_true")
    given = parser.parse_intermixed_args()

    def rows():
        measured = []
        for name in given.names:
            measured.append(measure(given.sets / name, given.labels, given.forest))
            yield cells(name, measured[-1])
        yield cells("Mean", np.mean(measured, axis=0))
        yield cells("Median", np.median(measured, axis=0))

    print(hardware(), end="\n\n")
    header = ["Set", "Held out", "Estimate", "Off by", "Lines", "MP", "Seconds"]
    print_table(header + ["Beside the forest"] * given.forest, rows())


if __name__ == "__main__":
    main()
