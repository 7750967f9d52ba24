"""Object F1 of `nuclei`, and of `watershed` with each of its rules off.

python benchmarks/objects.py SETS [--others] [--ablation]

SETS holds bbbc039 and dsb-fluorescence, each with images/ and objects/. The scores are of 25
evenly spread images with nuclei, or with --others of the rest, on which the recipe was developed.
"""

import argparse
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
from timing import print_table

import thframe
from thframe.io.reading import read_truth
from thframe.metrics.objects import CountError, ObjectF1
from thframe.objects import watershed
from thframe.workers.scoring import Example, Scorer

SETS = "bbbc039", "dsb-fluorescence"
ABLATIONS = {
    "SMOOTHINGS": 0,
    "SIZE_POWER": 0.0,
    "SPECK_NECK": 0.0,
    "LONG": 99.0,
    "DIMMEST": 0.001,
}


def examples(folder, others):
    images = sorted((folder / "images").iterdir())
    pairs = [(image, read_truth(folder / "objects" / f"{image.stem}.png")) for image in images]
    pairs = [pair for pair in pairs if pair[1].any()]
    spread = set(np.linspace(0, len(pairs) - 1, 25).round().astype(int))
    chosen = [pair for n, pair in enumerate(pairs) if (n in spread) != others]
    return [Example(thframe.read(image), truth) for image, truth in chosen]


def row(name, recipe, sets, change=nullcontext()):  # noqa: B008
    recipe, metrics, cells = thframe.load_recipe(recipe), [ObjectF1(), CountError()], [name]
    with change:
        for some in sets:
            scores = [[*Scorer(recipe, example, metrics).run(0)[1].values()] for example in some]
            f1, error = np.mean(scores, axis=0)
            cells += [f"{f1:.3f}", f"{error:.1%}"]
    return cells


def rows(sets, with_ablation):
    yield row("`fluorescence`", "fluorescence", sets)
    yield row("`nuclei`", "nuclei", sets)
    for name in ("contrast", "depth") if with_ablation else ():
        yield row(f"`{name}: 0`", {"extends": "nuclei", "objects": {name: 0}}, sets)
    for name, value in ABLATIONS.items() if with_ablation else ():
        yield row(f"`{name} = {value}`", "nuclei", sets, patch.object(watershed, name, value))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--others", action="store_true")
    parser.add_argument("--ablation", action="store_true")
    given = parser.parse_args()
    header = [f"{name}, {measure}" for name in SETS for measure in ("F1", "count error")]
    sets = [examples(given.sets / name, given.others) for name in SETS]
    print_table(["Recipe", *header], rows(sets, given.ablation))
