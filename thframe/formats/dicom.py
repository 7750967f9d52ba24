"""DICOM images, in the modality's units."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from thframe.core.arrays import Array, Floats
from thframe.core.errors import InputError
from thframe.core.geometry import Geometry
from thframe.core.limits import check_fits_in_memory
from thframe.core.raster import Raster
from thframe.core.read_errors import extra, truncated


def read(path: Path) -> Raster:
    pydicom = extra("pydicom", "dicom")
    with warnings.catch_warnings(action="ignore"):  # scanners break the standard in harmless ways
        dataset = pydicom.dcmread(path, force=True)
        stored = _stored_pixels(dataset, pydicom)
        frames = int(dataset.get("NumberOfFrames") or 1)
        axes = "ZYX" if frames > 1 else "YX"
        if dataset.PhotometricInterpretation == "PALETTE COLOR":
            stored = pydicom.pixels.apply_color_lut(stored, dataset)
        if stored.ndim > len(axes):
            return Raster.of(stored, axes + "S", geometry=_geometry(dataset, frames))
        planes = [
            _rescaled(plane, _group(dataset, "PixelValueTransformationSequence", frame), pydicom)
            for frame, plane in enumerate(stored.reshape(frames, *stored.shape[-2:]))
        ]
        pixels = np.stack(planes).reshape(stored.shape)
        if isinstance(padding := dataset.get("PixelPaddingValue"), int):
            ends = np.array([padding, dataset.get("PixelPaddingRangeLimit", padding)])
            low, high = np.sort(
                ends.astype(stored.dtype)
            )  # signed padding is often stored unsigned
            pixels = np.ma.masked_where((low <= stored) & (stored <= high), pixels)
        return Raster(pixels, axes, _geometry(dataset, frames))


def _stored_pixels(dataset: Any, pydicom: Any) -> Array:
    if not any(f"{kind}PixelData" in dataset for kind in ("", "Float", "DoubleFloat")):
        raise truncated("no pixel data; a report or a DICOMDIR has none")
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit, _ = dataset.original_encoding
        uids = pydicom.uid
        syntax = uids.ImplicitVRLittleEndian if is_implicit else uids.ExplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = syntax
    shape = (int(dataset.get("NumberOfFrames") or 1), dataset.Rows, dataset.Columns)
    check_fits_in_memory(shape, 4, "DICOM is read whole")
    syntax = dataset.file_meta.TransferSyntaxUID
    if not pydicom.pixels.get_decoder(syntax).is_available:
        raise InputError(
            f"its compression, {syntax.name}, needs a decoder; install one with: "
            "pip install python-gdcm"
        )
    return dataset.pixel_array


def _group(dataset: Any, name: str, frame: int = 0) -> Any:
    """Return where a frame's attributes are: a functional group, or else the top level."""
    for groups, index in (("PerFrame", frame), ("Shared", 0)):
        sequence = dataset.get(f"{groups}FunctionalGroupsSequence")
        if sequence and sequence[index].get(name):
            return sequence[index].get(name)[0]
    return dataset


def _rescaled(stored: Array, group: Any, pydicom: Any) -> Array:
    if group.get("ModalityLUTSequence"):
        return pydicom.pixels.apply_modality_lut(stored, group)
    slope = float(group.get("RescaleSlope") or group.get("DoseGridScaling") or 1)
    intercept = float(group.get("RescaleIntercept") or 0)
    if (slope, intercept) == (1, 0):
        return stored
    values = stored * slope + intercept
    is_whole = stored.dtype.kind != "f" and slope.is_integer() and intercept.is_integer()
    return values.astype(np.int16) if is_whole and np.abs(values).max() < 2**15 else values


def _geometry(dataset: Any, frames: int) -> Geometry:
    measures = _group(dataset, "PixelMeasuresSequence")
    nominal = dataset.get("ImagerPixelSpacing") or dataset.get("NominalScannedPixelSpacing")
    if not (sizes := measures.get("PixelSpacing") or nominal):
        return Geometry()
    depth = measures.get("SpacingBetweenSlices") or measures.get("SliceThickness") or 1
    spacing = {"Z": abs(float(depth)), "Y": float(sizes[0]), "X": float(sizes[1])}
    to_patient = _to_patient(dataset, spacing, frames)
    if to_patient is not None:
        spacing["Z"] = float(np.linalg.norm(to_patient[:3, 2]))
    return Geometry(spacing=spacing, unit="mm", to_patient=to_patient)


def _to_patient(dataset: Any, spacing: dict[str, float], frames: int) -> Floats | None:
    cosines = _group(dataset, "PlaneOrientationSequence").get("ImageOrientationPatient")
    first, last = (
        _group(dataset, "PlanePositionSequence", frame).get("ImagePositionPatient")
        for frame in (0, frames - 1)
    )
    if not (cosines and first and last):
        return None
    across, down = np.array(cosines, float).reshape(2, 3)
    step = (np.array(last, float) - np.array(first, float)) / max(frames - 1, 1)
    through = step if step.any() else np.cross(across, down) * spacing["Z"]
    to_lps = np.eye(4)
    to_lps[:3] = np.column_stack([across * spacing["X"], down * spacing["Y"], through, first])
    return np.diag([-1.0, -1.0, 1.0, 1.0]) @ to_lps
