"""The hooks that a plugin implements: one for each kind of component.

A plugin is a module named by an entry point in the group `thframe`.
"""

from collections.abc import Iterable

import pluggy

from thframe.core.component import Component
from thframe.core.criterion import Criterion
from thframe.core.file_format import Reader, Writer
from thframe.core.metric import Metric
from thframe.core.mixture import Model, Objective
from thframe.core.objects import Objects
from thframe.core.problem import Optimizer
from thframe.core.selection import Selector
from thframe.core.step import PrepareStep, RefineStep

hookspec = pluggy.HookspecMarker("thframe")
hookimpl = pluggy.HookimplMarker("thframe")


@hookspec
def thframe_models() -> Iterable[type[Model]]:  # type: ignore[empty-body]
    """Return mixture models."""


@hookspec
def thframe_objectives() -> Iterable[type[Objective]]:  # type: ignore[empty-body]
    """Return distances between a curve and a histogram."""


@hookspec
def thframe_optimizers() -> Iterable[type[Optimizer]]:  # type: ignore[empty-body]
    """Return optimizers."""


@hookspec
def thframe_criteria() -> Iterable[type[Criterion]]:  # type: ignore[empty-body]
    """Return costs per class."""


@hookspec
def thframe_selectors() -> Iterable[type[Selector]]:  # type: ignore[empty-body]
    """Return ways to pick thresholds."""


@hookspec
def thframe_prepare_steps() -> Iterable[type[PrepareStep]]:  # type: ignore[empty-body]
    """Return steps that run before the histogram."""


@hookspec
def thframe_refine_steps() -> Iterable[type[RefineStep]]:  # type: ignore[empty-body]
    """Return steps that run on the mask."""


@hookspec
def thframe_objects() -> Iterable[type[Objects]]:  # type: ignore[empty-body]
    """Return ways to make numbered objects of a mask."""


@hookspec
def thframe_metrics() -> Iterable[type[Metric]]:  # type: ignore[empty-body]
    """Return scores for experiments."""


@hookspec
def thframe_readers() -> Iterable[type[Reader]]:  # type: ignore[empty-body]
    """Return readers of file formats."""


@hookspec
def thframe_writers() -> Iterable[type[Writer]]:  # type: ignore[empty-body]
    """Return writers of masks."""


HOOKS: dict[type[Component], str] = {
    Model: "thframe_models",
    Objective: "thframe_objectives",
    Optimizer: "thframe_optimizers",
    Criterion: "thframe_criteria",
    Selector: "thframe_selectors",
    PrepareStep: "thframe_prepare_steps",
    RefineStep: "thframe_refine_steps",
    Objects: "thframe_objects",
    Metric: "thframe_metrics",
    Reader: "thframe_readers",
    Writer: "thframe_writers",
}
