"""A file format from another package."""

import json
import re
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from files.forms import GRAY, TRUE

import thframe
import thframe.testing

PAGE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text("utf-8")
MODULE = re.search(r"# thframe_npz.py\n(.*?)```", PAGE, re.DOTALL)[1]
TEXT_FORMATS = """
import numpy as np, thframe

class Broken(thframe.Reader):
    name = "broken"
    def recognizes(self, path, head): raise KeyError("oops")
    def read(self, path): ...

class Grid(thframe.Reader):
    name, signature, sidecars = "grid", rb"GRID", (".grid-notes",)
    def read(self, path):
        geometry = thframe.Geometry(spacing={"Y": 2, "X": 2}, unit="microns", suffix=".npy")
        return thframe.Raster.of(np.loadtxt(path, skiprows=1), geometry=geometry)

@thframe.hookimpl
def thframe_readers(): return [Broken, Grid]
"""


def offer(site, source):
    (site / "offered.py").write_text(source)
    (info := site / "offered-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: offered\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[thframe]\noffered = offered\n")


def test_the_manuals_format_is_read_written_listed_and_checked(python, site, tmp_path):
    assert len(MODULE.splitlines()) < 30
    offer(site, MODULE)
    (tmp_path / "in").mkdir()
    for name in "ab":
        np.savez(tmp_path / "in" / name, GRAY)
    words = "run in -r otsu -o out --mask-format npz --workers 2"
    python("-m", "thframe", *words.split())
    assert np.array_equal(np.load(tmp_path / "out" / "b.thframe-mask.npz")["mask"], TRUE)
    assert re.search(r"npz +offered", python("-m", "thframe", "list", "writers").stdout)
    assert "reader npz, from offered" in python("-m", "thframe", "show", "npz").stdout
    checks = "t.check(o.NpzReader, 'in/a.npz'); t.check(o.NpzWriter)"
    python("-c", f"import offered as o, thframe.testing as t; {checks}")


def test_a_plugin_comes_before_the_histogram_reader_and_a_broken_one_stops_none(
    python, site, tmp_path
):
    offer(site, TEXT_FORMATS)
    (tmp_path / "in").mkdir()
    np.savetxt(tmp_path / "in" / "a", GRAY, header="GRID", comments="")
    (tmp_path / "in" / "a.grid-notes").write_text("about it")
    done = python("-m", "thframe", "run", "in", "-r", "otsu", "-o", "out", "--json", "--regions")
    mask, regions = json.loads(done.stdout)["outputs"]
    assert np.array_equal(np.load(tmp_path / mask), TRUE)
    assert "area_um2" in (tmp_path / regions).read_text()
    assert "reader 'broken' was passed over: KeyError" in done.stderr


def test_a_built_in_format_loads_no_plugin_and_no_other_library(python, site, tmp_path):
    offer(site, MODULE)
    PIL.Image.fromarray(GRAY).save(tmp_path / "a.png")
    script = (
        "import sys, thframe; thframe.segment('a.png', 'otsu').save('m.png'); print(*sys.modules)"
    )
    loaded = set(python("-c", script).stdout.split())
    assert "PIL" in loaded
    assert not loaded & {"offered", "tifffile", "imagecodecs", "pydicom", "zarr", "nd2", "liffile"}


class Bytes(thframe.Reader):
    name, suffixes = "bytes", (".raw",)

    def read(self, path):
        return thframe.Raster.of(np.fromfile(path, np.uint8).reshape(-1, 96))


class Arrays(thframe.Writer):
    name, suffixes = "arrays", (".npy",)

    def write(self, path, image):
        with path.open("wb") as file:
            np.save(file, self.values(image))

    def values(self, image):
        return image.whole()


def refuse(*_):
    raise thframe.OutputError("no")


@pytest.mark.parametrize(
    ("base", "changes", "fault"),
    [
        (Bytes, {}, "reads half of"),
        (Bytes, {"suffixes": ".raw"}, "as a tuple"),
        (Bytes, {"suffixes": ("raw",)}, "start with a dot"),
        (Bytes, {"signature": b""}, "random bytes"),
        (Bytes, {"signature": b"RAW"}, "does not recognize"),
        (Bytes, {"read": lambda *_: GRAY}, "must return a Raster"),
        (Arrays, {"suffixes": ()}, "needs suffixes"),
        (Arrays, {"write": lambda _, path, image: np.save(path, image.whole())}, "the very path"),
        (Arrays, {"values": lambda _, image: image.whole()[::-1]}, "reads back changed"),
        (Arrays, {"values": lambda _, image: image.whole() > 0}, "reads back changed"),
        (Arrays, {"write": refuse}, "refused every mask"),
    ],
)
def test_check_names_a_formats_fault(tmp_path, base, changes, fault):
    GRAY.tofile(tmp_path / "a.raw")
    with pytest.raises(thframe.PluginError, match=fault):
        thframe.testing.check(
            type("Faulty", (base,), changes), *[tmp_path / "a.raw"][: base is Bytes]
        )


def test_a_reader_that_a_script_registers_reaches_workers(python, tmp_path):
    for name in "ab":
        np.savez(tmp_path / name, GRAY)
    script = """
from thframe.workers.pools import open_pool
thframe.register(NpzReader)
pool = open_pool(lambda names: [int(thframe.read(name).pixels.sum()) for name in names], 2)
print(pool.result(pool.submit(["a.npz", "b.npz"])))
pool.close()
"""
    assert json.loads(python("-c", MODULE + script).stdout) == [GRAY.sum()] * 2
