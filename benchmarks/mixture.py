"""The search behind the recipe `mixture`: python benchmarks/mixture.py SETS

One experiment changes each part in turn, on images that docs/accuracy.md does not score.
"""

import sys
from pathlib import Path

import numpy as np
from accuracy import SETS, held_out
from timing import print_table

import thframe

MOST_IMAGES = 30
CHANGES = {
    "mixture": {},
    **{
        model: {"model": model}
        for model in ("gaussian", "gamma", "lognormal", "skew-normal", "ggd")
    },
    **{objective: {"objective": objective} for objective in ("hellinger", "l2")},
    "em": {"optimizer": {"use": "em", "tolerance": 1e-5}},
    "multistart": {"optimizer": {"use": "multistart", "starts": 8}},
    **{selector: {"selector": selector} for selector in ("intersection", "valley")},
}


def data_set(folder: Path) -> dict:
    rest = sorted(set((folder / "images").iterdir()) - set(held_out(folder)))
    spread = np.linspace(0, len(rest) - 1, min(len(rest), MOST_IMAGES)).round().astype(int)
    return {
        "name": folder.name,
        "images": [str(rest[n]) for n in spread],
        "masks": str(folder / "masks"),
        "foreground": SETS[folder.name],
    }


if __name__ == "__main__":
    recipes = [{"name": name, "extends": "mixture"} | change for name, change in CHANGES.items()]
    data = [data_set(Path(sys.argv[1]).resolve() / name) for name in SETS]
    experiment = {"data": data, "recipes": [*recipes, "otsu", "li"], "metrics": ["jaccard"]}
    summary = thframe.run_experiment(experiment, workers=1).summary
    means = {
        name: np.mean([row["jaccard_mean"] for row in summary if row["recipe"] == name])
        for name in [*CHANGES, "otsu", "li"]
    }
    print_table(["Recipe", "Jaccard"], ((name, f"{mean:.3f}") for name, mean in means.items()))
