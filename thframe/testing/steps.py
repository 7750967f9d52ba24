"""Steps keep the image's shape, leave their input alone, and are the same in tiles."""

from collections.abc import Iterator

import numpy as np

from thframe.core.arrays import Array, Mask
from thframe.core.image import Image
from thframe.core.source import Source
from thframe.core.step import PrepareStep, RefineStep, Step
from thframe.core.tiled import Tiled
from thframe.testing.expectations import call_twice, expect, sample_images
from thframe.testing.tiling import in_tiles


def check_prepare_step(step: PrepareStep) -> None:
    for image in step_images():
        _check_prepared(step, _in_colour(image) if step.takes_channels else image)


def check_refine_step(step: RefineStep) -> None:
    for image in step_images():
        for mask in masks_for(image):
            _check_refined(step, mask, image)


def masks_for(image: Image) -> tuple[Mask, ...]:
    """Return the image's objects, noise, a few specks, a few holes, nothing and everything."""
    objects, chance = image.pixels > image.pixels.mean(), _chance(image)
    return objects, chance < 0.5, chance < 0.002, chance > 0.002, chance < 0, chance >= 0


def step_images() -> Iterator[Image]:
    """Yield the usual samples, then some with room for a wide halo, and for one along Z and T."""
    yield from (images := sample_images())
    plane = images[0].pixels
    yield Image(np.tile(plane, (3, 3)), "YX")
    stack = np.stack([np.roll(plane[:32, :40], 3 * n, axis=1) for n in range(8)])
    yield Image(stack, "ZYX", dimensions=3)
    yield Image(stack, "TYX")


def _chance(image: Image) -> Array:
    return np.random.default_rng(0).random(image.shape)


def _in_colour(image: Image) -> Image:
    gray = image.pixels
    channels = [gray, (gray * 0.8).astype(gray.dtype), (gray * 0.6).astype(gray.dtype)]
    return image.replace(pixels=np.stack(channels, axis=-1), axes=image.axes + "S")


def in_thirds(image: Image) -> Source:
    return in_tiles(image, tuple(size // 3 + 1 for size in image.shape))


def _check_prepared(step: PrepareStep, image: Image) -> None:
    def outcome(given: Source) -> Array:
        """Return the gray values, with NaN for what is left out."""
        gray = step.run_on(given).load().gray()
        if gray.valid is None:
            return gray.pixels.astype(float)
        is_mask = gray.valid.shape == given.shape and gray.valid.dtype == np.bool_
        expect(is_mask, step, f"must set valid to a boolean array of shape {given.shape}")
        expect(np.isfinite(gray.pixels[gray.valid]).all(), step, "returned NaN or infinity")
        return np.where(gray.valid, gray.pixels, np.nan)

    inputs = [image.pixels] if image.valid is None else [image.pixels, image.valid]
    whole = call_twice(step, lambda: outcome(Source.of(image)), *inputs)
    if image.valid is None:
        expect(np.isfinite(whole).any(), step, "returned NaN, or left out every pixel")
    else:
        stay_out = np.isnan(whole[~image.valid]).all()
        expect(stay_out, step, "brought back pixels that were left out; use image.replace")
    if step.runs_in_tiles:
        rounding = 1e-6 * np.abs(np.nan_to_num(whole)).max()
        tiled = outcome(in_thirds(image))
        _expect_alike(np.allclose(tiled, whole, rtol=0, atol=rounding, equal_nan=True), step)


def _check_refined(step: RefineStep, mask: Mask, image: Image) -> None:
    def outcome(given: Source) -> Mask:
        return step.run_on(Tiled.of(mask, backend=given.pixels.backend), given).load()

    whole = call_twice(step, lambda: outcome(Source.of(image)), image.pixels)
    if step.runs_in_tiles:
        _expect_alike(np.array_equal(outcome(in_thirds(image)), whole), step)


def _expect_alike(are_alike: bool, step: Step) -> None:
    claim = "is declared pointwise" if step.pointwise else "declares a halo"
    expect(
        are_alike,
        step,
        f"{claim}, but a part of an image comes out differently; widen `halo_pixels`, "
        "and take what it needs of the whole image in `measure_image`",
    )
