"""What the checks of every kind share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from thframe.core.arrays import Array, Floats
from thframe.core.component import Component
from thframe.core.errors import PluginError
from thframe.core.image import Image


def expect(holds: Any, component: Component, fault: str) -> None:
    if not holds:
        raise PluginError(f"{component.title} {fault}")


def expect_finite(array: Any, shape: tuple[int, ...], component: Component, method: str) -> None:
    given = getattr(array, "shape", type(array).__name__)
    expect(given == shape, component, f"must return shape {shape} from {method}, not {given}")
    expect(np.isfinite(array).all(), component, f"returned NaN or infinity from {method}")


def close(got: Floats, wanted: Floats, tolerance: float = 1e-5) -> bool:
    """Compare arrays, relative to the largest value along their last axis."""
    scale = np.abs(wanted).max(axis=-1, keepdims=True)
    return bool((np.abs(got - wanted) <= tolerance * scale + 1e-9).all())


def call_twice(component: Component, call: Callable[[], Any], *inputs: Array) -> Any:
    """Return an array or numbers from `call`, which must repeat them and leave `inputs` alone."""
    before = [array.copy() for array in inputs]
    first = call()
    kept = all(np.array_equal(*pair, equal_nan=True) for pair in zip(before, inputs, strict=True))
    expect(kept, component, "changed its input in place; work on a copy")
    first_values = np.array(first, float)
    same = np.array_equal(first_values, np.array(call(), float), equal_nan=True)
    expect(same, component, "gave another result for the same input and seed")
    return first


def sample_images() -> list[Image]:
    """Return discs of two brightnesses on a dark ground: 8-bit, 16-bit, float, and a stack."""
    y, x = np.mgrid[:64, :80]
    levels = 60.0 + 70 * (np.hypot(y - 20, x - 22) < 14) + 140 * (np.hypot(y - 42, x - 56) < 14)
    levels += np.random.default_rng(0).normal(0, 9, levels.shape)
    gray = levels.round().astype(np.uint8)
    return [
        Image(gray, "YX"),
        Image((20_000 + 16 * levels).astype(np.uint16), "YX"),
        Image((levels / 255).astype(np.float32), "YX", valid=x > 2),
        Image(np.stack([gray, gray[::-1]]), "ZYX"),
    ]
