"""thframe's own plugin. A hook imports its kind when called, so a job loads only what it uses."""

from collections.abc import Iterable

from thframe.core.component import Component
from thframe.hookspecs import hookimpl


@hookimpl
def thframe_models() -> Iterable[type[Component]]:
    from thframe.models import MODELS

    return MODELS


@hookimpl
def thframe_objectives() -> Iterable[type[Component]]:
    from thframe.objectives import OBJECTIVES

    return OBJECTIVES


@hookimpl
def thframe_optimizers() -> Iterable[type[Component]]:
    from thframe.optimizers import OPTIMIZERS

    return OPTIMIZERS


@hookimpl
def thframe_criteria() -> Iterable[type[Component]]:
    from thframe.criteria import CRITERIA

    return CRITERIA


@hookimpl
def thframe_selectors() -> Iterable[type[Component]]:
    from thframe.selectors import selectors

    yield from selectors()
    from thframe.local import LOCAL_SELECTORS

    yield from LOCAL_SELECTORS


@hookimpl
def thframe_prepare_steps() -> Iterable[type[Component]]:
    from thframe.steps import PREPARE_STEPS

    return PREPARE_STEPS


@hookimpl
def thframe_refine_steps() -> Iterable[type[Component]]:
    from thframe.steps import REFINE_STEPS

    return REFINE_STEPS


@hookimpl
def thframe_objects() -> Iterable[type[Component]]:
    from thframe.objects import OBJECTS

    return OBJECTS


@hookimpl
def thframe_metrics() -> Iterable[type[Component]]:
    from thframe.metrics import METRICS

    return METRICS


@hookimpl
def thframe_readers() -> Iterable[type[Component]]:
    from thframe.formats import READERS

    return READERS


@hookimpl
def thframe_writers() -> Iterable[type[Component]]:
    from thframe.formats import WRITERS

    return WRITERS
