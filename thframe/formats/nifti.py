"""NIfTI-1 and NIfTI-2, in the file's own order of axes and in its scaled units."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from thframe.core.geometry import Geometry, short_unit
from thframe.core.limits import check_fits_in_memory
from thframe.core.raster import Raster
from thframe.core.read_errors import extra

AXES = "XYZTCQQ"


def read(path: Path) -> Raster:
    nibabel = extra("nibabel", "nifti")
    with path.open("rb") as file:
        stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        kind = nibabel.Nifti2Image if stream.read(8)[4:] == b"n+2\0" else nibabel.Nifti1Image
        stream.seek(0)
        volume = kind.from_file_map(kind.make_file_map({"image": stream}), mmap=False)
        check_fits_in_memory(volume.shape, volume.get_data_dtype().itemsize, "NIfTI is read whole")
        pixels = np.asarray(volume.dataobj)
        stream.read(1)  # gzip checks its sum only at the end
    axes, header = AXES[: pixels.ndim], volume.header
    unit = header.get_xyzt_units()[0]
    geometry = Geometry(
        suffix=".nii.gz",
        spacing={a: float(size) for a, size in zip("XYZ", header.get_zooms(), strict=False)},
        unit="" if unit == "unknown" else short_unit(unit),
        to_patient=volume.affine,
        native={"nifti": header},
    )
    if pixels.dtype.names:
        pixels, axes = structured_to_unstructured(pixels), axes + "S"
    return Raster.of(pixels, axes, geometry=geometry)
