"""NumPy's own files."""

from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from thframe.core.geometry import Geometry
from thframe.core.histogram import as_numbers
from thframe.core.raster import Raster
from thframe.formats.mapped import MappedArray


def read(path: Path) -> Raster:
    with path.open("rb") as file:
        is_first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(file)
        as_numbers(np.empty(1, dtype), "the image")
        array = MappedArray(file, file.tell(), shape, dtype, "F" if is_fortran else "C")
    return Raster.of(array, geometry=Geometry(suffix=".npy", native={"fortran": is_fortran}))
