"""The DICOM slices in a folder as one volume, in ascending position along their normal."""

import filecmp
import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.errors import InputError
from thframe.core.limits import check_fits_in_memory
from thframe.core.raster import Raster
from thframe.core.read_errors import extra, reading
from thframe.formats import dicom
from thframe.formats.dicom_geometry import directions_of, frames_of, geometry_of, positions_of


class Slice(NamedTuple):
    path: Path
    header: Any
    position: Floats | None


def slices_of_volume(files: Sequence[Path]) -> list[Path]:
    """Return the files that make the one volume among these, if their positions show one."""
    try:
        series = _main_series(files)
        is_volume = len(_ordered(series)) > 1 and all(s.position is not None for s in series)
    except InputError:  # each file is then an input, and any fault is reported as its own
        return []
    return [one.path for one in series] if is_volume else []


def read(files: Sequence[Path]) -> Raster:
    slices = _ordered(_main_series(files))
    header = slices[0].header
    if frames_of(header) > 1:
        return dicom.read(slices[0].path)
    check_fits_in_memory((len(slices), header.Rows, header.Columns), 4, "DICOM is read whole")
    planes = []
    for one in slices:
        with reading(one.path.name):
            planes.append(dicom.read(one.path))
    arrays = [plane.array for plane in planes]
    volume = (np.ma.stack if any(map(np.ma.isMaskedArray, arrays)) else np.stack)(arrays)
    has_positions = all(one.position is not None for one in slices)
    geometry = geometry_of(
        header, np.array([s.position for s in slices]) if has_positions else None
    )
    notes = []
    if has_positions and len(slices) > 1 and geometry.unit and "Z" not in geometry.spacing:
        notes.append("the slices are not evenly spaced, so the size of a voxel along Z is unknown")
    return attrs.evolve(
        planes[0],
        array=volume,
        stored_axes="Z" + planes[0].stored_axes,
        geometry=attrs.evolve(geometry, suffix=".nii.gz"),
        notes=tuple(notes),
    )


def _main_series(files: Sequence[Path]) -> list[Slice]:
    """Return the one stack of like slices, leaving out reports and single scout images."""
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
    if len(found := volumes or list(stacks.values())) != 1:
        listed = "; ".join(f"{len(s)} file(s) such as {s[0].path.name}" for s in found[:4])
        raise InputError(
            f"the folder holds {len(found)} DICOM series ({listed or 'no file has pixels'}); "
            "put each in a folder of its own"
        )
    return found[0]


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
