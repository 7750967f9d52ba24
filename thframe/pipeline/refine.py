"""Run a recipe's `refine` steps."""

from collections.abc import Sequence

from thframe.core.source import Source, both
from thframe.core.step import RefineStep
from thframe.core.tiled import Tiled


def refine(mask: Tiled, prepared: Source, steps: Sequence[RefineStep]) -> Tiled:
    """Return the cleaned mask. No step brings back a pixel that was left out."""
    for step in _joined(steps):
        mask = step.run_on(mask, prepared)
        if prepared.valid is not None:
            mask = mask.pointwise(both, prepared.valid)
        if prepared.in_memory:
            mask = mask.loaded()
    return mask


def _joined(steps: Sequence[RefineStep]) -> list[RefineStep]:
    joined: list[RefineStep] = []
    for step in steps:
        if joined and (both_at_once := joined[-1].joined_with(step)):
            joined[-1] = both_at_once
        else:
            joined.append(step)
    return joined
