"""An image that is read a piece at a time."""

import logging
import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import attrs
import numpy as np

from thframe.core.effort import cores, worth_compiling
from thframe.core.geometry import Geometry
from thframe.core.histogram import Histogram
from thframe.core.image import Image, Window
from thframe.core.raster import Raster, tile
from thframe.core.read_errors import reading
from thframe.io.reading import as_mask, open_mask
from thframe.pipeline.choosing import Choice, covered_axes

T = TypeVar("T")

MAX_THREADS = 4  # each holds a piece, so this bounds the memory
SECONDS_SAVED_PER_PIXEL = 5e-9  # compiled counting is quicker, and lets the other threads run


@attrs.frozen(eq=False)
class LargeImage:
    """A raster and what was chosen of it. The roi may be a raster too."""

    raster: Raster
    choice: Choice

    @property
    def shape(self) -> tuple[int, ...]:
        return self.raster.shape

    @property
    def axes(self) -> str:
        return self.raster.axes

    @property
    def geometry(self) -> Geometry | None:
        return self.raster.geometry

    def window(self, where: Window) -> Image:
        image, roi = self.raster.window(where), self.choice.roi
        if roi is not None:
            part = tuple(where[n] for n in covered_axes(roi.shape, self.shape, self.axes))
            roi = as_mask(roi.window(part)) if isinstance(roi, Raster) else roi[part]
        return self.choice._replace(roi=roi).of_image(image)

    def load(self) -> Image:
        self.raster.check_fits("the image does not fit in memory")
        return self.window((slice(None),) * len(self.shape))

    def loaded_for(self, what: str, cure: str) -> Image:
        """Say what needs all of it before loading it, or refuse if it cannot fit."""
        why = f"{what} needs the whole image in memory"
        self.raster.check_fits(why, cure)
        logging.getLogger("thframe").warning("thframe: %s, so it is loaded", why)
        return self.load()

    def pieces(self, flat: bool = False) -> Iterator[tuple[slice, ...]]:
        return tile(self.shape, self.raster.piece_shape(flat))

    def map(self, work: Callable[[Image], T], windows: Iterable[Window]) -> Iterator[T]:
        """Yield what `work` makes of each window, in order, with a few in hand at a time."""
        from concurrent.futures import Future, ThreadPoolExecutor

        threads = min(cores(), MAX_THREADS)
        pending: deque[Future[T]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for where in windows:
                pending.append(pool.submit(lambda where: work(self.window(where)), where))
                if len(pending) > threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def count(self, histogram_of: Callable[[Image], Histogram]) -> Histogram:
        worth_compiling(math.prod(self.shape) * SECONDS_SAVED_PER_PIXEL)
        histograms = self.map(histogram_of, self.pieces())
        return sum(histograms, next(histograms))

    def assemble(self, values_of: Callable[[Image], Any], dtype: Any) -> Any:
        """Return one array of what `values_of` makes of each piece."""
        self.raster.check_fits("the whole mask does not fit in memory", "use .save(path)", 1 / 3)
        whole = np.empty(self.shape, dtype)
        for where, values in zip(self.pieces(), self.map(values_of, self.pieces()), strict=True):
            whole[where] = values
        return whole


def open_stored(data: Any, axes: str | None, choice: Choice) -> Image | LargeImage:
    """Open a raster, or a chunked array such as Zarr's, HDF5's or Dask's."""
    is_dask = hasattr(data, "__dask_graph__")
    if is_dask:
        from thframe.pipeline.dask_image import DaskImage, known_array

        data = known_array(data)
    raster = data if isinstance(data, Raster) else Raster.of(data, axes)
    with reading(raster.name):
        if choice.channel is not None and (alone := raster.with_channel(choice.channel)):
            raster, choice = alone, choice._replace(channel=None)
    if not choice.needs_colour and choice.channel is None and choice.ignore is None:
        raster = raster.without_colour()
    if isinstance(choice.roi, str | os.PathLike):
        roi = open_mask(choice.roi)
        choice = choice._replace(roi=roi if roi.is_large and not is_dask else as_mask(roi.load()))
    elif choice.roi is not None and not hasattr(choice.roi, "shape"):
        choice = choice._replace(roi=np.asarray(choice.roi))
    if is_dask:
        return DaskImage(raster, choice)
    image = LargeImage(raster, choice)
    return image if raster.is_large else image.load()
