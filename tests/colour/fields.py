"""Drawn objects under several kinds of light."""

import numpy as np
from scipy import ndimage

SHAPE = (300, 400)
Y, X = np.indices(SHAPE)


def discs(count, radius):
    rng, mask = np.random.default_rng(0), np.zeros(SHAPE, bool)
    for y, x in rng.uniform(0.05, 0.95, (count, 2)) * SHAPE:
        mask |= np.hypot(Y - y, X - x) < radius * rng.uniform(0.7, 1.3)
    return mask


def smooth_noise(seed, sigma):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=SHAPE), sigma)
    return field / field.std()


OBJECTS = {
    "spots": discs(60, 4),
    "few spots": discs(6, 5),
    "cells": discs(35, 13),
    "strokes": (np.abs(smooth_noise(1, 7)) < 0.2) & (Y % 50 > 15),
    "one body": np.hypot(Y - 140, X - 210) < 85,
    "two phases": smooth_noise(2, 9) > 0.1,
}
LIGHTS = {
    "even": np.ones(SHAPE),
    "slope": 0.3 + 0.7 * (X + Y / 2) / 550,
    "lamp": 0.25 + 0.75 * np.exp(-((np.hypot(Y - 120, X - 170) / 150) ** 2)),
    "shadow": 0.4 + 0.6 / (1 + np.exp((X + Y / 3 - 260) / 15)),
    "clouds": 0.65 + 0.12 * smooth_noise(3, 40).clip(-2.5, 2.5),
}


def field(mask, light, side, noise=3.0, glows=False):
    """Return objects that the light multiplies or, if it `glows`, is added to."""
    shape = ndimage.gaussian_filter(mask * 1.0, 0.7)
    if glows:
        pixels = 60 + 120 * light + (50 if side == "bright" else -50) * shape
    else:
        pixels = light * (120 + 110 * shape if side == "bright" else 220 - 120 * shape)
    return np.random.default_rng(0).normal(pixels, noise).round().clip(0, 255).astype(np.uint8)
