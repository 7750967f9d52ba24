"""Choose an image layer, its axes and a channel."""

from functools import partial
from typing import Any

import attrs
import napari
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QLabel, QLineEdit, QWidget

import thframe
from thframe_napari.inputs import File, Input, file_of, read_file, usual_axes
from thframe_napari.jobs import Job
from thframe_napari.layers import DERIVED
from thframe_napari.parts import Menu, column, row, tip

NO_IMAGE = "Open an image, or try File > Open Sample > Nuclei (thframe)."
PER = {"file": "one for the stack", "slice": "for each slice", "frame": "for each frame"}
GEOMETRY_EVENTS = ("scale", "translate", "rotate", "shear", "affine", "units")


class ImageChooser(QWidget):
    """Offers the viewer's images. `input` is what was chosen, or None for the `reason` given."""

    changed = Signal()
    #: The user has turned to this layer.
    picked = Signal(object)

    def __init__(self, viewer: napari.Viewer) -> None:
        super().__init__()
        self.input: Input | None = None
        self.reason, self.is_mistake = NO_IMAGE, False
        self._viewer, self._layers = viewer, list[Any]()
        self._layer: Any = None
        self._file: File | None = None
        self._reading = Job(self, self._refuse)

        self.menu = Menu("The image layer to threshold.")
        self.channel = Menu("A stored channel, or one that is computed from colour.")
        self.per = Menu("Which planes share their thresholds.")
        for per, words in PER.items():
            self.per.add(words, per)
        self.axes = QLineEdit()
        self.axes.setFixedWidth(64)
        self.axes.setToolTip(tip("A letter for each axis: T time, Z depth, C channels, S colour."))
        self.labels = QLabel("Image"), QLabel("Axes")
        self._stack = QWidget()
        parts = self.labels[1], self.axes, QLabel("Thresholds"), self.per
        column(self._stack, row(*parts, stretched=self.per))
        column(self, row(self.labels[0], self.menu, self.channel, stretched=self.menu), self._stack)
        self.channel.setFixedWidth(130)

        self.menu.activated.connect(self._pick)
        self.axes.editingFinished.connect(self._axes_typed)
        self.channel.activated.connect(self._update)
        self.per.activated.connect(self._update)
        for event in ("inserted", "removed", "reordered"):
            viewer.layers.events[event].connect(self._list_layers)
        self._list_layers()
        self._show_parts()

    def choose(self, layer: Any) -> None:
        if layer == self._layer:
            return
        for chosen, action in ((self._layer, "disconnect"), (layer, "connect")):
            if chosen is not None:
                getattr(chosen.events.data, action)(self._open)
                for name in GEOMETRY_EVENTS:
                    getattr(chosen.events[name], action)(self._update)
        self._layer = layer
        self.menu.setCurrentIndex(-1 if layer is None else self._layers.index(layer))
        self.axes.clear()
        self._open()

    def _pick(self, index: int) -> None:
        """Bring the layer into sight, so that nobody paints on one image and tunes on another."""
        layer = self._layers[index]
        layer.visible = True
        for above in self._layers[index + 1 :]:
            if above.blending != "additive":
                above.visible = False
        self.choose(layer)
        self.picked.emit(layer)

    def _list_layers(self) -> None:
        images = (layer for layer in self._viewer.layers if isinstance(layer, napari.layers.Image))
        self._layers = [layer for layer in images if DERIVED not in layer.metadata]
        self.menu.clear()
        for layer in self._layers:
            self.menu.addItem(layer.name)
            layer.events.name.connect(self._list_layers)
        if self._layer in self._layers:
            self.menu.setCurrentIndex(self._layers.index(self._layer))
        else:
            self.choose(self._layers[-1] if self._layers else None)

    def _open(self) -> None:
        """Ask the layer's file for its axes and pixel size, as the command line would."""
        self._reading.drop()
        if self._layer is None:
            self._refuse(NO_IMAGE, is_mistake=False)
        elif path := file_of(self._layer):
            self._reading.start(partial(read_file, path, self._layer.data), self._opened)
            self._refuse("Reading…", is_mistake=False)
        else:
            self._opened(None)

    def _opened(self, file: File | None) -> None:
        self._file = file
        axes = usual_axes(self._layer)
        if file and ("S" in file.axes) == self._layer.rgb:
            axes = file.axes
        if len(self.axes.text()) != len(axes):
            self.axes.setText(axes)
            self.per.setCurrentIndex(0)
        self._update()

    def _axes_typed(self) -> None:
        if self._layer and (not self.input or self.axes.text().upper() != self.input.axes):
            self._update()

    def _update(self) -> None:
        if self._layer is None or self._reading.is_busy:
            return
        try:
            input = Input.of(self._layer, self.axes.text().strip().upper(), self._file)
        except thframe.ThframeError as error:
            self._refuse(str(error))
            return
        self._list_channels(input.header())
        self.input = attrs.evolve(
            input, channel=self.channel.currentData(), per=self.per.currentData()
        )
        self._show_parts()
        self.changed.emit()

    def _list_channels(self, header: thframe.Image) -> None:
        choices: dict[str, Any] = {str(name): name for name in header.channel_choices}
        if header.axes.endswith("C"):  # by index, as a name such as 488 would be taken for one
            choices = {
                f"channel {name}" if isinstance(name, int) else f"{n}: {name}": n
                for n, name in enumerate(header.channel_choices)
            } | {"all channels": None}
        elif choices:
            choices = {"all colours": None} | choices
        if list(choices) != [self.channel.itemText(n) for n in range(self.channel.count())]:
            self.channel.clear()
            for text, channel in choices.items():
                self.channel.add(text, channel)

    def _refuse(self, reason: str, is_mistake: bool = True) -> None:
        self.input, self.reason, self.is_mistake = None, reason, is_mistake
        self._show_parts()
        self.changed.emit()

    def _show_parts(self) -> None:
        self.channel.setVisible(self.input is not None and self.channel.count() > 0)
        self._stack.setVisible(self._layer is not None and self._layer.ndim > 2)
