"""The report of 10,000 images, in Chromium: python benchmarks/large_report.py"""

import shutil
import tempfile
import time
from pathlib import Path

import PIL.Image
from playwright.sync_api import sync_playwright
from processes import THFRAME, command
from timing import Work, duration, hardware, print_table

from thframe.sample import sample

IMAGES, SIDE = 10_000, 128
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def timed(work: Work) -> str:
    start = time.perf_counter()
    work()
    return duration(time.perf_counter() - start)


def main(folder: Path) -> None:
    (plate := folder / "plate").mkdir()
    scenes = [sample(seed)[0] for seed in range(20)]
    for n in range(IMAGES):
        PIL.Image.fromarray(scenes[n % 20][n % 97 :, n % 89 :][:SIDE, :SIDE]).save(
            plate / f"W{n // 9}_s{n % 9}.png"
        )
    words = ["run", plate, "-r", "otsu", "--regions", "--report", "--pattern", "{well}_s{site}"]
    run, report = command(THFRAME, *words, "-o", folder / "out"), folder / "out" / "report.html"
    rows = [["The run", timed(run)], ["Again, with nothing to compute", timed(run)]]
    rows.append(["The page's size", f"{report.stat().st_size / 1e6:.0f} MB"])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page()
        rows.append(["Opening it", timed(lambda: page.goto(report.as_uri()))])
        rows.append(["Sorting by name", timed(lambda: page.select_option("#order", "By name"))])
        rows.append(["Finding a name", timed(lambda: page.fill("#search", "W1000_"))])
        assert page.inner_text("#shown") == "1–9 of 9"
    print_table([f"{IMAGES:,} images of {SIDE}×{SIDE}", "Takes"], rows)


if __name__ == "__main__":
    print(hardware(), end="\n\n")
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
