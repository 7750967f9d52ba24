"""Draw the pictures of the recipes' pages: python docs/make_pictures.py

Each scene is synthetic, and comes as an image and its true mask. The tests use them too.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

import thframe
from thframe.sample import sample

SHAPE = (300, 400)
TEXT = """The ship left harbour on the ninth
with forty casks of oil, a load of
timber and letters for the governor.
Wind fair until noon, then rain.
We made the light at dusk and lay
at anchor there until morning."""


def texture(rng, grain):
    noise = ndimage.gaussian_filter(rng.normal(size=SHAPE), grain)
    return noise / noise.std()


def photograph(rng, light):
    return rng.normal(light, 2).clip(0, 255).astype(np.uint8)


def lesion():
    """A mottled mole under hairs, inside the dark surround of a lens."""
    rng = np.random.default_rng(3)
    y, x = np.indices(SHAPE) - np.array(SHAPE)[:, None, None] / 2
    depth = 1 - np.hypot((y + 0.2 * x) / 70, (x - 10) / 92) + 0.07 * texture(rng, 14)
    mottle = 0.09 * texture(rng, 1.5) + 0.14 * texture(rng, 9)
    pigment = (0.8 + 0.6 * depth + mottle) / (1 + np.exp(-25 * depth))
    pigment += 0.02 * texture(rng, 1) + 0.02 * texture(rng, 12)
    for _ in range(7):
        offset, slope, bend = rng.normal(0, [70, 0.7, 0.002])
        across = (y - offset - slope * x - bend * x * x) / np.hypot(1, slope + 2 * bend * x)
        pigment += 1.5 * np.exp(-np.square(across))
    radius = np.hypot(y, x)
    lamp = 0.08 + (0.92 - (radius / 480) ** 2 + x / 4000) / (1 + np.exp((radius - 212) / 5))
    colour = [232, 186, 165] * np.exp(-pigment[..., None] * [0.5, 0.8, 1.0])
    return photograph(rng, colour * lamp[..., None]), depth > 0


def lettering(text, size, top, bold=0):
    """Return the share of each pixel that ink covers."""
    sheet = Image.new("L", (4 * SHAPE[1], 4 * SHAPE[0]))
    font = ImageFont.load_default(4 * size)
    ImageDraw.Draw(sheet).text((100, 4 * top), text, 255, font, spacing=36, stroke_width=bold)
    return np.asarray(sheet.reduce(4)) / 255


def page():
    """Fading print under a heavy title, with a stain, a shadow and the back showing through."""
    rng = np.random.default_rng(1)
    y, x = np.indices(SHAPE)
    ink = lettering("L o g", 64, 5, bold=22) + lettering(TEXT, 21, 105, bold=2)
    back = ndimage.gaussian_filter(lettering(TEXT, 21, 90, bold=2)[:, ::-1], 1.5)
    stain = 1 / (1 + np.exp(np.hypot(y - 200, x - 130) / 5 - 13 + texture(rng, 15)))
    dirt = 0.3 * stain + 0.15 * back + 0.015 * texture(rng, 0.8) + 0.02 * texture(rng, 12)
    density = dirt + ndimage.gaussian_filter(ink, 0.5) * (1.1 + 0.12 * texture(rng, 25))
    lamp = 1 - 0.55 * (x / SHAPE[1]) ** 3
    colour = [238, 224, 192] * np.exp(-density[..., None] * [0.9, 1.0, 1.15])
    return photograph(rng, colour * lamp[..., None]), ink > 0.4


def nuclei():
    """The sample's nuclei, under a lamp that fades to one side and a patch of glare."""
    image, truth = sample()
    y, x = np.indices(SHAPE)
    glare = 70 * np.exp(-((np.hypot(y - 260, x - 60) / 110) ** 2))
    return photograph(np.random.default_rng(0), image * (1.35 - x / 420) + glare), truth


SCENES = {"dermoscopy": lesion, "document": page, "fluorescence": nuclei}


def panel(pixels, title):
    framed = Image.new("RGB", (SHAPE[1] + 8, SHAPE[0] + 34), "gainsboro")
    framed.paste(Image.fromarray(pixels), (4, 30))
    ImageDraw.Draw(framed).text((6, 5), title, "black", font_size=17)
    return np.asarray(framed)


def picture(recipe):
    image, truth = SCENES[recipe]()
    side = thframe.load_recipe(recipe).foreground
    panels = [panel(image, "Synthetic input")]
    for name in ("otsu", recipe):
        mask = thframe.segment(image, name, foreground=side).mask
        jaccard = (mask & truth).sum() / (mask | truth).sum()
        panels.append(panel(mask == (side == "bright"), f"{name}: Jaccard {jaccard:.2f}"))
    return Image.fromarray(np.hstack(panels))


if __name__ == "__main__":
    for recipe in SCENES:
        picture(recipe).save(Path(__file__).parent / "images" / f"{recipe}.jpg", quality=88)
