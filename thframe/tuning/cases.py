"""The labelled images as the cases of a cross-validation, and small copies of them."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from thframe.core.arrays import Array, Mask
from thframe.core.image import Image
from thframe.core.windows import Box, shape_of, whole
from thframe.workers.scoring import Example

FOLDS = 5
PARTS = 4  # of a lone image
#: The small copies of all the cases hold this many pixels, or that many each.
SMALL_PIXELS, LEAST_SMALL_PIXELS = 1_000_000, 1 << 15
THINNEST = 8  # pixels; a shrunken copy's objects stay this thick


@attrs.frozen(eq=False, slots=False)
class Case:
    """An image, its true objects, and which of its pixels were labelled: by default all.

    What is learned from the cases of the other folds is tried on this one.
    """

    name: str
    image: Image
    truth: Array
    labelled: Mask | None = None
    fold: int = 0

    @cached_property
    def is_object(self) -> Mask:
        return self.truth.astype(bool, copy=False)

    @cached_property
    def is_background(self) -> Mask:
        return ~self.is_object if self.labelled is None else self.labelled & ~self.is_object

    @cached_property
    def example(self) -> Example:
        return Example(self.image, self.truth, labelled=self.labelled)

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.is_object))

    @cached_property
    def thickness(self) -> float:
        """The width of a stroke with the objects' area and outline, in pixels."""
        mask = self.is_object
        axes = [n for n, axis in enumerate(self.image.axes) if axis in "YX"]
        outline = sum(np.count_nonzero(np.diff(mask, axis=axis)) for axis in axes)
        return 2 * self.area / outline if outline else math.inf

    def only_in(self, box: Box) -> "Case":
        inside = np.zeros(self.truth.shape, bool)
        inside[box] = True if self.labelled is None else self.labelled[box]
        return attrs.evolve(self, truth=self.truth * inside, labelled=inside)

    def window(self, box: Box) -> "Case":
        labelled = None if self.labelled is None else self.labelled[box].copy()
        return Case(self.name, window_of(self.image, box), self.truth[box].copy(), labelled)


def in_folds(cases: Sequence[Case]) -> list[Case]:
    """Deal the cases out. If only one has objects, its parts stand in for images."""
    with_objects, empty = [c for c in cases if c.area], [c for c in cases if not c.area]
    if len(with_objects) == 1:
        with_objects = _parts(with_objects[0])
    folds = min(len(with_objects), FOLDS)
    return [attrs.evolve(case, fold=n % folds) for n, case in enumerate(with_objects + empty)]


def small_windows(cases: Sequence[Case]) -> list[Box]:
    """Return the slices of a small copy of each case: shrunken if it can be, then cropped."""
    most = max(SMALL_PIXELS // len(cases), LEAST_SMALL_PIXELS)
    windows = [_labelled_box(case) for case in cases]
    wanted = math.sqrt(np.mean([math.prod(shape_of(box)[-2:]) for box in windows]) / most)
    step = max(int(min(math.ceil(wanted), *(case.thickness / THINNEST for case in cases))), 1)
    return [_cropped(case, box, most, step) for case, box in zip(cases, windows, strict=True)]


def window_of(image: Image, box: Box) -> Image:
    """Return a copy of some slices, in which lengths in scales or in µm keep their meaning."""
    step, part = box[-1].step or 1, image.window(box)
    if geometry := image.geometry:
        spacing = {a: size * (step if a in "YX" else 1) for a, size in geometry.spacing.items()}
        geometry = attrs.evolve(geometry, spacing=spacing)
    return part.replace(
        pixels=part.pixels.copy(),
        valid=None if part.valid is None else part.valid.copy(),
        side=image.mean_side / step,
        scale=image.scale and image.scale / step,
        geometry=geometry,
    )


def _parts(case: Case) -> list[Case]:
    """Cut a case into bands, or runs of planes, that have as much of the objects each."""
    shape, axes = case.truth.shape, range(case.truth.ndim)
    profiles = [case.is_object.sum(axis=tuple(a for a in axes if a != axis)) for axis in axes]
    stacked = [a for a in axes[:-2] if np.count_nonzero(profiles[a]) > 1]
    axis = max(stacked or axes, key=lambda a: np.count_nonzero(profiles[a]))
    cuts = profiles[axis].cumsum().searchsorted(case.area * np.arange(1, PARTS) / PARTS) + 1
    cuts = cuts[cuts <= np.flatnonzero(profiles[axis])[-1]]
    bounds = np.unique([0, *cuts, shape[axis]]).tolist()
    boxes = [
        (*whole(shape[:axis]), slice(start, stop), *whole(shape[axis + 1 :]))
        for start, stop in itertools.pairwise(bounds)
    ]
    return [case.only_in(box) for box in boxes]


def _labelled_box(case: Case) -> Box:
    """Return the planes that have labels, whole, as a crop would change their histograms."""
    box = list(whole(case.truth.shape))
    for axis in range(case.truth.ndim - 2) if case.labelled is not None else ():
        others = tuple(a for a in range(case.truth.ndim) if a != axis)
        found = np.flatnonzero(np.any(case.labelled, axis=others))  # type: ignore[arg-type]
        box[axis] = slice(int(found[0]), int(found[-1]) + 1)
    return tuple(box)


def _cropped(case: Case, box: Box, most: int, step: int) -> Box:
    """Halve a box until it is small, each time keeping the half with more of the objects."""
    spans = list(box)
    while math.prod(sides := shape_of(tuple(spans))) > 1.5 * most * step**2:
        axis = int(np.argmax([*(64 * (side - 1) for side in sides[:-2]), *sides[-2:]]))
        middle = (spans[axis].start + spans[axis].stop) // 2
        halves = slice(spans[axis].start, middle), slice(middle, spans[axis].stop)
        areas = [case.is_object[(*spans[:axis], half, *spans[axis + 1 :])].sum() for half in halves]
        spans[axis] = halves[int(np.argmax(areas))]
    return (*spans[:-2], *(slice(span.start, span.stop, step) for span in spans[-2:]))
