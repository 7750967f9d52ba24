"""How large a file's pixels are and where they lie, so that a mask can be laid over them."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import attrs

from thframe.core.arrays import Floats

#: Every unit that a `Geometry` can have, in metres.
METRES = {
    "nm": 1e-9,
    "um": 1e-6,
    "mm": 1e-3,
    "cm": 1e-2,
    "m": 1.0,
    "km": 1e3,
    "in": 0.0254,
    "ft": 0.3048,
}
_SPELLINGS = {
    "nm": ("nanometer", "nanometre"),
    "um": ("µm", "μm", r"\u00b5m", r"\u03bcm", "micron", "micrometer", "micrometre"),
    "mm": ("millimeter", "millimetre"),
    "cm": ("centimeter", "centimetre"),
    "m": ("meter", "metre"),
    "km": ("kilometer", "kilometre"),
    "in": ("inch", "inche"),
    "ft": ("foot", "feet"),
}
_NANOMETRES = {"å": 0.1, r"\u00c5": 0.1, r"\u212b": 0.1, "angstrom": 0.1, "pm": 1e-3}


def standard_unit(unit: str) -> str:
    """Return the key of `METRES` that a unit stands for, or nothing if it is no known length."""
    word = unit.strip().lower()
    spelt = (name for name, others in _SPELLINGS.items() if word.removesuffix("s") in others)
    return word if word in METRES else next(spelt, "")


def _known_sizes(spacing: Mapping[str, Any]) -> Mapping[str, float]:
    """Files put 0, nothing or text where a size is unknown."""
    known = {}
    for axis, size in spacing.items():
        with suppress(TypeError, ValueError):
            if 0 < (length := abs(float(size))) < math.inf:
                known[axis] = length
    return known


@attrs.frozen(kw_only=True, eq=False)
class Geometry:
    """What a reader knows of the size and the position of its pixels.

    Attributes:
        suffix: The format in which a mask of this file is best written.
        spacing: The size of a pixel in `unit`, by the letter of each axis along which it is known.
        unit: A key of `METRES`, or empty if the spacing is no known length.
        dpi: A print resolution (x, y). It is copied, but measures nothing.
        to_map: A 2×3 affine from pixel-corner (x, y, 1) to map coordinates.
        epsg: The code of the map's coordinate system.
        to_patient: A 4×4 affine from pixel-centre (x, y, z, 1) to RAS millimetres.
        native: Metadata that only a writer of the source's own format can use.
    """

    suffix: str = ""
    spacing: Mapping[str, float] = attrs.field(factory=dict, converter=_known_sizes)
    unit: str = attrs.field(default="", converter=standard_unit)
    dpi: tuple[float, float] | None = None
    to_map: Floats | None = None
    epsg: int | None = None
    to_patient: Floats | None = None
    native: Mapping[str, Any] = attrs.field(factory=dict)

    @classmethod
    def of_lengths(cls, lengths: Mapping[str, tuple[Any, str]], **details: Any) -> "Geometry":
        """Take a size and a unit for each axis, and give all in the unit of X."""
        sizes = dict(_known_sizes({axis: size for axis, (size, _) in lengths.items()}))
        units = {}
        for axis in sizes:
            unit = lengths[axis][1]
            factor = _NANOMETRES.get(unit.lower())
            sizes[axis] *= factor or 1
            units[axis] = "nm" if factor else standard_unit(unit)
        if not (unit := units.get("X", "")):
            return cls(spacing={a: size for a, size in sizes.items() if not units[a]}, **details)
        spacing = {a: converted(size, units[a], unit) for a, size in sizes.items() if units[a]}
        return cls(spacing=spacing, unit=unit, **details)

    def pixel_size(self, axes: str) -> tuple[str, float] | None:
        """Return the real size of a pixel with those axes, and its column, such as `area_um2`."""
        if not (self.unit and "Y" in axes and {"X", "Y"} <= self.spacing.keys()):
            return None
        spanned = [axis for axis in "ZYX" if axis in axes and axis in self.spacing]
        name = f"volume_{self.unit}3" if "Z" in spanned else f"area_{self.unit}2"
        return name, math.prod(self.spacing[axis] for axis in spanned)

    def in_unit(self, unit: str) -> "Geometry":
        """Return it with its spacing, which must have a unit, in another."""
        spacing = {axis: converted(size, self.unit, unit) for axis, size in self.spacing.items()}
        return attrs.evolve(self, spacing=spacing, unit=unit if spacing else "")


def converted(length: float, unit: str, wanted: str) -> float:
    """Return a length in another unit, without the noise of binary fractions."""
    return length if unit == wanted else float(f"{length * METRES[unit] / METRES[wanted]:.14g}")
