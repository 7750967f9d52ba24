"""Turn what a caller passes into an image or a histogram."""

import os
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from thframe.core.histogram import Histogram
from thframe.core.image import Image
from thframe.pipeline.choosing import Choice

if TYPE_CHECKING:
    from thframe.pipeline.large_image import LargeImage

Pixels: TypeAlias = "Image | LargeImage"
Source: TypeAlias = "Image | LargeImage | Histogram"


def open_source(data: Any, axes: str | None, choice: Choice) -> Image | Histogram:
    """Read or wrap `data` in memory, keeping only what was chosen."""
    source = open_lazily(data, axes, choice)
    return source if isinstance(source, Image | Histogram) else source.load()


def open_lazily(data: Any, axes: str | None, choice: Choice) -> Source:
    """Do as `open_source`, but leave a Dask array or a large stored one where it is."""
    if type(data) is not np.ndarray:
        if isinstance(data, str | os.PathLike):
            from thframe.io.reading import open_file

            data = open_file(data, axes)
        if isinstance(data, Histogram):
            return choice.of_histogram(data)
        if hasattr(data, "stored_axes") or getattr(data, "chunks", None):
            from thframe.pipeline.large_image import open_stored

            return open_stored(data, axes, choice)
    if isinstance(choice.roi, str | os.PathLike):
        from thframe.io.reading import read_mask

        choice = choice._replace(roi=read_mask(choice.roi))
    return choice.of_image(data if isinstance(data, Image) else Image.from_array(data, axes))
