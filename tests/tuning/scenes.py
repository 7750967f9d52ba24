"""Generated images on which the default recipe is wrong."""

import numpy as np
from scipy import ndimage

SIDE = 96


def smooth_noise(rng, sigma, shape=(SIDE, SIDE)):
    field = ndimage.gaussian_filter(rng.normal(size=shape), sigma)
    return field / field.std()


def threads(seed, exposure=1.0):
    """Thin bright threads among brighter, wider blots that are no objects."""
    rng = np.random.default_rng(seed)
    truth = np.abs(smooth_noise(rng, 9)) < 0.08
    blots = ndimage.gaussian_filter(1.0 * (smooth_noise(rng, 10) > 0.8), 4)
    image = 400 + 300 * ndimage.gaussian_filter(1.0 * truth, 0.6) + 500 * blots
    return (exposure * rng.normal(image, 20)).astype(np.uint16), truth


def discs(seed, shape=(SIDE, SIDE), radius=7, count=6):
    """Bright discs, numbered, which any method finds."""
    rng, (y, x) = np.random.default_rng(seed), np.indices(shape)
    objects = np.zeros(shape, np.uint8)
    for number, (row, column) in enumerate(rng.uniform(0.1, 0.9, (count, 2)) * shape, 1):
        objects[np.hypot(y - row, x - column) < radius] = number
    return rng.normal(60 + 100 * (objects > 0), 4).astype(np.uint8), objects


def leaves(seed):
    """Green patches on red ones, of the same luma."""
    rng = np.random.default_rng(seed)
    truth = smooth_noise(rng, 6) > 0.6
    colours = np.where(truth[..., None], (90, 130, 80), (129, 110, 80))
    light = 1 + 0.25 * smooth_noise(rng, 3)[..., None]
    return rng.normal(colours * light, 3).clip(0, 255).astype(np.uint8), truth


def several(scene, seeds, **options):
    images, masks = zip(*(scene(seed, **options) for seed in seeds), strict=True)
    return list(images), list(masks)
