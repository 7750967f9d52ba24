"""Turn what a caller passes into an image or a histogram."""

import os
from typing import Any

from thframe.core.histogram import Histogram
from thframe.core.image import Image
from thframe.pipeline.choosing import Choice


def open_source(data: Any, axes: str | None, choice: Choice) -> Image | Histogram:
    """Read or wrap `data`, keeping only what was chosen."""
    if isinstance(data, str | os.PathLike):
        from thframe.io.reading import read

        data = read(data)
    if isinstance(data, Histogram):
        return choice.of_histogram(data)
    return choice.of_image(data if isinstance(data, Image) else Image.from_array(data, axes))
