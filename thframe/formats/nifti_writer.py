"""Masks as NIfTI."""

import gzip
from pathlib import Path

import numpy as np

from thframe.core.errors import OutputError
from thframe.core.file_format import OutputImage
from thframe.core.read_errors import extra


def write(path: Path, image: OutputImage) -> None:
    nibabel, geometry = extra("nibabel", "nifti"), image.geometry
    if len(image.shape) > 7:
        raise OutputError(f"NIfTI holds 7 axes, not shape {image.shape}; write a TIFF")
    if (header := geometry.native.get("nifti")) is not None:
        kind = nibabel.Nifti2Image if header["sizeof_hdr"] == 540 else nibabel.Nifti1Image
        volume = kind(image.whole(), geometry.to_patient, header)
        volume.set_data_dtype(np.uint8)
        volume.header.set_intent("none")
        volume.header.extensions.clear()
        volume.header["cal_min"] = volume.header["cal_max"] = 0  # the source's display range
    else:
        scaling = np.diag([*(geometry.spacing.get(axis, 1.0) for axis in "XYZ"), 1.0])
        affine = scaling if geometry.to_patient is None else geometry.to_patient
        whole = image.whole()
        volume = nibabel.Nifti1Image(
            np.atleast_3d(whole if image.axes[0] == "X" else whole.T), affine
        )
        volume.header.set_xyzt_units({"mm": "mm", "um": "micron"}.get(geometry.unit))
    with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as stream:
        volume.to_stream(stream)
