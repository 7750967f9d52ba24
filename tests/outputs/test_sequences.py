"""Random runs, kills, edits and changed inputs on one folder."""

import random
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from outputs.lab import DIALECTS, edit, files, mask, picture, resave, rows, save, truth

LEFT = np.tile(np.arange(16) < 8, (16, 1))
INPUTS = ["a/w0.tif", "a/w1.tif", "b/w0.tif", "b/w1.tif"]


class Lab:
    """Acts on a folder, and knows what must be in it. A key is (input, channel, has a roi)."""

    def __init__(self, seed, cli, killed):
        self.random, self.cli, self.killed = random.Random(seed), cli, killed
        self.seeds = {}  # of each input's channels
        self.edits = {}  # the bytes of each edited file, by the name that it had then
        self.possible = {}  # the masks that each finished or begun key may have
        self.finished = {}  # the files of each key that no run has touched since
        self.names = {}
        save("roi.png", LEFT), save("other.png", picture(0))
        for name in INPUTS:
            self.change_input(name)

    def change_input(self, name=None):
        name = name or self.random.choice(INPUTS)
        self.seeds[name] = [self.random.randrange(10**6) for _ in range(2)]
        save(name, np.stack([*map(picture, self.seeds[name])]))

    def edit_file(self):
        if names := sorted(files("*.*").keys() - files("*kept*").keys()):
            name = self.random.choice(names)
            if name == "results.csv" and files()[name] not in self.edits:
                resave("out/results.csv", **self.random.choice(DIALECTS))
            elif "mask" in name:
                self.edits.pop(files()[name], None)
                PIL.Image.fromarray(picture(self.random.randrange(10**6))).save(f"out/{name}")
            elif name != "results.csv":
                self.edits.pop(files()[name], None)
                edit(f"out/{name}", f"\n# {self.random.random()}\n".encode())
            self.edits[files()[name]] = name
            for held in self.finished.values():
                held.pop(name, None)

    def remove_table(self):
        name = self.random.choice(["results.csv", "objects.csv", "report.html"])
        if files().get(name) not in self.edits:
            Path(f"out/{name}").unlink(missing_ok=True)

    def fail(self):
        self.cli(f"run {self.random.choice('ab')} --channel 7", status=1)
        self.check()

    def kill(self):
        self.killed(self._begin()[0], self.random.randrange(40))

    def run(self):
        line, expected = self._begin()
        records = self.cli(line, status=None).records
        for (key, wanted), record in zip(expected.items(), records, strict=True):
            if record["error"]:
                assert "was changed" in record["error"]
                assert files()[f"{self.names[key]}.thframe-mask.tif"] in self.edits
            else:
                self.possible[key] = [wanted]
                name = Path(record["outputs"][0]).name.split(".")[0]
                assert self.names.setdefault(key, name) == name
                self.finished[key] = files(f"{name}.*")
        self.check()

    def _begin(self):
        choose = self.random.choice
        given = choose([INPUTS[:2], INPUTS[2:], [choose(INPUTS)]])
        channel, has_roi, is_dark = choose([0, 1]), choose([0, 0, 1]), choose([False, True])
        flags = ["--roi roi.png"] * has_roi + ["--foreground dark"] * is_dark
        flags += [flag for flag in ("--regions", "--contours") if choose([0, 1])]
        flags += ["--report"] * (self.random.random() < 0.1)
        expected = {}
        for name in given:
            wanted = (truth(self.seeds[name][channel]) != is_dark) & (LEFT if has_roi else True)
            expected[key := (name, channel, has_roi)] = wanted
            self.possible.setdefault(key, []).append(wanted)
            self.finished.pop(key, None)
        return f"run {' '.join([*given, *flags])} --channel {channel}", expected

    def check(self):
        held = files()
        good = [row for row in rows() if row["status"] == "ok" and row["name"] != "other"]
        by_key = {(r["input"], int(r["channel"]), bool(r["roi"])): r for r in good}
        assert len(by_key) == len(good) and self.names.keys() <= by_key.keys()
        assert {f"{row['name']}.thframe-mask.tif" for row in good} == files("*-mask.tif").keys()
        joined = rows("out/objects.csv") if "objects.csv" in held else []
        joined = [] if held.get("objects.csv") in self.edits else joined
        assert {region["name"] for region in joined} <= {row["name"] for row in good}
        for key, row in by_key.items():
            areas = [int(region["area"]) for region in joined if region["name"] == row["name"]]
            if areas:
                assert (len(areas), sum(areas)) == (int(row["count"]), int(row["area"]))
            assert self.names.setdefault(key, row["name"]) == row["name"]
            assert any(f"Settings: {row['settings']}".encode() in text for text in held.values())
            if held[Path(row["output"]).name] in self.edits:
                continue
            found = mask(row["output"])
            assert any(np.array_equal(found, wanted) for wanted in self.possible[key])
            assert str(found.sum()) in row["counts"].split()
            table = f"{row['name']}.thframe-regions.csv"
            if table in held and held[table] not in self.edits:
                assert sum(int(region["area"]) for region in rows(f"out/{table}")) == found.sum()
                assert sum(areas) == found.sum()

    def check_nothing_is_lost(self):
        held = files()
        assert self.edits.keys() <= set(held.values())
        assert all(some.items() <= held.items() for some in self.finished.values())


@pytest.mark.parametrize("seed", range(30))
def test_no_finished_or_edited_file_is_lost_and_every_mask_has_its_row(cli, killed, seed):
    lab = Lab(seed, cli, killed)
    actions = {lab.run: 4, lab.kill: 4, lab.edit_file: 3, lab.change_input: 2}
    actions |= {lab.fail: 1, lab.remove_table: 1}
    for action in lab.random.choices(list(actions), list(actions.values()), k=25):
        action()
        lab.check_nothing_is_lost()
    cli("run other.png")
    lab.check()
    lab.check_nothing_is_lost()
