"""How well a mask matches the true one."""

import attrs
import numpy as np

from thframe.core.arrays import Mask
from thframe.core.metric import Metric, Run


def jaccard(mask: Mask, truth: Mask) -> float:
    """Return the intersection of two masks over their union, or 1 if both are empty."""
    union = np.count_nonzero(mask | truth)
    return float(np.count_nonzero(mask & truth) / union) if union else 1.0


@attrs.frozen(kw_only=True)
class Overlap(Metric):
    """A score of the mask against the truth."""

    needs = "truth"
    follows_thresholds = True

    def compare(self, mask: Mask, truth: Mask) -> float | None:
        raise NotImplementedError

    def score(self, run: Run) -> float | None:
        assert run.truth is not None
        return self.compare(run.mask, run.truth)


@attrs.frozen(kw_only=True)
class Jaccard(Overlap):
    """The mask's intersection with the truth, over their union. Undefined for an empty truth."""

    name = "jaccard"

    def compare(self, mask: Mask, truth: Mask) -> float | None:
        return jaccard(mask, truth) if truth.any() else None


@attrs.frozen(kw_only=True)
class Dice(Overlap):
    """The mask's intersection with the truth over their mean area. Undefined for an empty truth."""

    name = "dice"

    def compare(self, mask: Mask, truth: Mask) -> float | None:
        return 2 - 2 / (1 + jaccard(mask, truth)) if truth.any() else None


@attrs.frozen(kw_only=True)
class FalseNegative(Overlap):
    """The fraction of the true object that the mask misses."""

    name = "false-negative"
    higher_is_better = False

    def compare(self, mask: Mask, truth: Mask) -> float | None:
        return _share(truth > mask, np.count_nonzero(truth))


@attrs.frozen(kw_only=True)
class FalsePositive(Overlap):
    """The fraction of the true background that the mask takes."""

    name = "false-positive"
    higher_is_better = False

    def compare(self, mask: Mask, truth: Mask) -> float | None:
        return _share(mask > truth, truth.size - np.count_nonzero(truth))


@attrs.frozen(kw_only=True)
class Misclassification(Overlap):
    """The fraction of all pixels on which the mask and the truth differ."""

    name = "misclassification"
    higher_is_better = False

    def compare(self, mask: Mask, truth: Mask) -> float | None:
        return _share(mask != truth, truth.size)


def _share(wrong: Mask, total: int | np.intp) -> float | None:
    return float(np.count_nonzero(wrong) / total) if total else None
