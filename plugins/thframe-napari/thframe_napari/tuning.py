"""Paint, and tune a recipe to what was painted."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import napari
import numpy as np
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox, QProgressBar, QWidget

import thframe
from thframe_napari import painting
from thframe_napari.jobs import Job
from thframe_napari.layers import add_labels, colormap
from thframe_napari.painting import BACKGROUND, OBJECT, Painting
from thframe_napari.parts import Message, button, column, row, tip
from thframe_napari.previewing import Previewer
from thframe_napari.views import View

HELP = "Scribble on objects and background, or correct the mask, on one image or several."
COLOURS = "#ffe600", "#ff3dce"  # both show on the preview's blue


class TunePanel(QWidget):
    tuned = Signal(str, object)
    _progressed = Signal(int)

    def __init__(self, viewer: napari.Viewer, previewer: Previewer) -> None:
        super().__init__()
        self._viewer, self._previewer = viewer, previewer
        self._paintings: list[Painting] = []
        self._stop = threading.Event()
        self.destroyed.connect(lambda _=None, stop=self._stop: stop.set())
        self._job = Job(self, self._failed)
        self.message, self.listing = Message(), Message(HELP)

        def action(text: str, help: str, act: Callable[[View], None]) -> Any:
            return button(text, help, partial(self._on_view, act))

        self.object = action(
            "Paint object", "Scribble inside objects.", partial(self._scribble, OBJECT)
        )
        self.background = action(
            "Paint background", "Scribble beside them.", partial(self._scribble, BACKGROUND)
        )
        self.corrector = action(
            "Correct the mask", "Copy the preview, to paint and erase in it.", self._correct
        )
        self.adopter = action(
            "Use selected labels", "Take the selected layer as this image's mask.", self._adopt
        )
        self.starter = action("Tune", "Find a recipe that gives what you painted.", self._start)
        self.stopper = button("Stop", "Stop, and load the best recipe so far.", self._stop.set)
        self.keeps_steps = QCheckBox("Keep the recipe's steps, and tune only their options")
        self.keeps_steps.setToolTip(tip("Otherwise, tuning starts afresh."))
        self.progress = QProgressBar()
        self._progressed.connect(self.progress.setValue)
        column(
            self,
            self.listing,
            row(self.object, self.background),
            row(self.corrector, self.adopter),
            self.keeps_steps,
            row(self.starter, self.progress, self.stopper, stretched=self.progress),
            self.message,
            margins=(4, 4, 4, 4),
        ).addStretch()
        viewer.layers.events.removed.connect(self._list)
        viewer.layers.events.inserted.connect(self._list)
        self._set_running(False)

    @property
    def paintings(self) -> list[Painting]:
        return [each for each in self._paintings if each.layer in self._viewer.layers]

    def show_paintings_of(self, image: Any) -> None:
        for each in self.paintings:
            each.layer.visible = each.view.input.layer == image

    def _on_view(self, act: Callable[[View], None]) -> None:
        try:
            if self._previewer.view is None:
                raise thframe.InputError("Choose an image first.")
            self.message.say("")
            act(self._previewer.view)
        except thframe.ThframeError as error:
            self.message.complain(str(error))

    def _scribble(self, label: int, shown: View) -> None:
        view = painting.view_to_scribble_on(shown)
        if (layer := self._layer_over(view, is_scribbles=True)) is None:
            blank = np.zeros(painting.mask_shape(view), np.uint8)
            layer = self._add(blank, view, is_scribbles=True)
            layer.colormap, layer.opacity = colormap(*COLOURS), 0.8
        self._take_brush(layer, label)

    def _correct(self, view: View) -> None:
        if (layer := self._layer_over(view, is_scribbles=False)) is None:
            preview = self._previewer.preview
            if preview is None or preview.view != painting.at_full_resolution(view):
                raise thframe.InputError("There is no mask to correct yet.")
            layer = self._add(preview.segmentation.mask.astype(np.uint8), view, is_scribbles=False)
            layer.colormap = colormap(COLOURS[0])
        self._previewer.layers.hide()
        self._take_brush(layer, OBJECT)

    def _adopt(self, shown: View) -> None:
        layer, view = self._viewer.layers.selection.active, View.whole(shown.input)
        if not isinstance(layer, napari.layers.Labels) or layer == self._previewer.layers.labels:
            raise thframe.InputError("Select a labels layer of your own in the list of layers.")
        if layer.data.shape not in (shown.input.shape, painting.mask_shape(view)):
            raise thframe.InputError(
                f"{layer.name} has the shape {layer.data.shape}, but the image {shown.input.shape}."
            )
        if np.prod(layer.data.shape) > painting.MOST_PIXELS:
            raise thframe.InputError(f"{layer.name} is too large to tune on; correct a part of it.")
        if all(each.layer != layer for each in self._paintings):
            self._paintings.append(Painting(layer, view, is_scribbles=False))
        self._list()

    def _layer_over(self, view: View, is_scribbles: bool) -> Any:
        for each in self.paintings:
            is_here = each.view.input.layer == view.input.layer and each.view.window == view.window
            if is_here and each.is_scribbles == is_scribbles:
                return each.layer
        return None

    def _add(self, labels: Any, view: View, is_scribbles: bool) -> Any:
        name = f"{view.input.layer.name} {'scribbles' if is_scribbles else 'corrected'}"
        layer = add_labels(self._viewer, view.on_all_channels(labels), view, name, is_mask=False)
        self._paintings.append(Painting(layer, view, is_scribbles))
        self._list()
        return layer

    def _take_brush(self, layer: Any, label: int) -> None:
        self._viewer.layers.selection.active = layer
        layer.visible, layer.selected_label, layer.mode = True, label, "paint"

    def _list(self) -> None:
        self._paintings = self.paintings
        names = ", ".join(each.layer.name for each in self._paintings)
        self.listing.say(f"Tunes on: {names}" if names else HELP)

    def _start(self, view: View) -> None:
        if not self.paintings:
            raise thframe.InputError("Paint some objects and some background first.")
        start = self._previewer.recipe if self.keeps_steps.isChecked() else None
        if self.keeps_steps.isChecked() and start is None:
            raise thframe.RecipeError("Mend the recipe first, or tune without keeping its steps.")
        self._stop.clear()
        self._set_running(True)
        self.message.say("Tuning…")
        work = partial(painting.tune, self.paintings, view.input, start, self._report)
        self._job.start(work, self._show)

    def _report(self, fraction: float) -> bool:
        if not self._stop.is_set():
            self._progressed.emit(round(100 * fraction))
        return self._stop.is_set()

    def _show(self, tuned: thframe.Tuned) -> None:
        self._set_running(False)
        scores = ", ".join(f"{name} {score:.3f}" for name, score in tuned.baselines.items())
        estimate = f"Estimated {tuned.metric} on unseen images: {tuned.score:.3f} ({scores})."
        self.message.say("\n".join([estimate, *(f"Note: {note}." for note in tuned.notes)]))
        self.tuned.emit("tuned", tuned.recipe)
        self._previewer.layers.reveal()

    def _failed(self, cause: str) -> None:
        self._set_running(False)
        self.message.complain(cause)

    def _set_running(self, is_running: bool) -> None:
        self.progress.setValue(0)
        self.progress.setTextVisible(is_running)
        self.starter.setEnabled(not is_running)
        self.stopper.setEnabled(is_running)
