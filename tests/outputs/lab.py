"""Small images, and ways to look at an output folder."""

import csv
from pathlib import Path

import numpy as np
import PIL.Image
import tifffile

import thframe


def truth(seed):
    return np.kron(np.random.default_rng(seed).random((8, 8)) < 0.3, np.ones((2, 2))) > 0


def picture(seed):
    """Two flat levels, so that every method finds `truth(seed)`."""
    return np.where(truth(seed), 160, 40).astype(np.uint8)


def save(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if pixels.ndim == 3:
        metadata = {"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP"]}}
        tifffile.imwrite(name, pixels, ome=True, metadata=metadata)
    else:
        PIL.Image.fromarray(pixels).save(name)


def plate(name, images=2, seed=0):
    for n in range(images):
        save(f"{name}/w{n}.png", picture(seed + n))


def selector_of(level):
    """Return a plugin whose name and options stay the same while its code changes."""

    class Level(thframe.Selector):
        name = "level"

        def given_thresholds(self):
            return [level]

        def select(self, task):
            return self.given_thresholds()

    return Level


def mask(path):
    with PIL.Image.open(path) as image:
        return np.asarray(image) > 0


def rows(path="out/results.csv"):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def files(pattern="*", folder="out"):
    """Return the bytes of each visible file but the journal, by its path in the folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in sorted(Path(folder).rglob(pattern))
        if path.is_file() and not path.name.startswith((".", "thframe.jsonl"))
    }


def edit(path, text=b"\n# checked\n"):
    Path(path).write_bytes(edited := Path(path).read_bytes() + text)
    return edited


def resave(path, encoding="utf-8-sig", **dialect):
    """Save a table again as a spreadsheet would, with a column added."""
    noted = [row | {"notes": "checked"} for row in rows(path)]
    with Path(path).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(noted[0]), **dialect)
        writer.writeheader()
        writer.writerows(noted)
    return Path(path).read_bytes()


DIALECTS = [
    {},
    {"delimiter": ";"},
    {"quoting": csv.QUOTE_ALL},
    {"delimiter": "\t", "encoding": "utf-16"},
]
