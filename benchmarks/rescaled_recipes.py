"""Score three recipes at other sizes: python benchmarks/rescaled_recipes.py SETS

SETS is the folder that accuracy.py takes. Scores are on up to 25 images of each held-out half.
"""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from accuracy import SPECIAL, load
from PIL import Image
from timing import print_table

import thframe
from thframe.metrics.overlap import jaccard


def held_out(folder: Path) -> list[Path]:
    paths = sorted((folder / "images").iterdir())[1::2]
    return paths[:: math.ceil(len(paths) / 25)]


def resized(pixels: np.ndarray, zoom: float) -> np.ndarray:
    if pixels.ndim == 3:
        return np.dstack([resized(channel, zoom) for channel in np.moveaxis(pixels, -1, 0)])
    size = (round(pixels.shape[1] * zoom), round(pixels.shape[0] * zoom))
    method = Image.Resampling.BOX if zoom < 1 else Image.Resampling.BILINEAR
    values = Image.fromarray(pixels.astype(np.float32)).resize(size, method)
    return np.rint(values).astype(pixels.dtype)


def variants(pixels: np.ndarray, truth: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for zoom in (1, 0.5, 2):
        yield resized(pixels, zoom), resized(truth * np.uint8(255), zoom) > 127
    yield (pixels * np.uint16(257) if pixels.dtype == np.uint8 else pixels), truth


def score_rows(sets: Path) -> Iterator[list[object]]:
    for recipe, name, measure in (row for row in SPECIAL if row[0] != "otsu"):
        scores = np.array(
            [
                [jaccard(thframe.segment(p, recipe).mask, t) for p, t in variants(im.pixels, truth)]
                for im, truth in map(load, held_out(sets / name))
                if truth.any()
            ]
        )
        scores = 2 * scores / (1 + scores) if measure == "F-measure" else scores
        yield [recipe, name, measure, len(scores), *(f"{mean:.3f}" for mean in scores.mean(axis=0))]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    header = ["Recipe", "Set", "Measure", "Images", "As given", "Half", "Double", "16-bit"]
    print_table(header, score_rows(folder))
