"""Side-by-side timing, shared by the benchmarks."""

import platform
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from thframe.core.threads import cores

Work = Callable[[], object]


def side_by_side(*works: Work, seconds: float = 1.0, rounds: int = 9) -> list[float]:
    """Return each work's median time. They take turns, so that a busy moment hits all alike."""
    first = [_once(work) for work in works]  # lets caches fill and kernels load
    first = [took if took > 1 else _once(work) for work, took in zip(works, first, strict=True)]
    if min(first) > 5:
        return first
    repeats = [max(1, min(2000, int(seconds / 20 / took))) for took in first]
    times = [
        [_once(work, count) for work, count in zip(works, repeats, strict=True)]
        for _ in range(max(1, min(rounds, int(seconds * 3 / sum(first)))))
    ]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def _once(work: Work, repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def ratio(value: float) -> str:
    return f"{value:,.0f}×" if value >= 10 else f"{value:.1f}×" if value >= 1 else f"{value:.2f}×"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor()
    return f"{processor}, {cores()} cores, {platform.system()}, Python {platform.python_version()}"
