"""A Dask array, counted and masked on whichever scheduler the user has set."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import attrs
import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import delayed

from thframe.core.errors import InputError
from thframe.core.histogram import Histogram
from thframe.core.image import Image, Window
from thframe.core.raster import Raster, drop_indexed
from thframe.pipeline.choosing import Choice, covered_axes
from thframe.pipeline.large_image import LargeImage

T = TypeVar("T")

AT_ONCE = 8  # histograms merged by one task, or windows asked of the scheduler together


@attrs.frozen(eq=False)
class DaskImage(LargeImage):
    def map(self, work: Callable[[Image], T], windows: Iterable[Window]) -> Iterator[T]:
        windows, (_, roi) = iter(windows), self._aligned()
        while batch := list(islice(windows, AT_ONCE)):
            yield from compute(*(self._task(work, where, roi) for where in batch))

    def stack(self, works: list[Callable[[Image], Any]], planes: list[Window], dtype: Any) -> Any:
        """Return a lazy array of what each function makes of its plane."""
        _, roi = self._aligned()
        inside = [n for n, axis in enumerate(self.axes) if axis in "YX"]
        shape = [self.shape[n] for n in inside]
        across = [size for n, size in enumerate(self.shape) if n not in inside]
        tasks = (self._task(work, where, roi) for work, where in zip(works, planes, strict=True))
        stacked = da.stack([da.from_delayed(task, shape, dtype) for task in tasks])
        return da.moveaxis(stacked.reshape(*across, *shape), range(-len(inside), 0), inside)

    def _task(self, work: Callable[[Image], Any], where: Window, roi: Any) -> Any:
        at = self.raster.stored_window(where)
        spans = (
            slice(None) if a in "SC" else s
            for a, s in zip(self.raster.stored_axes, at, strict=True)
        )
        inside = None if roi is None else roi[tuple(spans)]
        return delayed(self._on_block(_on_window, work))(self.raster.array[at], inside, where)

    def count(self, histogram_of: Callable[[Image], Histogram]) -> Histogram:
        array, roi = self._aligned()
        blocks = array.to_delayed().ravel()
        rois = [None] * len(blocks) if roi is None else roi.to_delayed().ravel()
        task = delayed(self._on_block(_on_block, histogram_of))
        tasks = [task(block, inside) for block, inside in zip(blocks, rois, strict=True)]
        while len(tasks) > 1:
            groups = (tasks[n : n + AT_ONCE] for n in range(0, len(tasks), AT_ONCE))
            tasks = [delayed(sum)(group) for group in groups]
        return tasks[0].compute()

    def assemble(self, values_of: Callable[[Image], Any], dtype: Any) -> Any:
        """Return a lazy array, in the input's chunks."""
        return da.map_blocks(
            self._on_block(_on_block, values_of),
            *self._aligned(),
            drop_axis=self._channel_axes(),
            meta=np.empty((0,) * len(self.shape), dtype),
        )

    def _channel_axes(self) -> list[int]:
        return [n for n, axis in enumerate(self.raster.stored_axes) if axis in "SC"]

    def _aligned(self) -> tuple[Any, Any]:
        """Return the pixels with all channels in each block, and the roi in the same blocks."""
        channel = self._channel_axes()
        everywhere = self.raster.stored_window((slice(None),) * len(self.shape))
        array = self.raster.array[everywhere].rechunk(dict.fromkeys(channel, -1))
        if (roi := self.choice.roi) is None:
            return array, None
        covered = covered_axes(roi.shape, self.shape, self.axes)
        roi = da.asarray(roi)[
            tuple(slice(None) if n in covered else None for n in range(len(self.shape)))
        ]
        roi = da.expand_dims(roi, channel)
        return array, da.broadcast_to(roi, self.raster.array.shape)[everywhere].rechunk(
            array.chunks
        )

    def _on_block(self, function: Any, work: Callable[[Image], Any]) -> Any:
        """Bind what a task needs, but neither the array nor the roi, which would bloat each one."""
        stand_in = np.empty((1,) * len(self.raster.stored_axes), self.raster.array.dtype)
        raster = attrs.evolve(self.raster, array=stand_in)
        return partial(function, raster, self.choice._replace(roi=None), work)


def known_array(data: Any) -> Any:
    array = data if isinstance(data, da.Array) else data.data  # xarray wraps one
    if np.isnan(array.shape).any():
        raise InputError("the Dask array's shape is unknown; call its compute_chunk_sizes() first")
    return array


def _on_block(
    raster: Raster, choice: Choice, work: Callable[[Image], T], block: Any, roi: Any
) -> T:
    if roi is not None:
        roi = roi[tuple(0 if axis in "SC" else slice(None) for axis in raster.stored_axes)]
    return work(choice._replace(roi=roi).of_image(raster.decode(block)))


def _on_window(
    raster: Raster, choice: Choice, work: Callable[[Image], T], block: Any, roi: Any, where: Window
) -> T:
    return work(drop_indexed(_on_block(raster, choice, lambda image: image, block, roi), where))
