import os
import runpy
import shutil
from contextlib import contextmanager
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


@pytest.fixture
def browse():
    """Open a file in Chromium. It must raise no fault, and ask for no other file."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and os.environ.get("CI") != "true":
        pytest.skip("Chromium is not on PATH")
    assert chromium
    from playwright.sync_api import sync_playwright

    flags = (
        "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync"
    )

    @contextmanager
    def opened(path):
        url, faults, requests = Path(path).absolute().as_uri(), [], []
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=flags.split())
            page = browser.new_page()
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(error.message))
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(url)
            yield page
            browser.close()
        assert not faults
        assert [request for request in requests if not request.startswith("data:")] == [url]

    return opened
