"""Check the rules and constants of `auto`: python benchmarks/auto_constants.py SETS [PART ...]

The parts are `rules` (ablation, and each set left out in turn), `crops` and `fluorescence`.
SETS is the folder that accuracy.py takes.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
from accuracy import SETS, held_out, load
from timing import print_table

import thframe
from thframe.core.source import Source
from thframe.metrics.overlap import jaccard
from thframe.pipeline import side
from thframe.pipeline.settle import settle
from thframe.selectors.robust import weighted

FACTORS = (0, 0.7, 1.4)
WITHOUT = {
    "padding": {"leave_out": ["vignette"]},
    "vignette": {"leave_out": ["padding"]},
    "choice of channel": {"gray": "luma"},
    "verdict": {"selector": "edge-otsu"},
}
RECIPES = {name: thframe.load_recipe("auto", changes) for name, changes in WITHOUT.items()}
PLAIN = thframe.load_recipe("auto", {"leave_out": [], "gray": "luma"})

#: A rule, and the factor on its weight.
Variant = tuple[str, float]
SHIPPED: Variant = ("nothing", 1)


def variants_of(path: Path, given: str) -> dict[Variant, tuple[float, float]]:
    """Return each variant's Jaccard index on one image, with no flag and with the side given."""
    image, truth = load(path)
    gray = settle(Source.of(image), thframe.load_recipe("auto")).gray()
    votes, scene = side.votes(gray), gray.load()

    def score(pixels: thframe.Image, recipe: thframe.Recipe, foreground: str) -> float:
        return jaccard(thframe.segment(pixels, recipe, foreground=foreground).mask, truth)

    def side_with(name: str, factor: float) -> str:
        weights = side.WEIGHTS | {name: factor * side.WEIGHTS.get(name, 0)}
        return side.side_for(sum(weights[vote] * value for vote, value in votes.items()))

    by_side = {foreground: score(scene, PLAIN, foreground) for foreground in ("bright", "dark")}
    taken = side_with(*SHIPPED)
    scores = {SHIPPED: (by_side[taken], by_side[given])}
    for factor in FACTORS:
        for name in side.WEIGHTS:
            scores[name, factor] = by_side[side_with(name, factor)], by_side[given]
        for name, weight in weighted.WEIGHTS.items():
            with mock.patch.dict(weighted.WEIGHTS, {name: factor * weight}):
                found = {each: score(scene, PLAIN, each) for each in {taken, given}}
            scores[name, factor] = found[taken], found[given]
    for name, recipe in RECIPES.items():
        scores[name, 0] = score(image, recipe, "auto"), score(image, recipe, given)
    return scores


def rules(sets: Path) -> None:
    scores = [
        [variants_of(p, given) for p in held_out(sets / name)] for name, given in SETS.items()
    ]
    variants = list(scores[0][0])
    means = np.array([np.mean([[*one.values()] for one in of_set], axis=0) for of_set in scores])
    rows = [
        [name, *(f"{value:.3f}" for value in mean)]
        for (name, factor), mean in zip(variants, means.mean(axis=0), strict=True)
        if factor in (0, 1)
    ]
    print_table(["Without", "No flag", "Side given"], rows)
    on_others = (means.sum(axis=0) - means).sum(axis=2)
    left_out = means[range(len(SETS)), on_others.argmax(axis=1)]
    named = zip([*SETS, "Mean"], [*left_out, left_out.mean(axis=0)], strict=True)
    rows = [[name, *(f"{value:.3f}" for value in pair)] for name, pair in named]
    print_table(["Set left out", "No flag", "Side given"], rows)


def crops(sets: Path) -> None:
    """Count the masks that hold when 4% is cropped off the top and the left."""

    def agreement(image: thframe.Image, foreground: str) -> float:
        window = tuple(slice(int(0.04 * size), size) for size in image.shape)
        whole, cropped = (
            thframe.segment(each, foreground=foreground).mask
            for each in (image, image.window(window))
        )
        return jaccard(cropped, whole[window]) if cropped.any() or whole[window].any() else 1

    def rows() -> Iterator[list[str]]:
        total = np.zeros(3, int)
        for name, given in SETS.items():
            images = [load(path)[0] for path in held_out(sets / name)]
            moved = [sum(agreement(i, each) < 0.8 for i in images) for each in ("auto", given)]
            total += [len(images), *moved]
            yield [name, *map(str, [len(images), *moved])]
        yield ["All", *map(str, total)]

    print_table(["Set", "Images", "Under 0.8, no flag", "Under 0.8, side given"], rows())


def fluorescence(sets: Path) -> None:
    """Run all the fluorescent nuclei with no flag."""
    rows = []
    for name in ("bbbc039", "dsb-fluorescence", "nih3t3"):
        sides, scores = [], []
        for image, truth in map(load, sorted((sets / name / "images").iterdir())):
            found = thframe.segment(image)
            sides.append(found.result.foreground)
            scores += [jaccard(found.mask, truth)] * bool(truth.any())
        rows.append([name, str(len(sides)), str(sides.count("bright")), f"{np.mean(scores):.3f}"])
    print_table(["Set", "Images", "Taken as bright", "Jaccard"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rules, crops, fluorescence)}
    for chosen in sys.argv[2:] or parts:
        parts[chosen](Path(sys.argv[1]))
