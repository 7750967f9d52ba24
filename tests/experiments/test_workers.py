"""The rows are the same wherever they are computed, and whatever is killed."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import thframe
from thframe.experiment import run_experiment

# It has no `__main__` guard, as users' scripts often do not.
SCRIPT = """
import json, os, sys, time
from pathlib import Path
import attrs, thframe
from thframe.experiment import run_experiment

@thframe.register
@attrs.frozen
class Dart(thframe.Optimizer):
    name = "dart"
    darts: int = thframe.option(3, "How many to throw.")

    def minimize(self, problem, rng):
        with open("started", "a") as log:
            print(os.getpid(), file=log)
        while Path("hold").exists() and len(Path("started").read_text().split()) > 12:
            time.sleep(0.01)
        time.sleep(0.1 * Path("hold").exists())
        problem.cost(problem.random(self.darts, rng))

options = json.loads(sys.argv[1])
run_experiment("e.yaml", changes={"vary": {"optimizer": ["dart", "csa"]}}, **options)
"""


@pytest.fixture
def start(folder, spec):
    """A function that starts Python with some arguments. The test's end stops what it started."""
    (folder / "e.yaml").write_text(json.dumps(spec | {"seeds": 5}))
    (folder / "script.py").write_text(SCRIPT)
    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(subprocess.Popen([sys.executable, *arguments]))
            stack.callback(process.kill)
            return process

        yield start


def script(start, **options):
    return start("script.py", json.dumps(options))


def rows_of(start, output, **options):
    assert script(start, output=output, **options).wait(120) == 0
    return Path(output, "runs.csv").read_text()


def started():
    return Path("started").read_text().split() if Path("started").exists() else []


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_one_process_several_and_a_restart_after_a_kill_give_the_same_rows(start):
    journal = Path("killed/journal.jsonl")
    Path("hold").touch()
    process = script(start, output="killed", workers=2)
    wait_for(lambda: len(started()) > 12 and '"seed": 1' in journal.read_text())
    process.kill()
    wait_for(lambda: all(map(is_gone, started())))
    assert not Path("killed/runs.csv").exists()
    Path("hold").unlink()
    Path("started").unlink()

    restarted = rows_of(start, "killed", workers=2)
    assert 0 < len(started()) < 30
    assert restarted == rows_of(start, "one", workers=1) == rows_of(start, "three", workers=3)
    assert restarted.count(",ok,") == 90


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_rows(start):
    expected = rows_of(start, "one", workers=1)
    Path("started").unlink()
    Path("hold").touch()
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=0, host="127.0.0.1", protocol="tcp://", dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:  # fmt: skip
        address = cluster.scheduler_address
        flags = "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard --local-directory ."
        flags += " --dashboard-address 127.0.0.1:0"
        workers = [start("-m", "dask", "worker", address, *flags.split()) for _ in range(2)]
        cluster.wait_for_workers(2, timeout=120)
        process = script(start, output="dask", scheduler=address)
        wait_for(lambda: {str(worker.pid) for worker in workers} == set(started()[12:]))
        workers[0].kill()
        Path("hold").unlink()
        assert process.wait(120) == 0
    assert Path("dask/runs.csv").read_text() == expected


def test_a_run_that_kills_its_worker_is_a_failed_row(spec):
    class Crash(thframe.Selector):
        name = "crash"

        def select(self, task):
            os._exit(1)

    changes = {"data.0.images": "images/a.png", "seeds": 1}
    spec["recipes"].append({"selector": Crash})
    rows = run_experiment(spec, changes=changes, workers=2).runs
    assert [row["status"] for row in rows] == ["ok", "ok", "error"]
    assert "worker died" in rows[2]["error"]


def test_seeds_that_are_shared_out_are_each_run_once(spec, calls, monkeypatch):
    from thframe.experiment.runs import jobs
    from thframe.workers import pools

    spec["data"][0]["images"], spec["seeds"] = "images/a.png", 11
    expected = run_experiment(spec, workers=1).runs
    calls.clear()
    monkeypatch.setattr(jobs, "SLICE_SECONDS", 0)
    monkeypatch.setattr(jobs, "WORK_PER_OPENING", 0)
    monkeypatch.setattr(pools.Pool, "width", lambda _: 4)
    assert run_experiment(spec, workers=1).runs == expected
    assert sorted(calls) == [0, *range(11)]
