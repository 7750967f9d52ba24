"""Objects as QuPath's detections, with their measurements."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from thframe.core.arrays import Array
from thframe.io.atomic import whole_file
from thframe.pipeline.outlines import object_outlines
from thframe.pipeline.region_table import region_table

if TYPE_CHECKING:
    from thframe.pipeline.segmentation import Segmentation


def save_qupath(
    segmentation: "Segmentation",
    path: str | os.PathLike[str],
    table: Mapping[str, Array] | None = None,
) -> None:
    """Write GeoJSON, in pixels, with a detection for each object in each plane.

    `table` holds the measurements, with a row for each object; by default it is `region_table`'s.
    """
    table = region_table(segmentation) if table is None else table
    with whole_file(Path(path)) as partial, partial.open("w", encoding="ascii") as file:
        file.write('{"type":"FeatureCollection","features":[')
        for n, outline in enumerate(object_outlines(segmentation)):
            row = ((name, column.item(outline.region - 1)) for name, column in table.items())
            properties = {
                "objectType": "detection",
                "name": str(outline.region),
                "measurements": {name: x for name, x in row if math.isfinite(x)},  # JSON has no NaN
            }
            file.write(
                "," * bool(n) + json.dumps(outline.feature(properties), separators=(",", ":"))
            )
        file.write("]}")
