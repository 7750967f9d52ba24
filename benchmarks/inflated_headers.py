"""How long `thframe run` takes, and how much memory, to refuse files whose headers are inflated."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests"
# In a process of its own, since a child's peak memory starts at its parent's.
MAKE = """
import sys, numpy, pathlib
from files.inflated import make
side = int(sys.argv[2])
pixels = numpy.random.default_rng(0).normal(100, 20, (side, side)).clip(0, 255).astype("u1")
make(pathlib.Path(sys.argv[1]), pixels, 30_000, 30_000)
"""

if __name__ == "__main__":
    for side in sys.argv[1:] or ["64", "1000"]:
        print(f"{side}² pixels of noise, claiming 30,000²")
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.executable, "-c", MAKE, folder, side], cwd=TESTS, check=True)
            for path in sorted(Path(folder).iterdir()):
                command = [sys.executable, "-m", "thframe", "run", path, "-r", "otsu"]
                pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
                process = subprocess.Popen(command, text=True, **pipes)
                said = process.stdout.read()
                _, status, used = os.wait4(process.pid, 0)
                is_refused = status == 256 and "Traceback" not in said and f"{path}: " in said
                outcome = "refused" if is_refused else "CRASHED" if status else "READ"
                seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
                print(
                    f"  {path.name:20} {outcome} {seconds:5.2f} s {megabytes:6.0f} MB", flush=True
                )
