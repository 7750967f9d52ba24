"""Score recipes on the labelled sets: python benchmarks/accuracy.py SETS [RECIPE ...]

SETS holds a folder for each set, with images/ and masks/, as docs/accuracy.md describes.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from skimage.filters import threshold_li
from timing import print_table

import thframe
from thframe.io.reading import read, read_mask
from thframe.metrics.overlap import jaccard

_BRIGHT = ("bbbc039", "dsb-fluorescence", "nih3t3", "cwfid", "worms")
SETS = {
    name: "bright" if name in _BRIGHT else "dark"
    for name in (
        *("ph2", "dibco", "bbbc039", "dsb-fluorescence", "dsb-brightfield", "nih3t3"),
        *("superalloy", "emps", "monuseg", "wbc", "cwfid", "ombria", "cfd", "drive", "worms"),
        "membranes",
    )
}
GENERAL = [
    *("auto, no flag", "auto", "auto, histogram only", "otsu", "li", "li, scikit-image"),
    *("mixture", "ceiling"),
]
SPECIAL = [
    ("dermoscopy", "ph2", "Jaccard"),
    ("document", "dibco", "F-measure"),
    ("otsu", "dibco", "F-measure"),
    ("fluorescence", "bbbc039", "Jaccard"),
    ("fluorescence", "dsb-fluorescence", "Jaccard"),
    ("fluorescence", "nih3t3", "Jaccard"),
]


def truth_of(path: Path) -> np.ndarray:
    return read_mask(path.parents[1] / "masks" / f"{path.stem}.png")


def load(path: Path) -> tuple[thframe.Image, np.ndarray]:
    return read(path), truth_of(path)


def held_out(folder: Path) -> list[Path]:
    return split(folder)[1]


def split(folder: Path) -> tuple[list[Path], list[Path]]:
    """Spread 25 images over those with an object, and set five of them aside for tuning."""

    def spread(first: int, last: int, count: int) -> list[int]:
        return np.linspace(first, last, count).round().astype(int).tolist()

    paths = [path for path in sorted((folder / "images").iterdir()) if truth_of(path).any()]
    count = min(len(paths), 25)
    aside = spread(1, count - 2, 5)
    some = [paths[n] for n in spread(0, len(paths) - 1, count)]
    return [some[n] for n in aside], [path for n, path in enumerate(some) if n not in aside]


def ceiling(gray: np.ndarray, truth: np.ndarray, foreground: str) -> float:
    """The score of the best threshold, chosen with the true mask in hand."""
    order = -1 if foreground == "bright" else 1
    hits, misses = (
        np.bincount(gray[m], minlength=int(gray.max()) + 1)[::order] for m in (truth, ~truth)
    )
    return float((hits.cumsum() / (hits.sum() + misses.cumsum())).max())


def score(recipes: list[str], foreground: str, path: Path) -> list[float]:
    """Return each recipe's Jaccard index, or NaN if the true mask is empty."""
    image, truth = load(path)
    gray = image.gray().pixels

    def one(recipe: str) -> float:
        if recipe == "auto, no flag":
            return jaccard(thframe.segment(image).mask, truth)
        if recipe == "li, scikit-image":
            return jaccard((gray > threshold_li(gray)) == (foreground == "bright"), truth)
        if recipe == "ceiling":
            return ceiling(gray, truth, foreground)
        if recipe.endswith(", histogram only"):
            name = recipe.partition(",")[0]
            found = thframe.threshold(thframe.Histogram.of(gray), name, foreground=foreground)
            masks = [(gray > t) == (foreground == "bright") for t in found.thresholds]
            return jaccard(masks[0], truth) if masks else 0.0
        return jaccard(thframe.segment(image, recipe, classes=2, foreground=foreground).mask, truth)

    return [one(recipe) if truth.any() else np.nan for recipe in recipes]


def over_set(work: Callable[[Path], object], folder: Path) -> np.ndarray:
    return np.array([work(path) for path in sorted((folder / "images").iterdir())])


def general_rows(sets: Path, recipes: list[str]) -> Iterator[list[str]]:
    means = {
        name: np.mean([score(recipes, side, path) for path in held_out(sets / name)], axis=0)
        for name, side in SETS.items()
    }
    for name, row in (means | {"Mean": np.mean([*means.values()], axis=0)}).items():
        yield [name, *(f"{value:.3f}" for value in row)]


def special_rows(sets: Path, recipes: list[str]) -> Iterator[list[str]]:
    for recipe, name, measure in SPECIAL:
        if recipe in recipes:
            scores = over_set(partial(score, [recipe], SETS[name]), sets / name)[:, 0]
            scores = 2 * scores / (1 + scores) if measure == "F-measure" else scores
            halves = (scores[::2], scores[1::2], scores)
            yield [recipe, name, measure, *(f"{np.nanmean(half):.3f}" for half in halves)]


if __name__ == "__main__":
    folder, special = (
        Path(sys.argv[1]),
        [recipe for recipe, _, _ in SPECIAL if recipe not in GENERAL],
    )
    chosen = sys.argv[2:] or GENERAL + special
    if general := [recipe for recipe in chosen if recipe not in special]:
        print_table(["Set", *general], general_rows(folder, general))
    header = ["Recipe", "Set", "Measure", "Tuned half", "Held-out half", "All"]
    print_table(header, special_rows(folder, chosen))
