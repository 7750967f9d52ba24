"""Masks as NIfTI."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

from thframe.core.errors import OutputError
from thframe.core.file_format import OutputImage
from thframe.core.read_errors import extra

UNITS = {"m": "meter", "mm": "mm", "um": "micron"}


def write(path: Path, image: OutputImage) -> None:
    nibabel, geometry = extra("nibabel", "nifti"), image.geometry
    if len(image.shape) > 7:
        raise OutputError(f"NIfTI holds 7 axes, not shape {image.shape}; write a TIFF")
    if (header := geometry.native.get("nifti")) is not None:
        kind = nibabel.Nifti2Image if header["sizeof_hdr"] == 540 else nibabel.Nifti1Image
        volume = kind(image.whole(), None, header)
        volume.set_data_dtype(image.dtype)
        volume.header.set_intent("none")
        volume.header.extensions.clear()
        volume.header["cal_min"] = volume.header["cal_max"] = 0  # the source's display range
    else:
        volume = _new_volume(nibabel, image)
    with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as stream:
        volume.to_stream(stream)


def _new_volume(nibabel: Any, image: OutputImage) -> Any:
    geometry, affine = image.geometry, image.geometry.to_patient
    if geometry.unit and (affine is not None or geometry.unit not in UNITS):
        geometry = geometry.in_unit("mm")
    x, y, z = (geometry.spacing.get(axis, 1.0) for axis in "XYZ")
    if affine is None:  # ITK lays such an image along its own axes, left and back from the origin
        affine = np.diag([-x, -y, z, 1.0])
    is_to_scale = np.allclose(np.linalg.norm(affine[:3, :2], axis=0), (x, y), atol=0)
    values = image.ending_in("TZYX").whole().T
    values = values.reshape(values.shape + (1,) * (3 - values.ndim))
    is_small = max(values.shape) < 1 << 15
    volume = (nibabel.Nifti1Image if is_small else nibabel.Nifti2Image)(values, affine)
    volume.set_qform(affine, "scanner")  # for programs that take no shear, as of a tilted gantry
    volume.set_sform(affine, "scanner")
    volume.header.set_xyzt_units(UNITS.get(geometry.unit) if is_to_scale else None)
    return volume
