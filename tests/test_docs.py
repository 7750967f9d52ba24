"""Run the examples in the README, the docs and the docstrings."""

import doctest
import importlib
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile

from thframe.sample import sample

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w./-]+\.(?:yaml|py|toml))\n")


def lay_out_images(folder):
    pairs = [
        ("cells.png", "cells-truth.png"),
        *((f"images/{n}.png", f"masks/{n}.png") for n in "abc"),
    ]
    for seed, names in enumerate(pairs):
        for name, pixels in zip(names, sample(seed), strict=True):
            (folder / name).parent.mkdir(exist_ok=True)
            PIL.Image.fromarray(pixels).save(folder / name)


def lay_out_lab(folder):
    """Stand in for the files of measuring.md."""
    cells, size = sample(0)[0][:128, :128], {"imagej": True, "resolution": (2, 2)}
    (folder / "plate").mkdir()
    for name, pixels in [("plate/A01_s1.tif", cells), ("particles.png", 255 - cells)]:
        PIL.Image.fromarray(pixels).save(folder / name)
    metadata = {"axes": "ZYX", "unit": "um", "spacing": 1}
    for name in ("migration.tif", "beads.tif"):
        tifffile.imwrite(
            folder / name, np.stack([cells * 0, cells, cells * 0]), metadata=metadata, **size
        )
    tifffile.imwrite(
        folder / "hela-cells.tif", np.dstack([cells] * 3), metadata={"unit": "um"}, **size
    )


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path):
    """One script holds a page's Python, with its commands and files in between, in order."""
    lay_out_images(tmp_path)
    if page.name == "measuring.md":
        lay_out_lab(tmp_path)
    script = ["import pathlib as _pathlib, subprocess as _subprocess"]
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if named := FILE_NAME.match(text):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            script.append(f"_pathlib.Path({named[1]!r}).write_text({text!r}, 'utf-8')")
        elif language == "python":
            script.append(text)
        elif language == "sh":
            commands = [
                line
                for line in text.replace("\\\n", "").splitlines()
                if line.startswith("thframe ")
            ]
            script += [f"_subprocess.run({line!r}, shell=True, check=True)" for line in commands]
    (tmp_path / "page_examples.py").write_text("\n".join(script), "utf-8")
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        [sys.executable, "page_examples.py"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "module", ["api", "comparison", "core.histogram", "recipe.loading", "sample", "testing"]
)
def test_docstring_examples(module):
    outcome = doctest.testmod(importlib.import_module(f"thframe.{module}"))
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
