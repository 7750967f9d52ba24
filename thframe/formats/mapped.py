"""Arrays in files, read and written without their pages piling up in the process's memory."""

import math
import mmap
import os
from typing import IO, Any, Literal

import numpy as np

from thframe.core.arrays import Array
from thframe.core.read_errors import truncated


class MappedArray:
    """An uncompressed array at an offset of an open file."""

    def __init__(
        self,
        file: IO[bytes],
        offset: int,
        shape: tuple[int, ...],
        dtype: Any,
        order: Literal["C", "F"] = "C",
    ) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        end = offset + math.prod(shape) * self.dtype.itemsize
        if file.writable():
            _reserve(file, end)
        elif (missing := end - os.fstat(file.fileno()).st_size) > 0:
            raise truncated(f"{missing:,} bytes of pixels are missing")
        access = mmap.ACCESS_WRITE if file.writable() else mmap.ACCESS_READ
        self._map = mmap.mmap(file.fileno(), 0, access=access)
        self.view: Array = np.ndarray(shape, self.dtype, self._map, offset, order=order)
        # Pieces grow from the last axis, so in Fortran order the others must be taken whole.
        self.chunks = (*shape[:-1], 1) if order == "F" else (1,) * len(shape)

    def __getitem__(self, where: Any) -> Array:
        part = self.view[where].astype(self.dtype.newbyteorder("="))
        self.release()
        return part

    def __setitem__(self, where: Any, part: Array) -> None:
        self.view[where] = part
        self.release()

    def release(self) -> None:
        """Hand the pages back to the system's file cache. Their contents stay."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)


def _reserve(file: IO[bytes], size: int) -> None:
    """Claim the space now: a disk that fills under a memory map kills the process."""
    file.truncate(size)
    if hasattr(os, "posix_fallocate"):
        os.posix_fallocate(file.fileno(), 0, size)
