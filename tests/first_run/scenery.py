"""Drawn scenes, each with its true mask."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage


def jaccard(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()


def as_bytes(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def ellipse(shape, y, x, ry, rx=None):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return ((rows - y) / ry) ** 2 + ((columns - x) / (rx or ry)) ** 2 <= 1


def texture(rng, shape, sigma):
    field = ndimage.gaussian_filter(rng.normal(size=shape), sigma)
    return (field - field.mean()) / field.std()


def discs(rng, shape=(240, 320), radius=10, pitch=40):
    """Heights from 0.7 to 1 of separate discs."""
    heights, slack = np.zeros(shape), pitch / 2 - radius - 3
    for y in range(pitch // 2, shape[0], pitch):
        for x in range(pitch // 2, shape[1], pitch):
            if rng.random() < 0.7:
                centre = np.array([y, x]) + rng.uniform(-slack, slack, 2)
                heights[ellipse(shape, *centre, radius)] = rng.uniform(0.7, 1)
    return heights


def nuclei(seed=0):
    rng = np.random.default_rng(seed)
    heights = discs(rng)
    image = rng.poisson(100 + 600 * ndimage.gaussian_filter(heights, 1))
    return image.astype(np.uint16), heights > 0


def crowd(rng, count, shape=(300, 300)):
    heights = np.zeros(shape)
    for y, x in rng.uniform(0, shape, (count, 2)):
        heights[ellipse(shape, y, x, 12)] = rng.uniform(0.7, 1)
    return heights


def ink(seed=0, shape=(300, 480)):
    """Coverage, from 0 to 1, by five lines of text that start every 52 rows from row 20."""
    rng, page = np.random.default_rng(seed), Image.new("L", shape[::-1])
    for top in range(20, shape[0] - 52, 52):
        words = " ".join("".join(rng.choice(list("aeonrstdhk"), 5)) for _ in range(4))
        ImageDraw.Draw(page).text((30, top), words, fill=255, font=ImageFont.load_default(34))
    return np.asarray(page) / 255


def page(seed=0):
    coverage = ink(seed)
    noise = np.random.default_rng(seed).normal(0, 4, coverage.shape)
    return as_bytes(210 - 140 * coverage + noise), coverage > 0.5


def slide(rng, shape=(300, 400)):
    """A pale section on glass, as float RGB."""
    tissue = ellipse(shape, 150, 200, 80, 110)
    depth = ndimage.gaussian_filter(tissue * (1 + 0.15 * texture(rng, shape, 1.5)), 0.7)
    stain = np.array([205, 195, 215]) - 242
    return 242 + depth[..., None] * stain + rng.normal(0, 1.5, (*shape, 3)), tissue
