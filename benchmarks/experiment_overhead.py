"""What an experiment adds to each run: python benchmarks/experiment_overhead.py [RUNS]

Each experiment runs in one process, with all its output, beside a bare loop over the same runs.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import duration, hardware, print_table

import thframe
from thframe.experiment import load_experiment, run_experiment


def experiments(folder: Path, runs: int) -> dict[str, dict]:
    """Return one experiment that is mostly seeds, and one that is mostly files."""
    rng = np.random.default_rng(0)
    for index in range(runs // 10):
        pixels = rng.normal(rng.choice([70, 170], 2000), 20).clip(0, 255).astype(int)
        np.savetxt(folder / f"{index:06}.csv", np.bincount(pixels), "%d")
    search = {"selector": {"use": "search", "criterion": "kapur"}, "optimizer": "pso"}
    seeds = {
        "data": {"histograms": str(folder / "0000*.csv")},
        "recipes": [search],
        "vary": {"optimizer": ["csa", "pso"]},
        "budget": 100,
        "seeds": runs // 200,
    }
    files = {
        "data": {"histograms": str(folder / "*.csv")},
        "recipes": [{"extends": "renyi"}],
        "vary": {"selector.criterion.order": [0.1 + order / 5 for order in range(10)]},
    }
    return {"100 histograms × 2 searches × seeds": seeds, "histograms × 10 recipes": files}


def bare_loop(spec: dict) -> None:
    plan = load_experiment(spec)
    for item in plan.items:
        histogram = item.open().data
        for variant in plan.variants:
            for seed in plan.seeds:
                thframe.threshold(histogram, variant.recipe, seed=seed)


def seconds(work, *arguments, **options) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def overhead_rows(folder: Path, runs: int):
    for index, (name, spec) in enumerate(experiments(folder, runs).items()):
        output = folder / f"out{index}"
        bare = seconds(bare_loop, spec)
        whole, again = (seconds(run_experiment, spec, output, workers=1) for _ in range(2))
        size = (output / "report.html").stat().st_size
        times = map(duration, (bare, whole, (whole - bare) / runs, again))
        yield name, f"{runs:,}", *times, f"{size / 1000:.0f} kB"


if __name__ == "__main__":
    print(hardware())
    with tempfile.TemporaryDirectory() as folder:
        header = "Experiment", "Runs", "Bare loop", "Whole", "Added to a run", "Again", "Report"
        print_table(header, overhead_rows(Path(folder), int([*sys.argv, 100_000][1])))
