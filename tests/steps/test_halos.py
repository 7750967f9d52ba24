"""Steps from plugins, with and without a halo."""

import attrs
import dask.array as da
import numpy as np
import pytest
from scipy import ndimage

import thframe
from thframe.sample import sample

IMAGE = sample()[0][:120, :150]


@attrs.frozen(kw_only=True)
class Centred(thframe.PrepareStep):
    """A local mean, less the image's median."""

    name = "centred"

    reach: float | thframe.Length = "4px"
    shortfall: int = 0

    def measure_image(self, image):
        return {"middle": image.histogram().quantile(0.5)}

    def halo_pixels(self, image, middle):
        return {a: n - self.shortfall for a, n in image.length_in_pixels(self.reach).items()}

    def apply(self, image, middle):
        reach = image.length_in_pixels(self.reach)
        sides = [2 * int(reach.get(axis, 0)) + 1 for axis in image.axes]
        return image.replace(pixels=ndimage.uniform_filter(image.pixels * 1.0, sides) - middle)


@attrs.frozen(kw_only=True)
class Grow(thframe.RefineStep):
    name = "grow"

    radius: int = 3
    declared: object = 3

    def halo_pixels(self, image):
        return self.declared

    def apply(self, mask, image):
        return ndimage.maximum_filter(mask, 2 * self.radius + 1)


@attrs.frozen(kw_only=True)
class Unmeasured(thframe.PrepareStep):
    name = "unmeasured"

    def halo_pixels(self, image):
        return 2

    def apply(self, image):
        return image.replace(pixels=image.pixels - image.pixels.mean())


@attrs.frozen(kw_only=True)
class PlainBlur(thframe.PrepareStep):
    """Knows of neither tiles nor pixels that are left out, and has options of likely names."""

    name = "plain-blur"

    halo: int = 2
    measure: bool = False

    def apply(self, image):
        return image.replace(pixels=ndimage.gaussian_filter(image.pixels, self.halo))


@pytest.mark.parametrize("step", [Centred(), Centred(reach=0.05), Grow(), PlainBlur()], ids=repr)
def test_a_right_halo_passes_the_check_and_gives_the_whole_images_mask(step):
    thframe.testing.check(step)
    recipe = {"extends": "otsu", step.kind: [step]}
    tiled = thframe.segment(da.from_array(IMAGE, 37), recipe)
    assert tiled.source.in_memory == isinstance(step, PlainBlur)
    np.testing.assert_array_equal(np.asarray(tiled.mask), thframe.segment(IMAGE, recipe).mask)


@pytest.mark.parametrize(
    "step",
    [
        Centred(shortfall=1),
        Centred(reach="30px", shortfall=1),
        Grow(declared=2),
        Grow(radius=20, declared=19),
        Grow(declared={"Y": 3, "X": 3}),
        Grow(declared={"Z": 3, "Y": 3, "X": 3}),
        Unmeasured(),
    ],
    ids=repr,
)
def test_the_check_finds_a_halo_that_is_too_small(step):
    with pytest.raises(thframe.PluginError, match="declares a halo, but a part"):
        thframe.testing.check(step)


@pytest.mark.parametrize("halo", [-1, "3px", float("nan")])
def test_a_halo_that_is_no_number_of_pixels_is_an_error(halo):
    with pytest.raises(thframe.PluginError, match="as its halo"):
        thframe.segment(IMAGE, {"extends": "otsu", "refine": [Grow(declared=halo)]})


def test_a_plugin_gets_no_nan_from_the_steps_before_it():
    roi = np.indices(IMAGE.shape)[1] > 30
    found = thframe.segment(IMAGE, {"extends": "otsu", "prepare": ["flatten", PlainBlur]}, roi=roi)
    assert sum(found.counts) == roi.sum()


def test_a_plugin_can_apply_a_built_in_step():
    recipe = thframe.load_recipe("fluorescence")
    image = thframe.Image(IMAGE, "YX")
    for step in recipe.prepare:
        image = step.apply(image)
    mask = image.pixels > 0
    for step in recipe.refine:
        mask = step.apply(mask, image)
    np.testing.assert_array_equal(mask, thframe.segment(IMAGE, recipe).mask)


@attrs.frozen(kw_only=True)
class Anew(thframe.PrepareStep):
    name = "anew"
    pointwise = True

    def apply(self, image):
        return thframe.Image(image.pixels * 2, image.axes)


@pytest.mark.parametrize("stored", [np.asarray, lambda array: da.from_array(array, 5)])
def test_units_and_dimensions_outlast_a_step_that_makes_a_new_image(stored):
    voxel = np.zeros((5, 9, 9), np.uint8)
    voxel[2, 4, 4] = 1
    refine = [{"use": "dilate", "radius": "2um"}]
    recipe = thframe.load_recipe({"extends": "otsu", "dimensions": 3, "refine": refine})
    recipe = attrs.evolve(recipe, prepare=(Anew(),))
    ball = np.asarray(thframe.segment(stored(voxel), recipe, pixel_size="2x1x1um").mask)
    assert [len(set(indices)) for indices in ball.nonzero()] == [3, 5, 5]
