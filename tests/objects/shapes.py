"""Masks and images for the tests of objects."""

import numpy as np
from scipy import ndimage

import thframe
from thframe.core.geometry import Geometry
from thframe.core.source import Source
from thframe.pipeline.running import Pipeline
from thframe.testing.tiling import in_tiles


def recipe(objects="connected"):
    return {"selector": {"use": "fixed", "thresholds": [0.5]}, "objects": objects}


def image_of(pixels, axes=None, spacing=None):
    image = thframe.Image.from_array(np.asarray(pixels) * np.uint8(1), axes)
    if spacing is None:
        return image
    sizes = dict(zip("ZYX"[-len(spacing) :], spacing, strict=True))
    return image.replace(geometry=Geometry(spacing=sizes, unit="um"))


def segmented(pixels, objects="connected", axes=None, spacing=None, tiles=None, **keys):
    image = image_of(pixels, axes, spacing)
    source = in_tiles(image, tiles) if tiles else Source.of(image)
    return Pipeline(thframe.load_recipe(recipe(objects) | keys)).segment(source)


def blobs(seed, shape, sigma=1.5):
    """Return ragged objects with values from 1, on a ground of 0."""
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(rng.normal(size=shape), sigma)
    return (field > np.percentile(field, 65)) * rng.integers(1, 4000, shape, np.uint16)


def balls(shape, centres, radii, spacing=None):
    """Return the union of discs or balls. Centres and radii are in the unit of the spacing."""
    places = np.moveaxis(np.indices(shape), 0, -1) * (spacing or 1)
    pairs = zip(centres, np.broadcast_to(radii, len(centres)), strict=True)
    return np.any([np.linalg.norm(places - c, axis=-1) <= r for c, r in pairs], axis=0)
