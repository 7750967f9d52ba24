"""Check that `auto` carries over: python benchmarks/auto_constants.py SETS

Chooses its constants with one set left out at a time, then scores it at other resolutions.
SETS is the folder that accuracy.py takes.
"""

import itertools
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
from accuracy import SETS, load, over_set
from timing import print_table

import thframe
from thframe.metrics.overlap import jaccard

GRIDS = {
    "edge-otsu": {"edge": (4, 5, 7), "mix": (0.1, 0.2, 0.4), "power": (0.8, 1)},
    "compressed-otsu": {"power": (0.6, 0.8, 1), "cap": (0.05, 0.15, 0.3)},
}
SETTINGS = [
    {"use": name, **dict(zip(grid, values, strict=True))}
    for name, grid in GRIDS.items()
    for values in itertools.product(*grid.values())
]
RECIPES = [
    thframe.load_recipe({"selector": {"use": "above-background", "selector": setting}})
    for setting in SETTINGS
]
ZOOMS = (0.5, 1, 2)
COMPARED = (("auto", True), ("auto", False), ("otsu", False), ("li", False))  # with pixels?


def scorer(gray: np.ndarray, truth: np.ndarray, foreground: str) -> Callable[..., float]:
    """Return what gives a recipe's Jaccard index on this image, or NaN if its truth is empty."""
    histogram = thframe.Histogram.of(gray)

    def score(recipe: object, has_pixels: bool) -> float:
        if not truth.any():
            return np.nan
        found = thframe.threshold(gray if has_pixels else histogram, recipe, foreground=foreground)
        masks = [(gray > t) == (foreground == "bright") for t in found.thresholds]
        return jaccard(masks[0], truth) if masks else 0.0

    return score


def score_settings(foreground: str, path: Path) -> list[float]:
    image, truth = load(path)
    score = scorer(image.gray().pixels, truth, foreground)
    return [score(r, s["use"] == "edge-otsu") for r, s in zip(RECIPES, SETTINGS, strict=True)]


def resized(plane: np.ndarray, zoom: float) -> np.ndarray:
    size = [int(side * zoom) for side in plane.shape[::-1]]
    image = PIL.Image.fromarray(plane.astype(np.float32))
    return np.rint(image.resize(size, PIL.Image.Resampling.BILINEAR)).astype(plane.dtype)


def score_zooms(foreground: str, path: Path) -> list[list[float]]:
    image, truth = load(path)
    gray = image.gray().pixels
    scorers = (scorer(resized(gray, zoom), resized(truth, zoom), foreground) for zoom in ZOOMS)
    return [[score(*compared) for compared in COMPARED] for score in scorers]


def set_means(work: Callable[[str, Path], object], sets: Path) -> np.ndarray:
    """Return the mean of each score, with the sets along the last axis."""
    scores = (over_set(partial(work, side), sets / name) for name, side in SETS.items())
    return np.stack([np.nanmean(of_set, axis=0) for of_set in scores], axis=-1)


def figures(row: np.ndarray) -> list[str]:
    return [f"{value:.3f}" for value in [*row, np.mean(row)]]


def left_out_rows(sets: Path) -> Iterator[list[str]]:
    means = set_means(score_settings, sets)
    for name, grid in GRIDS.items():
        tried = [i for i, setting in enumerate(SETTINGS) if setting["use"] == name]
        on_others = means[tried].sum(axis=1, keepdims=True) - means[tried]
        chosen = np.take(tried, on_others.argmax(axis=0))
        yield [name, *figures(means[chosen, range(len(SETS))])]
        constants = (", ".join(str(SETTINGS[i][option]) for option in grid) for i in chosen)
        yield [f"with {', '.join(grid)}", *constants, ""]


def zoom_rows(sets: Path) -> Iterator[list[str]]:
    for zoom, rows in zip(ZOOMS, set_means(score_zooms, sets), strict=True):
        for name, row in zip(["auto", "auto, histogram only", "otsu", "li"], rows, strict=True):
            yield [f"{zoom}×", name, *figures(row)]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print_table(["Set left out", *SETS, "Mean"], left_out_rows(folder))
    print_table(["Size", "Recipe", *SETS, "Mean"], zoom_rows(folder))
