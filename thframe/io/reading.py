"""Read a file into an image."""

import os

import numpy as np

from thframe.core.histogram import Histogram
from thframe.core.image import Image


def read(path: str | os.PathLike[str]) -> Image | Histogram:
    import PIL.Image

    return Image.from_array(np.asarray(PIL.Image.open(path)))
