"""The size and the position of DICOM pixels."""

from typing import Any

import attrs
import numpy as np

from thframe.core.arrays import Floats
from thframe.core.geometry import Geometry

#: Slices are evenly spaced if their gaps differ by less than this fraction: positions are rounded.
GAP_TOLERANCE = 0.05
_CENTIMETRES = 3


def frames_of(dataset: Any) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def group_of(dataset: Any, name: str, frame: int = 0) -> Any:
    """Return where a frame's attributes are: a functional group, or else the top level."""
    for groups, index in (("PerFrame", frame), ("Shared", 0)):
        sequence = dataset.get(f"{groups}FunctionalGroupsSequence") or ()
        if index < len(sequence) and (found := sequence[index].get(f"{name}Sequence")):
            return found[0]
    return dataset


def directions_of(dataset: Any) -> Floats:
    """Return unit vectors along a row, down a column and through the plane, in LPS."""
    given = _numbers(group_of(dataset, "PlaneOrientation").get("ImageOrientationPatient"), 6)
    if given is None or not np.cross(given[:3], given[3:]).any():
        return np.eye(3)
    vectors = np.array([given[:3], given[3:], np.cross(given[:3], given[3:])])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def positions_of(dataset: Any) -> Floats | None:
    """Return the centre of each frame's first pixel, or of the first frame's alone."""
    frames = range(frames_of(dataset) if "PerFrameFunctionalGroupsSequence" in dataset else 1)
    groups = (group_of(dataset, "PlanePosition", frame) for frame in frames)
    found = [_numbers(group.get("ImagePositionPatient"), 3) for group in groups]
    if any(position is None for position in found):
        return None
    positions = np.array(found)
    offsets = _numbers(dataset.get("GridFrameOffsetVector"), frames_of(dataset))  # of a dose
    if offsets is None:
        return positions
    return positions[0] + np.outer(offsets - offsets[0], directions_of(dataset)[2])


def geometry_of(dataset: Any, positions: Floats | None) -> Geometry:
    """Return the geometry of slices like this one at these positions."""
    measures, directions = group_of(dataset, "PixelMeasures"), directions_of(dataset)
    depth = measures.get("SpacingBetweenSlices") or measures.get("SliceThickness")
    in_plane = _in_plane(dataset, measures)
    spacing = dict(Geometry(spacing={"Z": depth, **in_plane} if in_plane else {}).spacing)
    step = directions[2] * spacing.get("Z", 1.0)
    if positions is not None and len(positions) > 1 and np.ptp(positions, axis=0).any():
        gaps = np.diff(positions @ directions[2])
        is_even = np.ptp(gaps) < GAP_TOLERANCE * abs(gaps.mean())
        spacing["Z"] = abs(gaps.mean()) if is_even else 0.0
        step = (positions[-1] - positions[0]) / len(gaps) if gaps.mean() else step
    to_lps = np.eye(4)
    to_lps[:3, :2] = directions[:2].T * [spacing.get(axis, 1.0) for axis in "XY"]
    to_lps[:3, 2], to_lps[:3, 3] = step, 0 if positions is None else positions[0]
    geometry = Geometry(to_patient=np.diag([-1.0, -1.0, 1.0, 1.0]) @ to_lps)
    # ITK ignores an ultrasound scale, so it measures but does not move the mask.
    spacing = spacing if in_plane else _ultrasound_scale(dataset)
    return attrs.evolve(geometry, spacing=spacing, unit="mm") if spacing else geometry


def _in_plane(dataset: Any, measures: Any) -> dict[str, float]:
    others = ("ImagerPixelSpacing", "NominalScannedPixelSpacing", "ImagePlanePixelSpacing")
    for given in (measures.get("PixelSpacing"), *map(dataset.get, others)):
        if (sizes := _numbers(given, 2)) is not None and sizes.all():
            return {"Y": sizes[0], "X": sizes[1]}
    return {}


def _ultrasound_scale(dataset: Any) -> dict[str, float]:
    """The screen may show several regions, of which some are graphs."""
    scales = {
        (region.get("PhysicalDeltaY") or 0, region.get("PhysicalDeltaX") or 0)
        for region in dataset.get("SequenceOfUltrasoundRegions") or ()
        if all(region.get(f"PhysicalUnits{axis}Direction") == _CENTIMETRES for axis in "XY")
    }
    if len(scales) != 1:
        return {}
    return {axis: 10 * size for axis, size in zip("YX", scales.pop(), strict=True)}


def _numbers(value: Any, count: int) -> Floats | None:
    """Return an attribute's numbers, unless it is absent or malformed."""
    try:
        numbers = np.array(value, float).reshape(count)
    except (TypeError, ValueError):
        return None
    return numbers if np.isfinite(numbers).all() else None
