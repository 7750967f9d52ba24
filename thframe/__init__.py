"""Image thresholds from histograms, composed from plugins by YAML recipes.

Names load on first use, so that importing thframe costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from thframe.api import segment as segment
    from thframe.api import threshold as threshold
    from thframe.core.component import Component as Component
    from thframe.core.component import option as option
    from thframe.core.criterion import Criterion as Criterion
    from thframe.core.errors import InputError as InputError
    from thframe.core.errors import OutputError as OutputError
    from thframe.core.errors import PluginError as PluginError
    from thframe.core.errors import RecipeError as RecipeError
    from thframe.core.errors import ThframeError as ThframeError
    from thframe.core.histogram import Histogram as Histogram
    from thframe.core.image import Image as Image
    from thframe.core.metric import Metric as Metric
    from thframe.core.mixture import Fit as Fit
    from thframe.core.mixture import LeastSquaresObjective as LeastSquaresObjective
    from thframe.core.mixture import Model as Model
    from thframe.core.mixture import Objective as Objective
    from thframe.core.policy import decide as decide
    from thframe.core.problem import Optimizer as Optimizer
    from thframe.core.problem import Problem as Problem
    from thframe.core.selection import Selection as Selection
    from thframe.core.selection import Selector as Selector
    from thframe.core.selection import Task as Task
    from thframe.core.step import PrepareStep as PrepareStep
    from thframe.core.step import RefineStep as RefineStep
    from thframe.hookspecs import hookimpl as hookimpl
    from thframe.pipeline.result import Result as Result
    from thframe.pipeline.segmentation import Segmentation as Segmentation
    from thframe.recipe import Recipe as Recipe
    from thframe.recipe import load_recipe as load_recipe
    from thframe.registry import register as register

_MODULES = {
    "api": ["segment", "threshold"],
    "core.component": ["Component", "option"],
    "core.criterion": ["Criterion"],
    "core.errors": ["InputError", "OutputError", "PluginError", "RecipeError", "ThframeError"],
    "core.histogram": ["Histogram"],
    "core.image": ["Image"],
    "core.metric": ["Metric"],
    "core.mixture": ["Fit", "LeastSquaresObjective", "Model", "Objective"],
    "core.policy": ["decide"],
    "core.problem": ["Optimizer", "Problem"],
    "core.selection": ["Selection", "Selector", "Task"],
    "core.step": ["PrepareStep", "RefineStep"],
    "hookspecs": ["hookimpl"],
    "pipeline.result": ["Result"],
    "pipeline.segmentation": ["Segmentation"],
    "recipe": ["Recipe", "load_recipe"],
    "registry": ["register"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = sorted(_HOMES)  # noqa: PLE0605


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'thframe' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"thframe.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
