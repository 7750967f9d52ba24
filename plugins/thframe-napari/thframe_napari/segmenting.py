"""Run a recipe on a view, or on all of a layer. Nothing here touches the interface."""

import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import thframe
from thframe_napari.inputs import Input
from thframe_napari.views import View

SEGMENT: dict[str, Any] = {
    "file": thframe.segment,
    "slice": thframe.segment_slices,
    "frame": thframe.segment_frames,
}
#: What a labels layer can show, and the attribute of a segmentation that holds it.
LABELS = {"mask": "mask", "objects": "objects", "classes": "labels"}
LEFT_OUT = 255

Table = dict[str, Any]


class Preview(NamedTuple):
    """A view's segmentation, with the arrays to show by name."""

    view: View
    segmentation: thframe.Segmentation
    shows: str
    labels: Any
    images: dict[str, Any]


class Applied(NamedTuple):
    """All of a layer, segmented."""

    input: Input
    segmentation: thframe.Segmentation
    shows: str
    labels: Any
    table: Table | None


def preview(view: View, recipe: thframe.Recipe, shows: str, images: list[str]) -> Preview:
    made = SEGMENT[view.input.per](view.image, recipe, channel=view.input.channel)
    arrays = {name: made.surface if name == "surface" else made.prepared.pixels for name in images}
    shown = {name: array.astype(np.float32) for name, array in arrays.items()}
    return Preview(view, made, shows, _labels(made, shows), shown)


def apply(input: Input, recipe: thframe.Recipe, shows: str) -> Applied:
    made = segment_all(input, recipe)
    labels = _labels(made, shows) if made.source.in_memory else _on_disk(made, shows)
    table = thframe.region_table(made) if shows == "objects" else None
    return Applied(input, made, shows, labels, table)


def segment_all(input: Input, recipe: thframe.Recipe) -> thframe.Segmentation:
    pixels = View.whole(input).image if input.in_memory else input.levels[0]
    return SEGMENT[input.per](
        pixels, recipe, channel=input.channel, axes=input.axes, pixel_size=input.pixel_size_text()
    )


def _labels(made: thframe.Segmentation, shows: str) -> Any:
    labels = getattr(made, LABELS[shows])
    if shows == "classes":
        return np.where(labels == LEFT_OUT, np.uint8(0), labels)
    return labels.view(np.uint8) if shows == "mask" else labels


def _on_disk(made: thframe.Segmentation, shows: str) -> Any:
    """Compute the labels into a temporary file. napari would compute lazy ones as it draws."""
    folder = tempfile.mkdtemp(prefix="thframe-")
    try:
        made.save(
            path := Path(folder, "labels.npy"),
            labels=shows == "classes",
            objects=shows == "objects",
        )
        labels = np.load(path, mmap_mode="r+")
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(labels, shutil.rmtree, folder, ignore_errors=True)
    return labels.view(np.uint8) if shows == "mask" else labels
