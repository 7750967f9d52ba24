"""NIfTI-1 and NIfTI-2, in the file's own order of axes and in its scaled units."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from thframe.core.errors import OutputError
from thframe.core.geometry import Geometry, short_unit
from thframe.io.canvas import Canvas
from thframe.io.faults import extra
from thframe.io.limits import check_fits_in_memory
from thframe.io.raster import Raster

AXES = "XYZTCQQ"


def open_file(path: Path) -> Raster:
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


def write(path: Path, canvas: Canvas) -> None:
    nibabel, geometry = extra("nibabel", "nifti"), canvas.geometry
    if len(canvas.shape) > 7:
        raise OutputError(f"NIfTI holds 7 axes, not shape {canvas.shape}; write a TIFF")
    if (header := geometry.native.get("nifti")) is not None:
        kind = nibabel.Nifti2Image if header["sizeof_hdr"] == 540 else nibabel.Nifti1Image
        volume = kind(canvas.whole(), geometry.to_patient, header)
        volume.set_data_dtype(np.uint8)
        volume.header.set_intent("none")
        volume.header.extensions.clear()
        volume.header["cal_min"] = volume.header["cal_max"] = 0  # the source's display range
    else:
        scaling = np.diag([*(geometry.spacing.get(axis, 1.0) for axis in "XYZ"), 1.0])
        affine = scaling if geometry.to_patient is None else geometry.to_patient
        whole = canvas.whole()
        volume = nibabel.Nifti1Image(
            np.atleast_3d(whole if canvas.axes[0] == "X" else whole.T), affine
        )
        volume.header.set_xyzt_units({"mm": "mm", "um": "micron"}.get(geometry.unit))
    with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as stream:
        volume.to_stream(stream)
