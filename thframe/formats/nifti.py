"""NIfTI-1 and NIfTI-2, in the file's own order of axes and in its scaled units."""

import gzip
import logging
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from thframe.core.arrays import Array
from thframe.core.geometry import Geometry
from thframe.core.limits import check_fits_in_memory
from thframe.core.raster import Raster
from thframe.core.read_errors import extra
from thframe.formats.claimed_size import inflated

AXES = "XYZTCQQ"
READ_BYTES = 1 << 22


def read(path: Path) -> Raster:
    nibabel = extra("nibabel", "nifti")
    with path.open("rb") as file:
        stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        kind = nibabel.Nifti2Header if stream.read(8)[4:] == b"n+2\0" else nibabel.Nifti1Header
        stream.seek(0)
        header = kind.from_fileobj(stream, check=False)
        sizes = dict(zip("XYZ", header.get_zooms(), strict=False))  # before a 0 is made 1
        header.check_fix(logging.Logger("unheard", logging.CRITICAL))
        pixels = _stored(stream, header)
    slope, intercept = header.get_slope_inter()
    axes = AXES[: pixels.ndim]
    if pixels.dtype.names:
        pixels, axes = structured_to_unstructured(pixels), axes + "S"
    elif slope is not None:
        pixels = nibabel.volumeutils.apply_read_scaling(pixels, np.float64(slope), intercept)
    geometry = Geometry(
        suffix=".nii.gz",
        spacing=sizes,
        unit={1: "m", 2: "mm", 3: "um"}.get(int(header["xyzt_units"]) & 7, ""),
        to_patient=header.get_best_affine(),
        native={"nifti": header},
    )
    return Raster.of(pixels, axes, geometry=geometry)


def _stored(stream: Any, header: Any) -> Array:
    """Read into memory that costs nothing until it is filled, which nibabel's does not."""
    shape, dtype = header.get_data_shape(), header.get_data_dtype()
    check_fits_in_memory(shape, dtype.itemsize, "NIfTI is read whole")
    stream.seek(max(header.get_data_offset(), header.single_vox_offset))
    data = np.empty(math.prod(shape) * dtype.itemsize, np.uint8)
    for start in range(0, len(data), READ_BYTES):
        part = data[start : start + READ_BYTES]
        if stream.readinto(part) < len(part):
            raise inflated(shape)
    stream.read(1)  # gzip checks its sum only at the end
    return data.view(dtype).reshape(shape, order="F")
