"""Time and peak memory of `thframe run` on a large 16-bit TIFF, and on one a tenth of its size.

python benchmarks/large_tiff.py [--gigabytes 4] [--layouts tiled strip deflate-strip] [--folder DIR]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np
import tifffile

TILE = 512
IN_MEMORY = (
    "import sys, tifffile, thframe;"
    "print(list(thframe.threshold(tifffile.memmap(sys.argv[1]), sys.argv[2]).thresholds))"
)
# Compiling a kernel is paid once after an install, so it is kept out of the figures.
WARM_UP = "import numpy, thframe; thframe.threshold(numpy.arange(1 << 25, dtype='u4').view('u2'))"


def bands(side):
    """Yield rows of bright discs on noise, over a ramp so that no two bands are alike."""
    y, x = np.ogrid[:TILE, :TILE]
    disc = (y % 128 - 64) ** 2 + (x % 128 - 64) ** 2 < 36**2
    tile = np.random.default_rng(0).normal(np.where(disc, 9000, 3000), 700).clip(0)
    band = np.tile(tile.astype(np.uint16), side // TILE)
    for top in range(0, side, TILE):
        yield band + np.uint16(1000 * top // side)


def write(path, side, layout):
    options = {"shape": (side, side), "dtype": np.uint16, "bigtiff": True}
    if layout == "tiled":
        tiles = (tile for band in bands(side) for tile in np.hsplit(band, side // TILE))
        tifffile.imwrite(path, tiles, tile=(TILE, TILE), **options)
    elif layout == "strip":
        tifffile.imwrite(path, (band.tobytes() for band in bands(side)), **options)
    else:
        packer = zlib.compressobj(1, strategy=zlib.Z_HUFFMAN_ONLY)
        strip = b"".join([*map(packer.compress, bands(side)), packer.flush()])
        tifffile.imwrite(path, iter([strip]), compression="zlib", rowsperstrip=side, **options)


def python(*arguments):
    """Return a process's output, its seconds and its peak resident megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {arguments}")
    return output, time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=4)
    parser.add_argument("--layouts", nargs="+", default=["tiled", "strip", "deflate-strip"])
    parser.add_argument("--recipe", default="auto")
    parser.add_argument("--folder")
    parser.add_argument("--write", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:  # in a process of its own, since a child inherits its parent's peak
        path, side, layout = arguments.write
        write(path, int(side), layout)
        return
    python("-c", WARM_UP)
    print("| Layout | GB | Seconds | Peak MB | Thresholds | In memory |\n|---|---|---|---|---|---|")
    for gigabytes in (arguments.gigabytes / 10, arguments.gigabytes):
        side = round((gigabytes * 1e9 / 2) ** 0.5 / TILE + 0.5) * TILE
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            path = Path(folder, "large.tif")
            python(__file__, "--write", path, side, "strip")
            expected = json.loads(python("-c", IN_MEMORY, path, arguments.recipe)[0])
            for layout in arguments.layouts:
                python(__file__, "--write", path, side, layout)
                run = ["-m", "thframe", "run", path, "-r", arguments.recipe, "-o", folder, "--json"]
                output, seconds, peak = python(*run)
                found = json.loads(output)["thresholds"]
                cells = layout, f"{side**2 * 2 / 1e9:.2f}", f"{seconds:.1f}", f"{peak:.0f}"
                print("|", " | ".join(map(str, [*cells, found, expected])), "|", flush=True)


if __name__ == "__main__":
    main()
