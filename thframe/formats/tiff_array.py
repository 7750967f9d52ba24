"""A TIFF's pixels as an array of which any window can be read alone."""

import math
import tempfile
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from thframe.core import limits
from thframe.core.arrays import Array
from thframe.core.errors import InputError
from thframe.core.read_errors import truncated
from thframe.formats.mapped import MappedArray
from thframe.formats.tiff_damage import BYTE_CODECS, check_page

#: A strip or tile above this size is not decoded in memory.
LARGE_SEGMENT_BYTES = 32 << 20
LERC = 34887


class OpenTiff:
    """A file that several arrays and threads share. It closes when the last of them drops it."""

    def __init__(self, path: Path) -> None:
        self.tiff: Any = tifffile.TiffFile(path)
        self.lock = threading.Lock()
        weakref.finalize(self, self.tiff.close)


class TiffArray:
    """One series, or several of one shape as a stack."""

    def __init__(self, file: OpenTiff, series: list[Any]) -> None:
        self.file, tiff, first = file, file.tiff, series[0]
        self.series, self.keyframe, self.dtype = series, first.keyframe, first.dtype
        self.shape: tuple[int, ...] = (len(series),) * (len(series) > 1) + first.shape
        self.axes: str = "I" * (len(series) > 1) + first.axes
        if "X" not in self.axes:  # tifffile has no name for axes whose length is 1
            self.axes = "".join(a if a == "S" else "Q" for a in self.axes[:-1]) + "X"
        limits.check_pixels(self.shape)
        self._lock = file.lock
        self._large_segment = lru_cache(16)(partial(_large_segment, tiff.byteorder))
        self._mapped = None
        self._whole: Array | None = None
        if len(series) == 1 and first.dataoffset is not None and not first.is_multifile:
            with Path(tiff.filehandle.path).open("rb") as stream:
                dtype = self.dtype.newbyteorder(tiff.byteorder)
                self._mapped = MappedArray(stream, first.dataoffset, self.shape, dtype)
            self.chunks = self._mapped.chunks
            return
        self.pages = [page for one in series for page in one.pages]
        for page in self.pages:
            check_page(page)

        page = self.keyframe
        self._segment_shape = (
            (page.tilelength, page.tilewidth)
            if page.is_tiled
            else (page.rowsperstrip, page.imagewidth)
        )
        segment_bytes = math.prod(self._segment_shape) * page.shaped[-1] * self.dtype.itemsize
        self._has_large_segments = (
            segment_bytes > LARGE_SEGMENT_BYTES
            and page.compression in BYTE_CODECS
            and page.bitspersample == 8 * self.dtype.itemsize
            and page.fillorder == 1
        )
        self._has_lerc_gaps = page.compression == LERC and self.dtype.kind == "f"
        rows, columns = self._segment_shape
        sides = {"Y": 1 if self._has_large_segments else rows, "X": columns}
        self.chunks = tuple(sides.get(axis, 1) for axis in self.axes)

    def __getitem__(self, where: tuple[slice, ...]) -> Array:
        if self._mapped is not None:
            return self._mapped[where]
        spans = [range(*w.indices(size)) for w, size in zip(where, self.shape, strict=True)]
        shape, page = tuple(map(len, spans)), self.keyframe
        across = len(self.shape) - len(page.shape)
        is_regular = self.shape[across:] == page.shape and page.imagedepth == 1
        if not is_regular:
            with self._lock:  # kept, or each window would decode all of it
                self._whole = self._read_whole() if self._whole is None else self._whole
            return self._whole[where].copy()
        if shape == self.shape and not (self._has_large_segments or self._has_lerc_gaps):
            with self._lock:
                return self._read_whole()
        block = np.empty(shape, self.dtype)
        inside = dict(zip(page.axes, spans[across:], strict=True))
        for position in np.ndindex(shape[:across]):
            index = tuple(span[i] for span, i in zip(spans, position, strict=False))
            number = np.ravel_multi_index(index, self.shape[:across]) if across else 0
            self._read_page(self.pages[number], inside, block[position])
        return block

    def _read_whole(self) -> Array:
        limits.check_fits_in_memory(self.shape, self.dtype.itemsize, "this TIFF is read whole")
        parts = [series.asarray() for series in self.series]
        return (np.stack(parts) if len(parts) > 1 else parts[0]).reshape(self.shape)

    def _read_page(self, page: Any, spans: dict[str, range], out: Array) -> None:
        key, (height, width) = self.keyframe, self._segment_shape
        rows, columns, samples = spans["Y"], spans["X"], spans.get("S", range(1))
        is_planar = key.axes[0] == "S"
        out = np.moveaxis(out, 0, -1) if is_planar else out if "S" in spans else out[..., None]
        down, across = -(-key.imagelength // height), -(-key.imagewidth // width)
        for plane, row, column in product(
            samples if is_planar else [0], _cells(rows, height), _cells(columns, width)
        ):
            from_rows, to_rows = _overlap(rows, row * height, height)
            from_columns, to_columns = _overlap(columns, column * width, width)
            part = self._read_rows(page, (plane * down + row) * across + column, from_rows)
            if is_planar:
                out[to_rows, to_columns, plane - samples.start] = part[:, from_columns, 0]
            else:
                out[to_rows, to_columns] = part[:, from_columns, samples.start : samples.stop]

    def _read_rows(self, page: Any, segment: int, rows: slice) -> Array:
        """Return some rows of one strip or tile, with axes YXS."""
        key, size = self.keyframe, page.databytecounts[segment]
        if not size:  # sparse files leave out what holds no data
            shape = (rows.stop - rows.start, self._segment_shape[1], key.shaped[-1])
            return np.full(shape, key.nodata, self.dtype)
        if self._has_large_segments:
            with self._lock:
                stored = self._large_segment(
                    key, page.parent, page.dataoffsets[segment], size, segment
                )
            part = stored[rows]
            return tifffile.TIFF.UNPREDICTORS[key.predictor](part, axis=-2, out=part)
        with self._lock:
            file = page.parent.filehandle
            file.open()
            file.seek(page.dataoffsets[segment])
            data = file.read(size)
        decoded, *_ = key.decode(
            data, segment, jpegtables=page.jpegtables, jpegheader=key.jpegheader
        )
        return (_with_lerc_gaps(decoded, data) if self._has_lerc_gaps else decoded)[0, rows]


def _with_lerc_gaps(decoded: Array, data: bytes) -> Array:
    """LERC keeps NaN as a mask, which tifffile drops."""
    import imagecodecs

    _, valid = imagecodecs.lerc_decode(data, masks=True)
    if valid is None:
        return decoded
    planes = valid.reshape(-1, *decoded.shape[1:3])
    return np.where(np.moveaxis(planes, 0, -1), decoded, np.nan)


def _cells(span: range, side: int) -> range:
    return range(span.start // side, -(-span.stop // side))


def _overlap(span: range, start: int, side: int) -> tuple[slice, slice]:
    """Return the part that a cell and a span share, counted from the start of each."""
    low, high = max(span.start, start), min(span.stop, start + side)
    return slice(low - start, high - start), slice(low - span.start, high - span.start)


def _large_segment(byteorder: str, key: Any, tiff: Any, offset: int, size: int, index: int) -> Any:
    """Map a huge strip or tile, first decoding it to a temporary file if it is compressed."""
    shape = key.decode(None, index)[2][1:]
    dtype = key.dtype if key.predictor == 3 else key.dtype.newbyteorder(byteorder)
    with Path(tiff.filehandle.path).open("rb") as file:
        if key.compression == 1:
            return MappedArray(file, offset, shape, dtype)
        packed = MappedArray(file, offset, (size,), np.uint8)
    try:
        with tempfile.TemporaryFile() as file:
            unpacked = MappedArray(file, 0, shape, dtype)
    except OSError as error:
        raise InputError(
            f"its one compressed strip needs {math.prod(shape) * dtype.itemsize / 1e9:.1f} GB in "
            f"{tempfile.gettempdir()} ({error.strerror}); set TMPDIR, or save it tiled"
        ) from error
    out = unpacked.view.reshape(-1).view(np.uint8)
    # The codecs cannot stream, so pages are handed back while one works through both maps.
    with ThreadPoolExecutor(1) as pool:
        decoding = pool.submit(tifffile.TIFF.DECOMPRESSORS[key.compression], packed.view, out=out)
        while wait([decoding], 0.01).not_done:
            packed.release()
            unpacked.release()
    if len(decoding.result()) < len(out):
        raise truncated("a strip holds too few pixels")
    return unpacked
