"""The recipes with steps beside those of 0.1.0: python benchmarks/against_release.py SETS

It takes the release from this clone's history. Each version has a process, and they take turns.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RELEASE = "548afd9"
ROOT = Path(__file__).parents[1]
CASES = [
    ("document", "dibco", 9e6),
    ("fluorescence", "bbbc039", 9e6),
    ("fluorescence", "nih3t3", 9e6),
    ("dermoscopy", "ph2", None),
    ("dermoscopy", "ph2", 12e6),
    ("document", "dibco", None),
    ("fluorescence", "bbbc039", None),
]


def serve():
    """Time the recipe and the array that each line names."""
    import numpy as np

    import thframe

    for line in sys.stdin:
        recipe, path = line.strip().split(" ", 1)
        image, start = np.load(path), time.perf_counter()
        thframe.segment(image, recipe).mask.any()
        print(time.perf_counter() - start, flush=True)


def image_of(folder, pixels):
    """Return a set's middle image: tiled to a size, or enlarged if it shows one object."""
    import cv2
    import numpy as np

    import thframe

    paths = sorted((folder / "images").iterdir())
    image = thframe.read(paths[len(paths) // 2]).pixels
    if pixels is None:
        return image
    if folder.name == "ph2":
        zoom = (pixels / image[..., 0].size) ** 0.5
        return cv2.resize(image, None, fx=zoom, fy=zoom)
    rows = columns = range(round(pixels**0.5))
    return np.take(np.take(image, rows, 0, mode="wrap"), columns, 1, mode="wrap")


def seconds(server, line):
    print(line, file=server.stdin, flush=True)
    return float(server.stdout.readline())


def both_versions(script, scratch):
    """Start a script on this clone and on the release, which is unpacked into `scratch`."""
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE])
    subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return [
        subprocess.Popen([sys.executable, script], env=os.environ | {"PYTHONPATH": path}, **pipes)
        for path in (str(ROOT), scratch)
    ]


def rows(sets, scratch):
    import numpy as np
    from timing import duration, ratio

    servers = both_versions(__file__, scratch)
    for recipe, name, pixels in CASES:
        np.save(path := Path(scratch, "image.npy"), image := image_of(sets / name, pixels))
        turns = [
            [seconds(s, f"{recipe} {path}") for s in servers] for _ in range(7 if pixels else 31)
        ]
        now, before = map(statistics.median, zip(*turns[2:], strict=True))
        size = f"{image.shape[0] * image.shape[1] / 1e6:.2g} MP"
        yield f"`{recipe}`", f"{name}, {size}", duration(now), duration(before), ratio(before / now)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        serve()
    else:
        from timing import hardware, print_table

        print(hardware(), end="\n\n")
        with tempfile.TemporaryDirectory() as folder:
            print_table(
                ["Recipe", "Image", "Now", "0.1.0", "Ratio"], rows(Path(sys.argv[1]), folder)
            )
