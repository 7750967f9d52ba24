"""How well a mask matches the true one."""

import numpy as np

from thframe.core.arrays import Mask


def jaccard(mask: Mask, truth: Mask) -> float:
    """Return the intersection of two masks over their union, or 1 if both are empty."""
    union = np.count_nonzero(mask | truth)
    return np.count_nonzero(mask & truth) / union if union else 1.0
