import os
import runpy
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """Third-party images and histograms, which the repository may not redistribute."""
    folder = Path(os.environ.get("THFRAME_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "histograms").is_dir():
        pytest.skip("set THFRAME_DATA to the folder of reference data")
    return folder


@pytest.fixture(params=["library", "kernel"])
def either_engine(request, monkeypatch):
    """Run a test with NumPy's routines, then with the compiled ones."""
    for module in ("core.counting", "core.runs", "selectors.partition"):
        monkeypatch.setattr(
            f"thframe.{module}.worth_compiling", lambda _: request.param == "kernel"
        )


@pytest.fixture(scope="session")
def scenes():
    """By the name of each recipe with steps, what draws an image for it and its true mask."""
    return runpy.run_path(Path(__file__).parents[1] / "docs" / "make_pictures.py")["SCENES"]
