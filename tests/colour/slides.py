"""Drawn slides, with the truth of where their tissue and their DAB lie."""

import io

import numpy as np
import PIL.Image
from scipy import ndimage

SHAPE = (360, 480)
Y, X = np.indices(SHAPE)
# The fraction of red, green and blue that each lets through.
STRONG_HE, PALE_EOSIN = (0.55, 0.25, 0.6), (0.97, 0.9, 0.95)
PALE_HEMATOXYLIN, DAB, SILVER = (0.88, 0.88, 0.95), (0.55, 0.35, 0.2), (0.5, 0.5, 0.5)


def texture(seed, sigma):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=SHAPE), sigma)
    return field / field.std()


def piece(y, x, radius, seed=0):
    return np.hypot(Y - y, X - x) < radius * (1 + 0.08 * texture(seed, 14))


def scan(pieces, glass=(240, 240, 240), light=1.0, noise=2.0, painted=(), quality=None):
    """Return a scan of some (mask, stain) pairs, each over those before it, and where they lie."""
    passed = np.ones((*SHAPE, 3))
    for where, stain in pieces:
        passed[where] = np.power(stain, np.exp(0.25 * texture(1, 2))[where, None])
    rgb = ndimage.gaussian_filter(passed, (0.7, 0.7, 0)) * glass * np.asarray(light)[..., None]
    rgb = np.random.default_rng(0).normal(rgb, noise).round().clip(0, 255).astype(np.uint8)
    truth = np.any([np.zeros(SHAPE, bool), *(where for where, _ in pieces)], axis=0)
    for where, value in painted:
        rgb[where], truth[where] = value, False
    if quality:
        PIL.Image.fromarray(rgb).save(stored := io.BytesIO(), "JPEG", quality=quality)
        rgb = np.asarray(PIL.Image.open(stored))
    return rgb, truth


TWO = [(piece(170, 140, 85), STRONG_HE), (piece(200, 340, 80, 1), PALE_EOSIN)]
UNSCANNED = (X < 37) | ((Y < 70) & (X > 250)) | (Y > 323)
CORES = [
    (piece(y, x, 22, x + y), [STRONG_HE, PALE_EOSIN, PALE_HEMATOXYLIN, DAB][(x + y) // 70 % 4])
    for y in range(40, 360, 70)
    for x in range(30, 480, 70)
]
DUST = [(np.hypot(Y - y, X - 230) < 1.5, 60) for y in range(20, 360, 40)]
LUMEN = piece(180, 240, 150) & ~piece(180, 240, 50, 2)
WALLS = piece(180, 240, 120) & ((Y % 9 < 3) | (X % 9 < 3) | ~piece(180, 240, 116))

SLIDES = {
    "strong and pale": lambda: scan(TWO),
    "unscanned black": lambda: scan(TWO, painted=[(UNSCANNED, 0)]),
    "mostly black": lambda: scan(
        TWO[1:], painted=[((X < 240) | (Y < 90), 0)], glass=(235, 230, 220)
    ),
    "ragged black": lambda: scan(TWO, painted=[(texture(5, 25) > 0.9, 6)]),
    "compressed": lambda: scan(TWO, painted=[(UNSCANNED, 0)], quality=70),
    "unscanned white": lambda: scan(TWO, (232, 232, 230), painted=[(UNSCANNED, 255)]),
    "clipped glass": lambda: scan(TWO, (262, 262, 262)),
    "flat white glass": lambda: scan([(piece(180, 240, 150), PALE_EOSIN)], (255,) * 3, noise=0),
    "dim, tinted glass": lambda: scan(TWO, (190, 196, 208)),
    "vignette": lambda: scan(TWO, light=1 - 0.14 * (np.hypot(Y - 180, X - 240) / 300) ** 2),
    "stripes": lambda: scan(TWO, light=1 - 0.06 * (X % 96) / 96),
    "noisy": lambda: scan(TWO, noise=7),
    "dust and a hair": lambda: scan(TWO, painted=[*DUST, (Y == 340, 120)]),
    "microarray": lambda: scan(CORES),
    "pale alone": lambda: scan([(piece(180, 240, 150), PALE_HEMATOXYLIN)]),
    "small biopsy": lambda: scan([(piece(100, 300, 18), STRONG_HE)]),
    "silver": lambda: scan([(piece(180, 240, 100), SILVER)]),
    "lumen": lambda: scan([(LUMEN, STRONG_HE)]),
    "fat": lambda: (scan([(WALLS, (0.9, 0.7, 0.85))])[0], piece(180, 240, 120)),
    "no glass": lambda: scan([(X >= 0, STRONG_HE)]),
}
