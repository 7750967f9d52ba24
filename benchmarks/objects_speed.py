"""Threshold, split and measure an image: `nuclei` beside a scikit-image script.

python benchmarks/objects_speed.py IMAGES
"""

import sys
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import feature, filters, measure, morphology, segmentation
from timing import duration, hardware, print_table, ratio, side_by_side

import thframe

PROPERTIES = (
    *("label", "area", "perimeter", "centroid", "equivalent_diameter_area", "solidity"),
    *("axis_major_length", "axis_minor_length", "feret_diameter_max"),
    *("intensity_mean", "intensity_min", "intensity_max", "intensity_std"),
)


def theirs(image):
    mask = morphology.remove_small_objects(image > filters.threshold_otsu(image))
    distances = ndimage.distance_transform_edt(mask)
    seeds = np.zeros(image.shape, int)
    peaks = feature.peak_local_max(distances, min_distance=12, exclude_border=False)
    seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    objects = segmentation.watershed(-distances, seeds, mask=mask)
    return measure.regionprops_table(objects, image, PROPERTIES)


def row(name, recipe, images):
    recipe = thframe.load_recipe(recipe)
    ours, script = side_by_side(
        lambda: [thframe.region_table(thframe.segment(image, recipe)) for image in images],
        lambda: [theirs(image) for image in images],
        seconds=4,
    )
    return name, duration(ours / len(images)), duration(script / len(images)), ratio(script / ours)


if __name__ == "__main__":
    images = [thframe.read(path).pixels for path in sorted(Path(sys.argv[1]).iterdir())[::20]]
    recipes = {
        "`nuclei`": "nuclei",
        "`otsu` and `watershed`": {"extends": "otsu", "objects": "watershed"},
    }
    print(hardware())
    rows = (row(name, recipe, images) for name, recipe in recipes.items())
    print_table(["For each image", "thframe", "scikit-image", "Speed-up"], rows)
