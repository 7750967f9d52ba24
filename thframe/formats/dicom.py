"""DICOM images, in the modality's units."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from thframe.core.arrays import Array, Mask
from thframe.core.limits import check_fits_in_memory
from thframe.core.raster import Raster
from thframe.core.read_errors import extra, truncated
from thframe.formats.dicom_codecs import decode
from thframe.formats.dicom_geometry import frames_of, geometry_of, group_of, positions_of


def read(path: Path) -> Raster:
    pydicom = extra("pydicom", "dicom")
    with warnings.catch_warnings(action="ignore"):  # scanners break the standard in harmless ways
        dataset = pydicom.dcmread(path, force=True)
        stored = _stored_pixels(dataset, pydicom)
        frames = frames_of(dataset)
        axes = "YX" if frames == 1 else "TYX" if _is_film(dataset) else "ZYX"
        geometry = geometry_of(dataset, positions_of(dataset))
        if dataset.PhotometricInterpretation == "PALETTE COLOR":
            stored = pydicom.pixels.apply_color_lut(stored, dataset)
        if stored.ndim > len(axes):
            return Raster.of(stored, axes + "S", geometry=geometry)
        groups = [group_of(dataset, "PixelValueTransformation", n) for n in range(frames)]
        planes = zip(stored.reshape(frames, *stored.shape[-2:]), groups, strict=True)
        pixels = np.stack([_rescaled(*pair, pydicom) for pair in planes]).reshape(stored.shape)
        if (padding := _padding(dataset, stored)) is not None:
            pixels = np.ma.masked_where(padding, pixels, copy=False)
        return Raster(pixels, axes, geometry, black=_black(dataset, pixels, groups[0], pydicom))


def _is_film(dataset: Any) -> bool:
    return "FrameTime" in dataset or "FrameTimeVector" in dataset


def _padding(dataset: Any, stored: Array) -> Mask | None:
    kind = {"f4": "Float", "f8": "DoubleFloat"}.get(stored.dtype.str[1:], "")
    if not isinstance(value := dataset.get(f"{kind}PixelPaddingValue"), int | float):
        return None
    limit = dataset.get(f"{kind}PixelPaddingRangeLimit")
    ends = np.array([value, limit if isinstance(limit, int | float) else value])
    low, high = np.sort(ends.astype(stored.dtype))  # signed padding is often stored unsigned
    return (low <= stored) & (stored <= high)


def _black(dataset: Any, pixels: Array, group: Any, pydicom: Any) -> float | None:
    is_inverted = dataset.get("PresentationLUTShape") == "INVERSE"
    if dataset.PhotometricInterpretation != "MONOCHROME1" and not is_inverted:
        return None
    if "PixelData" not in dataset:
        return float(np.nanmax(pixels))
    levels = 2**dataset.BitsStored
    ends = np.array([0, levels - 1]) - levels // 2 * dataset.PixelRepresentation
    return _rescaled(ends, group, pydicom).max().item()


def _stored_pixels(dataset: Any, pydicom: Any) -> Array:
    if not any(f"{kind}PixelData" in dataset for kind in ("", "Float", "DoubleFloat")):
        raise truncated("no pixel data; a report or a DICOMDIR has none")
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit, _ = dataset.original_encoding
        uids = pydicom.uid
        syntax = uids.ImplicitVRLittleEndian if is_implicit else uids.ExplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = syntax
    shape = (frames_of(dataset), dataset.Rows, dataset.Columns)
    check_fits_in_memory(shape, 4, "DICOM is read whole")
    return decode(dataset, shape, pydicom)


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
