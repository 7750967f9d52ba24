"""Pictures of results. Nothing here uses pyplot, so it is safe in threads and without a screen."""

from thframe.plot.distribution import histogram
from thframe.plot.picture import overlay, surface
from thframe.plot.raster import thumbnail
from thframe.plot.sheets import as_png, comparison, save_figure, save_summary, summary

__all__ = [
    "as_png",
    "comparison",
    "histogram",
    "overlay",
    "save_figure",
    "save_summary",
    "summary",
    "surface",
    "thumbnail",
]
