"""Time and peak memory of recipes with steps or windows on large TIFFs, with the table of regions.

python benchmarks/large_steps.py [--gigabytes 2] [--folder DIR] [RECIPE:TYPE:LAYOUT ...]
"""

import argparse
import runpy
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from large_tiff import TILE, python
from timing import print_table

SCENES = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "make_pictures.py"))["SCENES"]
CASES = [
    "fluorescence:uint16:tiled",
    "fluorescence:uint16:strips",
    "document:uint16:tiled",
    "document:uint8:strips",
    "sauvola:uint16:strips",
]


def write(path, side, recipe, dtype, layout):
    """Repeat the recipe's own scene, or else a page, with other noise in each band."""
    scene = SCENES.get(recipe, SCENES["document"])()[0]
    scene = (scene[..., 1] if scene.ndim == 3 else scene) * np.float32(np.iinfo(dtype).max / 275)
    rng = np.random.default_rng(0)

    def bands():
        for top in range(0, side, TILE):
            rows = scene.take(range(top, top + TILE), axis=0, mode="wrap")
            rows = rows + rng.random(rows.shape, np.float32) * np.iinfo(dtype).max / 100
            yield rows.astype(dtype).take(range(side), axis=1, mode="wrap")

    write_bands(path, bands(), side, dtype, layout)


def write_bands(path, bands, side, dtype, layout):
    options = {"shape": (side, side), "dtype": dtype, "bigtiff": True}
    if layout == "tiled":
        tiles = (tile for band in bands for tile in np.hsplit(band, side // TILE))
        tifffile.imwrite(path, tiles, tile=(TILE, TILE), **options)
    else:
        strips = (strip.tobytes() for band in bands for strip in np.vsplit(band, 8))
        tifffile.imwrite(path, strips, rowsperstrip=TILE // 8, **options)


def row(case, gigabytes, parent):
    recipe, dtype, layout = case.split(":")
    size = np.dtype(dtype).itemsize
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        # The small file is there to have the kernels compiled.
        for side in (TILE, round((gigabytes * 1e9 / size) ** 0.5 / TILE + 0.5) * TILE):
            path, out = Path(folder, f"{side}.tif"), Path(folder, f"out-{side}")
            python(__file__, "--write", path, side, recipe, dtype, layout)
            _, seconds, peak = python(
                "-m", "thframe", "run", path, "-r", recipe, "--regions", "-o", out
            )
        with next(out.glob("*regions.csv")).open() as table:
            regions = sum(1 for _ in table) - 1
    figures = f"{side**2 * size / 1e9:.2f}", f"{regions:,}", f"{seconds:.0f}", f"{peak:.0f}"
    return [f"`{recipe}`", f"{dtype}, {layout}", *figures]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--folder")
    parser.add_argument("--write", nargs=5, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.write:  # in a process of its own, since a child inherits its parent's peak
        write(given.write[0], int(given.write[1]), *given.write[2:])
    else:
        rows = (row(case, given.gigabytes, given.folder) for case in given.cases)
        print_table(["Recipe", "File", "GB", "Regions", "Seconds", "Peak MB"], rows)
