"""Drawings that are held in the alpha channel alone, as signatures, icons and masks often are."""

import attrs
import numpy as np

from thframe.core.image import LUMA
from thframe.core.raster import Raster

SAMPLE_STEP = 97


def drawing_or_image(raster: Raster) -> Raster:
    """Return the opacity as the image if all that is visible has one colour.

    The ground is taken to contrast with the ink, so dark ink makes a min-is-white image.
    """
    if not raster.has_alpha or raster.is_large or raster.array.dtype.kind != "u":
        return raster
    stored = raster.array[(slice(None),) * len(raster.stored_axes)]
    raster = attrs.evolve(raster, array=stored)
    if np.ma.isMaskedArray(stored):
        return raster
    layers = np.moveaxis(stored, raster.stored_axes.replace("S", "C").index("C"), -1)
    alpha, full = layers[..., -1], np.iinfo(stored.dtype).max
    if alpha.min() == alpha.max():
        return raster
    ink = layers[np.unravel_index(alpha.argmax(), alpha.shape)][:-1].astype(np.float32)
    pixels = layers.reshape(-1, layers.shape[-1])
    for part in (pixels[::SAMPLE_STEP], pixels):  # a sample settles most images
        part = part[part[:, -1] > 0]
        # Programs round the colour of faint pixels, by less than shows.
        if (np.abs(part[:, :-1] - ink) * part[:, -1:] >= full).any():
            return raster
    is_dark = (ink @ LUMA if len(ink) == 3 else ink.mean()) < full / 2
    note = "the image is its alpha channel, since all that is visible has one colour"
    return Raster(
        alpha.copy(), raster.axes, raster.geometry, black=full if is_dark else None, notes=(note,)
    )
