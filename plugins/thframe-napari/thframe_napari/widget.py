"""The dock widget, which joins the panels."""

from functools import partial

import napari
from qtpy.QtCore import QSize
from qtpy.QtWidgets import QScrollArea, QTabWidget, QWidget

from thframe_napari import segmenting
from thframe_napari.choosing import ImageChooser
from thframe_napari.comparing import ComparePanel
from thframe_napari.jobs import Job
from thframe_napari.layers import add_applied
from thframe_napari.parts import Message, button, column, row
from thframe_napari.previewing import Previewer, count, describe
from thframe_napari.recipes import RecipePanel
from thframe_napari.saving import SavePanel
from thframe_napari.tuning import TunePanel

WIDTH, LABEL_WIDTH = 390, 54


class ThresholdWidget(QWidget):
    """Choose a recipe, see its mask, tune it to painted labels, and save it."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__()
        self._viewer = napari_viewer
        self.chooser, self.recipes = ImageChooser(napari_viewer), RecipePanel()
        self.previewer = Previewer(napari_viewer)
        self.compare = ComparePanel(lambda: self.previewer.view)
        self.tune, self.save = TunePanel(napari_viewer, self.previewer), SavePanel(self.previewer)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.recipes, "Recipe")
        self.tabs.addTab(self.compare, "Compare")
        self.tabs.addTab(_scrolling(self.tune), "Paint and tune")
        self.tabs.addTab(_scrolling(self.save), "Save")
        self.message = Message()
        self._applying = Job(self, self._apply_failed)
        self.applier = button(
            "Apply to all", "Segment all of the layer, into a new labels layer.", self._apply
        )
        for label in (*self.chooser.labels, self.recipes.label, self.previewer.label):
            label.setFixedWidth(LABEL_WIDTH)
        applying = row(self.applier, self.message, stretched=self.message)
        parts = self.chooser, self.recipes.heading, self.previewer, self.tabs, applying
        column(self, *parts, margins=(4, 2, 4, 4)).setStretchFactor(self.tabs, 1)
        self.setMinimumWidth(WIDTH)

        self.chooser.changed.connect(self.compare.clear)
        self.chooser.changed.connect(self._update)
        self.chooser.picked.connect(self.tune.show_paintings_of)
        self.recipes.changed.connect(self._update)
        self.recipes.failed.connect(self.previewer.status.complain)
        self.previewer.histogram.dragged.connect(self.recipes.set_thresholds)
        self.compare.picked.connect(self.recipes.load)
        self.tune.tuned.connect(self.recipes.load)
        self._update()

    def sizeHint(self) -> QSize:
        return QSize(WIDTH, 1000)

    def _update(self) -> None:
        input, recipe = self.chooser.input, self.recipes.recipe
        self.previewer.set(input, recipe)
        if recipe is None:
            self.previewer.status.complain(self.recipes.mistake)
        elif input is None:
            self.previewer.status.say(self.chooser.reason, self.chooser.is_mistake)
        self.save.refresh()
        self._enable()

    def _enable(self) -> None:
        is_ready = bool(self.chooser.input and self.recipes.recipe)
        self.applier.setEnabled(is_ready and not self._applying.is_busy)

    def _apply(self) -> None:
        if (input := self.chooser.input) and (recipe := self.recipes.recipe):
            self.message.say(f"Applying to {input.layer.name}…")
            work = partial(segmenting.apply, input, recipe, self.previewer.shows.currentText())
            self._applying.start(work, self._applied)
            self._enable()

    def _applied(self, applied: segmenting.Applied) -> None:
        self.previewer.layers.hide(stand_in=add_applied(self._viewer, applied))
        counted = "" if applied.table is None else f"{count(applied.table)}. "
        self.message.say(counted + describe(applied.segmentation))
        self._enable()

    def _apply_failed(self, cause: str) -> None:
        self.message.complain(cause)
        self._enable()


def _scrolling(panel: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(panel)
    area.setWidgetResizable(True)
    return area
