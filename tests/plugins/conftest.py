import os
import subprocess
import sys
from pathlib import Path

import pytest

import thframe


@pytest.fixture
def site(tmp_path):
    """A folder to install plugins into, which only `python` sees."""
    (tmp_path / "site").mkdir()
    return tmp_path / "site"


@pytest.fixture
def python(tmp_path, site):
    """Return a function that runs Python in a new process, in the temporary folder."""
    path = os.pathsep.join([str(site), str(Path(thframe.__file__).parents[1])])
    environment = os.environ | {"PYTHONPATH": path, "PYTHONUTF8": "1"}

    def python(*arguments, status=0):
        outcome = subprocess.run(
            [sys.executable, *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=environment,
        )
        assert outcome.returncode == status, outcome.stdout + outcome.stderr
        assert "Traceback" not in outcome.stderr
        return outcome

    return python


@pytest.fixture
def install(python, site):
    """Return a function that builds a package and installs it with pip, offline."""
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--disable-pip-version-check"]
    return lambda folder: python("-m", "pip", "install", *offline, "--target", site, folder)
