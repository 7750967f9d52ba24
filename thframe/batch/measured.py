"""A segmentation's objects, measured once for all that a run makes of them."""

from functools import cached_property

import numpy as np

from thframe.core.arrays import Array
from thframe.core.geometry import Geometry
from thframe.pipeline.segmentation import Segmentation


class Measured:
    """`per` is what has thresholds of its own, and so a row in `results.csv`."""

    def __init__(self, segmentation: Segmentation, per: str) -> None:
        self.segmentation, self._per, self._source = segmentation, per, segmentation.source

    @cached_property
    def table(self) -> dict[str, Array]:
        from thframe.pipeline.region_table import region_table

        table = region_table(self.segmentation)
        return table | self._places(table)

    @property
    def pixel(self) -> tuple[str, float] | None:
        """The real size of a pixel in a row's totals, with its column. A slice has no volume."""
        axes = self._source.axes.replace("Z", "") if self._per == "slice" else self._source.axes
        return (self._source.header.geometry or Geometry()).pixel_size(axes)

    def areas_by_result(self) -> list[Array]:
        """Return the areas of the objects in each slice or frame, or else of all."""
        made, per, parts = self.segmentation, self._per, len(self.segmentation.results)
        if parts == 1:
            return [self.table["area"]]
        if per == "slice" and "Z" in self._source.axes:  # the table's objects may span slices
            return [Measured(made.plane(n), per).areas_by_result()[0] for n in range(parts)]
        order = np.argsort(numbers := self.table[per], kind="stable")
        return np.split(self.table["area"][order], numbers[order].searchsorted(range(1, parts)))

    def _places(self, table: dict[str, Array]) -> dict[str, Array]:
        """Return each object's frame, and the slice that holds its centre."""
        axes, shape = self._source.axes, self._source.shape
        spans = {"frame": {"T"}, "slice": {*axes} - {*"TYX"}}
        if self._per == "slice":  # as in results.csv
            spans["slice"].add("T")
        places: dict[str, Array] = {}
        for column, letters in spans.items():
            if across := [n for n, axis in enumerate(axes) if axis in letters]:
                names = (axes[n].lower() + str(n) * (axes.count(axes[n]) > 1) for n in across)
                indices = [np.rint(table[f"centroid_{name}"]).astype(np.intp) for name in names]
                places[column] = np.asarray(
                    np.ravel_multi_index(indices, [shape[n] for n in across])
                )
        return places
