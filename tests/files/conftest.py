import json

import pytest
from click.testing import CliRunner
from files.forms import make

from thframe.cli import main


@pytest.fixture(scope="session")
def forms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    return folder, make(folder)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Call `thframe run --json` in a new folder, and return its records."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0, recipe="otsu"):
        words = ["run", "--json", "--workers", "1", "-r", recipe, *map(str, arguments)]
        done = CliRunner().invoke(main, words, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.stderr if status == 2 else [*map(json.loads, done.stdout.splitlines())]

    return call


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Work in a new folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
