import os
import subprocess
import sys

import pytest

from thframe.core.threads import thread_map

FIRST_CALLS = """
import threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np
import thframe

recipes = "otsu auto thcsa-fast fluorescence document direct-fit li dermoscopy".split()
image = np.random.default_rng(0).normal(60 + 90 * (np.arange(300) % 60 < 20), 5, (300, 300))
start = threading.Barrier(16)

def call(number):
    start.wait()
    found = thframe.segment(image.astype("u1"), recipes[number % 8])
    return found.result.thresholds, thframe.region_table(found)["area"].sum()

with ThreadPoolExecutor(16) as pool:
    found = list(pool.map(call, range(16)))
assert found[:8] == found[8:]
"""


@pytest.mark.parametrize("process", range(int(os.environ.get("THFRAME_PROCESSES", 3))))
def test_the_first_calls_may_come_from_many_threads(process):
    done = subprocess.run([sys.executable, "-c", FIRST_CALLS], capture_output=True, text=True)
    assert not done.returncode, done.stderr


def test_work_on_threads_may_nest_and_fail():
    sums = thread_map(lambda n: sum(thread_map(lambda k: n * k, range(10))), range(20))
    assert sums == [45 * n for n in range(20)]
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda n: 1 / (n - 7), range(20))
