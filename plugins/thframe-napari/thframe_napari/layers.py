"""Results as napari's layers."""

from typing import Any

import napari
import numpy as np
from napari.utils.colormaps import DirectLabelColormap

from thframe_napari.segmenting import Applied, Preview, Table
from thframe_napari.views import View

PREVIEW = "preview"
#: The key in `metadata` that keeps a derived image out of the images to choose from.
DERIVED = "thframe preview"
MASK_COLOUR = "#00a8ff"  # it stands out from paper and from a dark field alike


class PreviewLayers:
    """The layers that follow each change. One that the user paints on is theirs from then on."""

    def __init__(self, viewer: napari.Viewer) -> None:
        self._viewer = viewer
        self._layers: dict[str, Any] = {}
        self._placed: dict[str, dict[str, Any]] = {}
        self._made_for: object = None
        self._stand_in: Any = None

    @property
    def labels(self) -> Any:
        return self._layers.get(PREVIEW)

    def show(self, preview: Preview) -> None:
        arrays, input = {**preview.images, PREVIEW: preview.labels}, preview.view.input
        if (made_for := (input.layer, input.axes, preview.shows)) != self._made_for:
            self._made_for = made_for
            self.clear()
        for name, layer in list(self._layers.items()):
            if name not in arrays or layer not in self._viewer.layers:
                self._remove(name)
        for name, array in arrays.items():
            self._put(name, preview.view.on_all_channels(array), preview)
        self.labels.editable = False
        if len(self.labels.features):
            self.labels.features = {}  # they were of the last objects

    def hide(self, stand_in: Any = None) -> None:
        """Hide the labels, perhaps for a layer that is to give way when they return."""
        self._stand_in = stand_in
        if self.labels is not None:
            self.labels.visible = False

    def reveal(self) -> None:
        if self.labels is not None and not self.labels.visible:
            self.labels.visible = True
        if self._stand_in is not None:
            self._stand_in.visible, self._stand_in = False, None

    def set_features(self, table: Table) -> None:
        if self.labels is not None:
            self.labels.features = features_of(table)

    def clear(self) -> None:
        for name in list(self._layers):
            self._remove(name)

    def _put(self, name: str, data: Any, preview: Preview) -> None:
        placement = preview.view.placement()
        if (layer := self._layers.get(name)) is None:
            self._layers[name] = self._add(name, data, preview.view, preview.shows == "mask")
        else:
            layer.data = data
            for key, value in placement.items():
                if not np.array_equal(value, self._placed[name][key]):  # each costs a redraw
                    setattr(layer, key, value)
            if name != PREVIEW:
                layer.reset_contrast_limits_range()
                layer.reset_contrast_limits()
        self._placed[name] = placement

    def _add(self, name: str, data: Any, view: View, is_mask: bool) -> Any:
        layers = self._viewer.layers
        selected = list(layers.selection)
        if name == PREVIEW:
            layer = add_labels(self._viewer, data, view, name, is_mask)
            layer.events.paint.connect(self._hand_over)
        else:
            keywords = {"name": name, "rgb": False, "metadata": {DERIVED: True}}
            layer = self._viewer.add_image(data, **keywords, **view.placement())
            layers.move(len(layers) - 1, layers.index(view.input.layer) + 1)  # under any labels
        layers.selection = selected  # or a brush would be taken from the user's hand
        return layer

    def _hand_over(self, event: Any) -> None:
        if event.source == self.labels:  # not `is`, since napari hands plugins proxies
            self._layers.pop(PREVIEW).name = "painted preview"

    def _remove(self, name: str) -> None:
        if (layer := self._layers.pop(name, None)) in self._viewer.layers:
            self._viewer.layers.remove(layer)


def add_labels(viewer: napari.Viewer, data: Any, view: View, name: str, is_mask: bool) -> Any:
    colours = {"colormap": colormap(MASK_COLOUR)} if is_mask else {}
    return viewer.add_labels(data, name=name, opacity=0.45, **colours, **view.placement())


def add_applied(viewer: napari.Viewer, applied: Applied) -> Any:
    """Add a new layer, with the levels of a multiscale image."""
    input, view = applied.input, View.whole(applied.input)
    labels = view.on_all_channels(applied.labels)
    steps = (np.divide(input.shape, level.shape[: labels.ndim]).round() for level in input.levels)
    levels = [labels[tuple(slice(None, None, int(step)) for step in each)] for each in steps]
    name = f"{input.layer.name} {applied.shows}"
    data = levels if len(levels) > 1 else labels
    layer = add_labels(viewer, data, view, name, is_mask=applied.shows == "mask")
    if applied.table is not None:
        layer.features = features_of(applied.table)
    return layer


def colormap(*colours: str) -> DirectLabelColormap:
    """Colour the labels from 1. All further ones take the last colour."""
    numbered: dict[int | None, str] = dict(enumerate(("transparent", *colours)))
    return DirectLabelColormap(color_dict={**numbered, None: colours[-1]})


def features_of(table: Table) -> Table:
    return {"index": table["region"], **table}  # by which napari finds a label's row
