"""Each criterion as its paper prints it, to be minimised. Slow and plain, as an oracle."""

import numpy as np


def _classes(values, counts, thresholds):
    shares = counts / counts.sum()
    labels = np.searchsorted(thresholds, values)
    inside = [(labels == k) & (counts > 0) for k in range(len(thresholds) + 1)]
    return [(values[i].astype(float), shares[i] / shares[i].sum(), shares[i].sum()) for i in inside]


def _variance(x, p):
    return (p * (x - (p * x).sum()) ** 2).sum()


def _shannon(p):
    return -(p * np.log(p)).sum()


def _cross_entropy(x, p):
    mean = (p * x).sum()
    return sum(q * v * np.log(v / mean) for v, q in zip(x, p, strict=True) if v > 0)


def _tsallis(classes, q=0.8):
    total = 0.0
    for _, p, _ in classes:
        entropy = (1 - (p**q).sum()) / (q - 1)
        total = total + entropy + (1 - q) * total * entropy
    return -total


def cost(name, values, counts, thresholds):
    occupied = values[counts > 0]
    classes = _classes(values, counts, thresholds)
    if name == "tsallis":
        return _tsallis(classes)
    bin_variance = np.diff(occupied).min() ** 2 / 12
    formula = {
        "otsu": lambda x, p, w: w * _variance(x, p),
        "li": lambda x, p, w: w * _cross_entropy(x - occupied[0], p),
        "kittler": lambda x, p, w: w * np.log(np.sqrt(_variance(x, p) + bin_variance) / w),
        "kapur": lambda x, p, w: -_shannon(p),
        "yen": lambda x, p, w: np.log((p**2).sum()),
        "renyi": lambda x, p, w: -np.log(np.sqrt(p).sum()) / 0.5,
        "masi": lambda x, p, w: -np.log(1 + 0.5 * _shannon(p)) / 0.5,
    }[name]
    return sum(formula(*one) for one in classes)


def huang(values, counts, thresholds):
    occupied = values[counts > 0]
    total = 0.0
    for x, p, w in _classes(values, counts, thresholds):
        member = 1 / (1 + np.abs(x - np.floor((p * x).sum() + 0.5)) / np.ptp(occupied))
        member, p = member[member < 1], p[member < 1]
        total -= w * (p * (member * np.log(member) + (1 - member) * np.log(1 - member))).sum()
    return total


def intermodes(values, counts):
    """Smooth on an unbounded axis until two peaks remain."""
    curve = np.bincount(values - values[0], counts)
    for passes in range(1, 2000):
        curve = np.convolve(curve, np.ones(3) / 3)
        rising = np.sign(np.diff(curve).round(9))
        moves = np.flatnonzero(rising)
        peaks = moves[1:][np.diff(rising[moves]) < 0]
        if len(peaks) == 2:
            return values[0] - passes + peaks.sum() // 2
    raise AssertionError("no two peaks")


def sahoo(values, counts, close):
    cuts = values[counts > 0][:-1]
    t1, t2, t3 = sorted(
        min(cuts, key=lambda t: cost(name, values, counts, [t]))
        for name in ("renyi", "kapur", "yen")
    )
    p1, p3 = (counts[values <= t].sum() / counts.sum() for t in (t1, t3))
    near = (t2 - t1 <= close, t3 - t2 <= close)
    b1, b2, b3 = {(True, False): (0, 1, 3), (False, True): (3, 1, 0)}.get(near, (1, 2, 1))
    w = (p3 - p1) / 4
    return t1 * (p1 + w * b1) + t2 * w * b2 + t3 * (1 - p3 + w * b3)
