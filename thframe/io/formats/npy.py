"""NumPy's own files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from thframe.core.geometry import Geometry
from thframe.core.histogram import as_numbers
from thframe.io.canvas import Canvas
from thframe.io.mapped import MappedArray
from thframe.io.raster import Raster


def open_file(path: Path) -> Raster:
    with path.open("rb") as file:
        is_first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(file)
        as_numbers(np.empty(1, dtype), "the image")
        array = MappedArray(file, file.tell(), shape, dtype, "F" if is_fortran else "C")
    return Raster.of(array, geometry=Geometry(suffix=".npy", native={"fortran": is_fortran}))


def write(path: Path, canvas: Canvas) -> None:
    dtype = np.dtype(np.uint8 if canvas.is_labels else np.bool_)
    is_fortran = canvas.geometry.native.get("fortran", False)
    header: Any = {"descr": dtype.str, "fortran_order": is_fortran, "shape": canvas.shape}
    with path.open("w+b") as file:
        npy.write_array_header_1_0(file, header)
        array = MappedArray(file, file.tell(), canvas.shape, dtype, "F" if is_fortran else "C")
        for window, values in canvas.pieces(False):
            array[window] = values
