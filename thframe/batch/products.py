"""The files that a run writes of one segmentation."""

from collections.abc import Callable
from pathlib import Path

from thframe.batch.measured import Measured
from thframe.batch.options import Options
from thframe.batch.totals import Figures, figures_of
from thframe.core.geometry import Geometry
from thframe.io.atomic import write_json, writing
from thframe.io.spreadsheet import write_columns

OVERLAY_SIDE = 512


def write_products(measured: Measured, options: Options, path: Callable[[str], Path]) -> Figures:
    """Write each file to the path for its ending. Return what the report needs besides."""
    made = measured.segmentation
    own_suffix = (made.source.header.geometry or Geometry()).suffix
    suffix = f".{options.mask_format}" if options.mask_format else own_suffix
    made.save(path(f"mask{suffix}"))
    if made.result.recipe.classes != 2:
        made.save(path(f"labels{suffix}"), labels=True)
    if options.contours:
        from thframe.pipeline.outlines import to_geojson

        write_json(path("contours.geojson"), to_geojson(made))
    if options.regions:
        write_columns(path("regions.csv"), measured.table)
    if not options.report:
        return {}
    from thframe.plot.raster import thumbnail

    with writing(overlay := path("overlay.jpg")):
        overlay.write_bytes(thumbnail(made, size=OVERLAY_SIDE))
    return figures_of(measured.table, made.source)
