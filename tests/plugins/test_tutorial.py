"""Follow docs/plugins.md as a newcomer would, with nothing but what the page says."""

import csv
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "plugins.md").read_text("utf-8")
TUTORIAL = PAGE.partition("\n## Without a package")[0]
FILES = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", TUTORIAL, re.DOTALL))
COMMANDS = [line for line in TUTORIAL.splitlines() if line.startswith(("pip ", "thframe "))]
PACKAGE = ["thframe_de.py", "pyproject.toml"]


@pytest.mark.parametrize("name", PACKAGE)
def test_the_page_shows_the_shipped_package(name):
    assert FILES[name] == (ROOT / "plugins" / "thframe-de" / name).read_text("utf-8")


def test_a_new_optimizer_is_installed_listed_and_compared(python, install, tmp_path):
    (tmp_path / "thframe-de").mkdir()
    for name, text in FILES.items():
        (tmp_path / ("thframe-de" if name in PACKAGE else "") / name).write_text(text, "utf-8")

    printed = {}
    for command in COMMANDS:
        if command.startswith("pip install "):
            install(command.removeprefix("pip install "))
        else:
            printed[command] = python("-m", *command.split()).stdout

    assert re.search(r"^  de +thframe-de ", printed["thframe list optimizers"], re.MULTILINE)
    assert "crossover: 0.9" in printed["thframe show de"]
    for folder, metric in [("fit", "fit-error"), ("search", "gap")]:
        with (tmp_path / folder / "runs.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert (tmp_path / folder / "report.html").is_file()
        for optimizer in ("de", "csa", "pso"):
            own = [row for row in rows if re.search(rf"\b{optimizer}\b", row["recipe"])]
            assert len(own) == 6 * 3
            assert {row["status"] for row in own} <= {"ok", "fallback"}
            assert all(0 < float(row["evaluations"]) <= 5000 for row in own)
            assert all(0 <= float(row[metric]) < 1 for row in own)
