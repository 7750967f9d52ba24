"""Steps that keep or drop whole regions. Pixels that touch at a corner are one region."""

import attrs
import numpy as np

from thframe.core.arrays import Integers, Mask
from thframe.core.component import option
from thframe.core.image import Image
from thframe.core.regions import label_regions
from thframe.core.step import RefineStep
from thframe.steps.filters import distance_from_centre, on_edge
from thframe.steps.plane import Plane, PlaneRefinement

SAMPLED_SIDE = 512


@attrs.frozen(kw_only=True)
class RegionFilter(PlaneRefinement):
    def keeps(self, labels: Integers, mask: Mask, plane: Plane) -> Mask:
        """Return whether to keep each label, from 0."""
        raise NotImplementedError

    def refine(self, mask: Mask, plane: Plane) -> Mask:
        labels, _ = label_regions(mask, "YX")
        kept = np.zeros_like(mask)
        kept[mask] = self.keeps(labels, mask, plane)[labels[mask]]
        return kept


@attrs.frozen(kw_only=True)
class RemoveSmall(RegionFilter):
    """Drops small regions."""

    name = "remove-small"

    area: float = option(1e-4, "The least area to keep, in square scales.", minimum=0)

    def keeps(self, labels: Integers, mask: Mask, plane: Plane) -> Mask:
        return np.bincount(labels[mask]) >= self.area * plane.scale**2


@attrs.frozen(kw_only=True)
class RemoveWeak(RegionFilter):
    """Drops regions with a blurred outline, such as show-through and haze."""

    name = "remove-weak"

    edge: float = option(
        0.5, "The least mean slope on an outline, as a share of the median.", minimum=0
    )

    def keeps(self, labels: Integers, mask: Mask, plane: Plane) -> Mask:
        # Steps across the outline, since a central difference is 0 on a line one pixel wide.
        steps, sides = [], []
        for before, after in (np.s_[:-1, 1:], (np.s_[:, :-1], np.s_[:, 1:])):
            crossed = mask[before] != mask[after]
            if plane.valid is not None:
                crossed &= plane.valid[before] & plane.valid[after]
            steps.append(np.abs(plane.values[before][crossed] - plane.values[after][crossed]))
            sides.append(np.maximum(labels[before][crossed], labels[after][crossed]))
        slopes, owners, count = np.concatenate(steps), np.concatenate(sides), labels.max() + 1
        least = self.edge * np.median(slopes) if slopes.size else 0
        return np.bincount(owners, slopes - least, count) >= 0


@attrs.frozen(kw_only=True)
class RemoveFaint(RegionFilter):
    """Drops regions that barely differ from the background, as on a field with no object."""

    name = "remove-faint"

    contrast: float = option(
        0.09, "The least difference of means, as a share of the background's.", minimum=0
    )

    def keeps(self, labels: Integers, mask: Mask, plane: Plane) -> Mask:
        owners, rest = (
            labels[mask],
            plane.values[~mask if plane.valid is None else plane.valid & ~mask],
        )
        means = np.bincount(owners, plane.values[mask]) / np.maximum(np.bincount(owners), 1)
        level = rest.mean() if rest.size else means
        return np.abs(means - level) > self.contrast * np.abs(level)


@attrs.frozen(kw_only=True)
class Central(RegionFilter):
    """Keeps the largest region, where pixels count less the farther they are from the centre."""

    name = "central"

    spread: float = option(
        0.4, "The share of the way to a corner at which they count 37%.", minimum=0.05
    )

    def keeps(self, labels: Integers, mask: Mask, plane: Plane) -> Mask:
        step = max(1, min(mask.shape) // SAMPLED_SIDE)
        sampled = labels[::step, ::step] if mask[::step, ::step].any() else labels
        distance = distance_from_centre(sampled.shape)[sampled > 0].astype(np.float64)
        weights = np.bincount(sampled[sampled > 0], np.exp(-np.square(distance / self.spread)))
        weights = np.pad(weights, (0, labels.max() + 1 - len(weights)))
        return np.arange(len(weights)) == weights.argmax()


@attrs.frozen(kw_only=True)
class DropCorners(RegionFilter):
    """Drops the regions that touch a corner of the image, as Munoz-Minjares et al. 2021 do."""

    name = "drop-corners"

    reach: float = option(
        0.01, "How near counts as touching, in scales; frames are common.", minimum=0, maximum=100
    )

    def keeps(self, labels: Integers, mask: Mask, plane: Plane) -> Mask:
        side = 1 + int(self.reach * plane.scale)
        ends = (slice(side), slice(-side, None))
        kept = np.ones(labels.max() + 1, bool)
        for rows in ends:
            for columns in ends:
                kept[labels[rows, columns]] = False
        return kept


@attrs.frozen(kw_only=True)
class Largest(RefineStep):
    """Keeps the largest region. In a Z stack, regions are joined across slices."""

    name = "largest"

    def apply(self, mask: Mask, image: Image) -> Mask:
        kept = np.zeros_like(mask)
        for window in image.planes("ZYX"):
            labels, count = label_regions(mask[window], image.window(window).axes)
            if count:
                kept[window] = labels == np.bincount(labels[mask[window]]).argmax()
        return kept


@attrs.frozen(kw_only=True)
class FillHoles(PlaneRefinement):
    """Fills the background that the mask encloses."""

    name = "fill-holes"

    area: float | None = option(
        None, "The largest hole, in square scales; by default any.", minimum=0
    )

    def refine(self, mask: Mask, plane: Plane) -> Mask:
        from scipy import ndimage

        labels, count = ndimage.label(~mask)  # `binary_fill_holes` dilates over and over instead
        filled = np.ones(count + 1, bool)
        if self.area is not None:
            filled = np.bincount(labels.ravel()) <= self.area * plane.scale**2
        filled[on_edge(labels)] = False
        filled[0] = True
        return filled.take(labels)
