"""Find the images that differ from the rest of their batch, and frames from their neighbours."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from thframe.batch.report.cards import Card
from thframe.core.arrays import Floats, Mask

#: Iglewicz and Hoaglin's limit on the modified z-score.
LIMIT, MAD_OF_NORMAL = 3.5, 0.6745
FEWEST_PEERS = 5
#: However alike the rest are, an image must differ by this factor, and a frame by the second.
LEAST_RATIO, LEAST_JUMP = 1.5, 1.25

MEASURES: dict[str, Callable[[Card], float | None]] = {
    "count": lambda card: (card.count or 0) / len(card.figures.get("counts", [0])),
    "foreground": lambda card: card.fraction,
    "median size": lambda card: card.figures.get("diameter"),
    "threshold": lambda card: card.threshold,
}


def add_doubts(cards: Sequence[Card]) -> None:
    groups = defaultdict(list)
    for card in cards:
        if not card.error:
            groups[card.peers].append(card)
            card.doubts += ["no objects"] * (card.count == 0 and not card.doubts)
            card.doubts += _jumps(card.figures.get("areas", []), card.figures.get("step", ""))
    for peers in groups.values():
        _compare_sides(peers)
        for name, measure in MEASURES.items():
            _compare(name, [(card, value) for card in peers if (value := measure(card) or 0) > 0])


def _compare(name: str, values: list[tuple[Card, float]]) -> None:
    if len(values) < FEWEST_PEERS:
        return
    logs = np.log([value for _, value in values])  # so that half is as odd as twice
    offsets = logs - np.median(logs)
    for n in np.flatnonzero(_are_outliers(offsets, LEAST_RATIO)):
        values[n][0].doubts.append(f"{name} is {_times(math.exp(offsets[n]))} the batch's median")


def _compare_sides(peers: list[Card]) -> None:
    sides = Counter(card.side for card in peers if card.side)
    for card in peers:
        if card.side and sides[card.side] < sides.total() / 2:
            card.doubts.append(f"objects were taken as {card.side}, unlike in most images")


def _jumps(areas: Sequence[float], step: str) -> list[str]:
    if len(areas) <= FEWEST_PEERS or not (largest := max(areas)):
        return []
    # From a tenth of the largest area, or the first object to appear would be a jump.
    steps = np.diff(np.log(np.maximum(areas, largest / 10)))
    frames = np.flatnonzero(_are_outliers(steps - np.median(steps), LEAST_JUMP)) + 1
    listed = ", ".join(map(str, frames[:6])) + ", …" * (len(frames) > 6)
    return [f"the area jumps at {step} {listed}"] if len(frames) else []


def _are_outliers(offsets: Floats, least_ratio: float) -> Mask:
    distances = np.abs(offsets)
    return distances > max(LIMIT * np.median(distances) / MAD_OF_NORMAL, math.log(least_ratio))


def _times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2g}×"
