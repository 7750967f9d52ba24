"""The DICOM slices in a folder: a volume for each series, in ascending order along its normal."""

import filecmp
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np

from thframe.core.arrays import Array, Floats
from thframe.core.errors import InputError
from thframe.core.limits import check_fits_in_memory
from thframe.core.raster import Raster
from thframe.core.read_errors import extra, reading
from thframe.formats import dicom
from thframe.formats.dicom_geometry import directions_of, frames_of, geometry_of, positions_of
from thframe.formats.lazy_array import LazyArray


class Slice(NamedTuple):
    path: Path
    header: Any
    position: Floats | None


def volumes_among(files: Sequence[Path]) -> list[list[Path]]:
    """Return the files of each series whose positions show that it is a volume."""
    try:
        return [[one.path for one in series] for series in filter(_is_volume, _stacks(files))]
    except InputError:  # each file is then an input, and any fault is reported as its own
        return []


def read(files: Sequence[Path]) -> list[Raster]:
    stacks = _stacks(files)
    found = stacks if len(stacks) == 1 else [*filter(_is_volume, stacks)]
    if not found:
        listed = "; ".join(f"{len(s)} file(s) such as {s[0].path.name}" for s in stacks[:4])
        raise InputError(
            f"the folder holds {len(stacks)} DICOM series ({listed or 'no file has pixels'}); "
            "put each in a folder of its own"
        )
    return [_volume(_ordered(series), is_wanted=len(found) == 1) for series in found]


def _volume(slices: list[Slice], is_wanted: bool) -> Raster:
    """Unless it is sure to be wanted, only its first slice is decoded now."""
    header = slices[0].header
    first = _read_slice(slices[0])
    if frames_of(header) > 1:
        return first
    shape, pixels = (len(slices), *first.array.shape), cache(partial(_pixels, slices))
    volume = (
        pixels() if is_wanted else LazyArray(shape, first.array.dtype, lambda w: pixels()[w], None)
    )
    has_positions = all(one.position is not None for one in slices)
    geometry = geometry_of(
        header, np.array([s.position for s in slices]) if has_positions else None
    )
    words, notes = ("series", header.get("SeriesNumber"), header.get("SeriesDescription")), []
    if has_positions and len(slices) > 1 and geometry.unit and "Z" not in geometry.spacing:
        notes.append("the slices are not evenly spaced, so the size of a voxel along Z is unknown")
    return attrs.evolve(
        first,
        name=" ".join(str(word) for word in words if word),
        array=volume,
        stored_axes="Z" + first.stored_axes,
        geometry=attrs.evolve(geometry, suffix=".nii.gz"),
        notes=tuple(notes),
    )


def _read_slice(one: Slice) -> Raster:
    with reading(one.path.name):
        return dicom.read(one.path)


def _pixels(slices: list[Slice]) -> Array:
    header = slices[0].header
    check_fits_in_memory((len(slices), header.Rows, header.Columns), 4, "DICOM is read whole")
    planes = [_read_slice(one).array for one in slices]
    return (np.ma.stack if any(map(np.ma.isMaskedArray, planes)) else np.stack)(planes)


def _is_volume(series: list[Slice]) -> bool:
    try:
        return all(one.position is not None for one in series) and len(_ordered(series)) > 1
    except InputError:
        return False


def _stacks(files: Sequence[Path]) -> list[list[Slice]]:
    """Return each stack of like slices, leaving out reports and single scout images."""
    pydicom, stacks = extra("pydicom", "dicom"), defaultdict(list)
    for path in files:
        with reading(path.name), warnings.catch_warnings(action="ignore"):
            header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
            if not header.get("Rows"):
                continue
            positions = positions_of(header)
            key = (
                header.get("SeriesInstanceUID"),
                (header.Rows, header.Columns, header.get("PhotometricInterpretation")),
                tuple(directions_of(header).round(2).flat),
                frames_of(header) > 1 and path,
            )
        stacks[key].append(Slice(path, header, None if positions is None else positions[0]))
    volumes = [s for s in stacks.values() if len(s) > 1 or frames_of(s[0].header) > 1]
    return volumes or list(stacks.values())


def _ordered(series: list[Slice]) -> list[Slice]:
    """Sort by position or, without one, by number. A copy of a file is left out."""
    if all(one.position is not None for one in series):
        normal = directions_of(series[0].header)[2]
        keys = [round(float(normal @ np.asarray(one.position)), 4) for one in series]
    else:
        keys = [int(one.header.get("InstanceNumber") or 0) for one in series]
    order = sorted(range(len(series)), key=keys.__getitem__)
    slices = [series[order[0]]]
    for before, n in pairwise(order):
        if keys[before] != keys[n]:
            slices.append(series[n])
        elif not filecmp.cmp(series[before].path, series[n].path, shallow=False):
            raise InputError(
                f"{series[before].path.name} and {series[n].path.name} lie at the same position, "
                "so they are not one volume; put each time point or echo in a folder of its own"
            )
    return slices
