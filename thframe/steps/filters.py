"""Filters that ignore left-out pixels, and whose cost does not grow with their window."""

import numpy as np

from thframe.core.arrays import Array, Floats, Mask

TINY = 1e-30


def shrink(values: Array, factor: int) -> Floats:
    """Return the means of square blocks."""
    kind = np.result_type(values, np.float32)
    if factor == 1:
        return values.astype(kind, copy=False)
    padded = np.pad(values, [(0, -side % factor) for side in values.shape], mode="edge")
    rows = padded.reshape(-1, factor, padded.shape[1]).sum(axis=1, dtype=kind)
    return np.add.reduce([rows[:, start::factor] for start in range(factor)]) / factor**2


def enlarge(small: Floats, factor: int, shape: tuple[int, ...]) -> Floats:
    """Undo `shrink` by linear interpolation. One axis at a time is quicker than SciPy's zoom."""
    if factor == 1:
        return small
    for axis in (1, 0):
        position = ((np.arange(shape[axis]) + 0.5) / factor - 0.5).clip(0, small.shape[axis] - 1)
        before = position.astype(np.intp)
        part = (position - before).astype(small.dtype)
        rise = np.diff(small, axis=axis, append=small.take([-1], axis)).take(before, axis)
        rise *= part if axis else part[:, None]
        rise += small.take(before, axis)
        small = rise
    return small


def coarsen(values: Floats, valid: Mask | None, factor: int) -> tuple[Floats, Mask | None]:
    """Return block means of the valid pixels, and which blocks have any."""
    if valid is None:
        return shrink(values, factor), None
    share = shrink(valid, factor)
    return ratio(shrink(values * valid, factor), share), share > 0


def ratio(total: Floats, weight: Floats) -> Floats:
    return np.divide(total, weight, out=np.zeros_like(total), where=weight > 1e-12)


def blur(values: Array, sigma: float, valid: Mask | None = None) -> Floats:
    """Return a Gaussian mean. A wide one is taken on a shrunken copy."""
    from scipy import ndimage

    if sigma < 0.3:
        return shrink(values, 1)
    if valid is not None:
        return ratio(blur(values * valid, sigma), blur(valid, sigma))
    sigma = min(sigma, 2 * max(values.shape))
    factor = max(1, min(int(sigma / 1.5), *values.shape))
    small = ndimage.gaussian_filter(shrink(values, factor), sigma / factor, truncate=3)
    return enlarge(small, factor, values.shape)


def highest(values: Floats, width: float, valid: Mask | None) -> Floats:
    """Return the maximum in a square, and 0 at left-out pixels."""
    from scipy import ndimage

    size = int(min(width, 2 * max(values.shape))) | 1
    if valid is None:
        return ndimage.maximum_filter(values, size)
    return np.where(valid, ndimage.maximum_filter(np.where(valid, values, -np.inf), size), 0)


def opening(values: Floats, width: float, valid: Mask | None) -> Floats:
    """Remove everything high that is narrower than `width`."""
    return highest(-highest(-values, width, valid), width, valid)


def slope_squared(values: Floats, valid: Mask | None) -> Floats:
    """Return squared central differences, without those that touch a left-out pixel."""
    down, across = values[2:] - values[:-2], values[:, 2:] - values[:, :-2]
    if valid is not None:
        down *= valid[2:] & valid[1:-1] & valid[:-2]
        across *= valid[:, 2:] & valid[:, 1:-1] & valid[:, :-2]
    total = np.zeros_like(values)
    total[1:-1] = np.square(down, out=down)
    total[:, 1:-1] += np.square(across, out=across)
    return total


def on_edge(values: Array) -> Array:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def distance_from_centre(shape: tuple[int, ...]) -> Floats:
    """Return 0 at the centre and 1 at the corners."""
    y, x = (np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in shape)
    return np.sqrt(y[:, None] ** 2 + x**2) / max(float(np.hypot(y[0], x[0])), 1)
