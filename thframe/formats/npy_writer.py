"""Masks as NumPy's own files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from thframe.core.file_format import OutputImage
from thframe.formats.mapped import MappedArray


def write(path: Path, image: OutputImage) -> None:
    dtype = np.dtype(image.dtype if image.is_labels else np.bool_)
    is_fortran = image.geometry.native.get("fortran", False)
    header: Any = {"descr": dtype.str, "fortran_order": is_fortran, "shape": image.shape}
    with path.open("w+b") as file:
        npy.write_array_header_1_0(file, header)
        array = MappedArray(file, file.tell(), image.shape, dtype, "F" if is_fortran else "C")
        for window, values in image.pieces(False):
            array[window] = values
