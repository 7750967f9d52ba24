"""Where a file's pixels lie, so that a mask can be laid over them."""

from collections.abc import Mapping
from typing import Any

import attrs

from thframe.core.arrays import Floats


@attrs.frozen(kw_only=True, eq=False)
class Geometry:
    """What a reader keeps for the writers.

    Attributes:
        suffix: The format in which a mask of this file is best written.
        spacing: The size of a pixel along each calibrated axis, by letter, in `unit`.
        dpi: A print resolution (x, y). It is copied, but measures nothing.
        to_map: A 2×3 affine from pixel-corner (x, y, 1) to map coordinates.
        epsg: The code of the map's coordinate system.
        to_patient: A 4×4 affine from pixel-centre (x, y, z, 1) to RAS millimetres.
        native: Metadata that only a writer of the source's own format can use.
    """

    suffix: str = ""
    spacing: Mapping[str, float] = attrs.field(factory=dict)
    unit: str = ""
    dpi: tuple[float, float] | None = None
    to_map: Floats | None = None
    epsg: int | None = None
    to_patient: Floats | None = None
    native: Mapping[str, Any] = attrs.field(factory=dict)


def short_unit(unit: str) -> str:
    """Return one ASCII spelling for the many of a micrometre."""
    return "um" if unit.lower() in ("µm", "μm", r"\u00b5m", "micron", "micrometer") else unit
