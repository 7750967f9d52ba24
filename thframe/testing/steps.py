"""Steps keep the image's shape, leave their input alone, and repeat themselves."""

import numpy as np

from thframe.core.arrays import Array, Mask
from thframe.core.image import Image
from thframe.core.step import PrepareStep, RefineStep
from thframe.testing.expectations import call_twice, expect, sample_images


def check_prepare_step(step: PrepareStep) -> None:
    for image in sample_images():
        _check_prepared(step, _in_colour(image) if step.takes_channels else image)


def _check_prepared(step: PrepareStep, image: Image) -> None:
    def outcome(given: Image) -> Array:
        """Return the gray values, with NaN for what is left out."""
        changed = step.apply(given)
        is_image = isinstance(changed, Image) and changed.shape == given.shape
        expect(is_image, step, f"must return an Image of shape {given.shape}")
        gray = changed.gray()
        if gray.valid is None:
            return gray.pixels.astype(float)
        is_mask = gray.valid.shape == given.shape and gray.valid.dtype == np.bool_
        expect(is_mask, step, f"must set valid to a boolean array of shape {given.shape}")
        expect(np.isfinite(gray.pixels[gray.valid]).all(), step, "returned NaN or infinity")
        return np.where(gray.valid, gray.pixels, np.nan)

    inputs = [image.pixels] if image.valid is None else [image.pixels, image.valid]
    whole = call_twice(step, lambda: outcome(image), *inputs)
    if image.valid is None:
        expect(np.isfinite(whole).any(), step, "returned NaN, or left out every pixel")
    else:
        stay_out = np.isnan(whole[~image.valid]).all()
        expect(stay_out, step, "brought back pixels that were left out; use image.replace")
    if step.pointwise:
        window = (slice(0, 12),) * len(image.shape)
        same = np.allclose(outcome(image.window(window)), whole[window], equal_nan=True)
        expect(same, step, "is declared pointwise, but a part of an image comes out differently")


def _in_colour(image: Image) -> Image:
    gray = image.pixels
    channels = [gray, (gray * 0.8).astype(gray.dtype), (gray * 0.6).astype(gray.dtype)]
    return image.replace(pixels=np.stack(channels, axis=-1), axes=image.axes + "S")


def check_refine_step(step: RefineStep) -> None:
    for image in sample_images():
        objects = image.pixels > image.pixels.mean()
        for mask in (objects, np.zeros_like(objects), np.ones_like(objects)):
            _check_refined(step, mask, image)


def _check_refined(step: RefineStep, mask: Mask, image: Image) -> None:
    def outcome() -> Mask:
        refined = step.apply(mask.copy(), image)
        is_mask = getattr(refined, "shape", None) == mask.shape and refined.dtype == np.bool_
        expect(is_mask, step, f"must return a boolean array of shape {mask.shape}")
        return refined

    call_twice(step, outcome, image.pixels)
