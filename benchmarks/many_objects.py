"""Time and peak memory of the table of a large TIFF, with pairs of touching discs on every seam.

python benchmarks/many_objects.py [--gigabytes 2] [--folder DIR] [RECIPE:OBJECTS:LAYOUT ...]
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np
from large_steps import write_bands
from large_tiff import TILE, python
from timing import print_table

CASES = ["otsu:connected:tiled", "otsu:watershed:strips", "nuclei:watershed:tiled"]
HEIGHT, WIDTH, RADIUS = 25, 41, 9  # of the cell that holds a pair; no tile's side is a multiple


def write(path, side, layout):
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    pair = np.hypot(y - 12, abs(x - 20) - 7.5) < RADIUS
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 600, (2 * TILE, side), np.uint16)

    def bands():
        for top in range(0, side, TILE):
            rows = np.arange(top, top + TILE)
            mask = pair[rows % HEIGHT].take(range(side), axis=1, mode="wrap")
            mask[rows >= side - side % HEIGHT] = mask[:, side - side % WIDTH :] = False
            yield (
                np.where(mask, np.uint16(9000), np.uint16(1000))
                + noise[rng.integers(TILE) :][:TILE]
            )

    write_bands(path, bands(), side, np.uint16, layout)


def row(case, gigabytes, parent):
    recipe, objects, layout = case.split(":")
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        # The small file is there to have the kernels compiled.
        for side in (TILE, round((gigabytes * 1e9 / 2) ** 0.5 / TILE + 0.5) * TILE):
            path, out = Path(folder, f"{side}.tif"), Path(folder, f"out-{side}")
            python(__file__, "--write", path, side, layout)
            options = "-r", recipe, "--set", f"objects={objects}", "--regions", "-o", out
            _, seconds, peak = python("-m", "thframe", "run", path, *options)
        with next(out.glob("*-regions.csv")).open() as table:
            areas = np.array([int(line["area"]) for line in csv.DictReader(table)])
    drawn = (side // HEIGHT) * (side // WIDTH) * (1 if objects == "connected" else 2)
    figures = f"{drawn:,}", f"{len(areas):,}", f"{areas.min()} to {areas.max()}"
    gb = f"{side**2 * 2 / 1e9:.2f}"
    return [f"`{recipe}`, `{objects}`", layout, gb, *figures, f"{seconds:.0f}", f"{peak:.0f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--folder")
    parser.add_argument("--write", nargs=3, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.write:  # in a process of its own, since a child inherits its parent's peak
        write(given.write[0], int(given.write[1]), given.write[2])
    else:
        header = ["Recipe", "File", "GB", "Drawn", "Found", "Areas", "Seconds", "Peak MB"]
        print_table(header, (row(case, given.gigabytes, given.folder) for case in given.cases))
