from . import plot, sample, testing
from .api import (
    segment,
    segment_channels,
    segment_frames,
    segment_slices,
    segment_together,
    threshold,
    threshold_together,
)
from .catalog.describing import Option, components, options_of
from .comparison import Comparison, compare
from .core.component import Component, option
from .core.criterion import Criterion
from .core.errors import InputError, OutputError, PluginError, RecipeError, ThframeError
from .core.file_format import OutputImage, Reader, Writer
from .core.geometry import Geometry
from .core.histogram import Histogram
from .core.image import Image
from .core.local import LocalSelector
from .core.metric import Metric, Run
from .core.mixture import Fit, LeastSquaresObjective, Model, Objective
from .core.objects import Objects
from .core.policy import decide
from .core.problem import Optimizer, Problem
from .core.raster import Raster
from .core.selection import Selection, Selector, Task
from .core.source import Source
from .core.step import PrepareStep, RefineStep
from .core.units import Length, Size
from .experiment import load_experiment, run_experiment
from .hookspecs import hookimpl
from .io.reading import read
from .io.spreadsheet import write_columns
from .pipeline.fiji import save_fiji
from .pipeline.outlines import to_geojson
from .pipeline.qupath import save_qupath
from .pipeline.region_table import region_table
from .pipeline.result import Result
from .pipeline.segmentation import Segmentation
from .recipe import Recipe, load_recipe, shipped_recipes
from .registry import register
from .tuning import Tuned, tune

__version__: str
__all__ = [
    "Comparison",
    "Component",
    "Criterion",
    "Fit",
    "Geometry",
    "Histogram",
    "Image",
    "InputError",
    "LeastSquaresObjective",
    "Length",
    "LocalSelector",
    "Metric",
    "Model",
    "Objective",
    "Objects",
    "Optimizer",
    "Option",
    "OutputError",
    "OutputImage",
    "PluginError",
    "PrepareStep",
    "Problem",
    "Raster",
    "Reader",
    "Recipe",
    "RecipeError",
    "RefineStep",
    "Result",
    "Run",
    "Segmentation",
    "Selection",
    "Selector",
    "Size",
    "Source",
    "Task",
    "ThframeError",
    "Tuned",
    "Writer",
    "compare",
    "components",
    "decide",
    "hookimpl",
    "load_experiment",
    "load_recipe",
    "option",
    "options_of",
    "plot",
    "read",
    "region_table",
    "register",
    "run_experiment",
    "sample",
    "save_fiji",
    "save_qupath",
    "segment",
    "segment_channels",
    "segment_frames",
    "segment_slices",
    "segment_together",
    "shipped_recipes",
    "testing",
    "threshold",
    "threshold_together",
    "to_geojson",
    "tune",
    "write_columns",
]
