"""Keep the preview in step with the recipe and the view."""

from functools import partial

import napari
from qtpy.QtCore import QTimer, Signal
from qtpy.QtWidgets import QCheckBox, QLabel, QWidget

import thframe
from thframe_napari import segmenting
from thframe_napari.histogram import Histogram
from thframe_napari.inputs import Input
from thframe_napari.jobs import Job
from thframe_napari.layers import PreviewLayers
from thframe_napari.parts import Menu, Message, column, row, tip
from thframe_napari.segmenting import Preview, Table
from thframe_napari.views import View

#: napari has no event for a change of the visible part, so it is looked at this often.
FOLLOW_MS = 200
IMAGES = {
    "prepared": "Show the image after the prepare steps, which is what is thresholded.",
    "surface": "Show the threshold at each pixel.",
}


class Previewer(QWidget):
    """The histogram, the status, and the choice of what to show as layers."""

    #: The layers have a new result.
    shown = Signal()

    def __init__(self, viewer: napari.Viewer) -> None:
        super().__init__()
        self._viewer, self.layers = viewer, PreviewLayers(viewer)
        self.input: Input | None = None
        self.recipe: thframe.Recipe | None = None
        self.view: View | None = None
        self.preview: Preview | None = None
        self.histogram, self.status = Histogram(), Message()
        self.status.setMinimumHeight(2 * self.status.fontMetrics().lineSpacing() + 12)
        self.histogram.failed.connect(self.status.complain)
        self._job, self._measuring = Job(self, self._failed), Job(self, self.status.complain)
        self._usual = ""

        self.shows = Menu("The foreground, its numbered objects, or each pixel's class.")
        self.shows.addItems(list(segmenting.LABELS))
        self.shows.activated.connect(self._run)
        self.images = {name: QCheckBox(name) for name in IMAGES}
        for name, box in self.images.items():
            box.setToolTip(tip(IMAGES[name]))
            box.toggled.connect(self._run)
        self.label = QLabel("Show")
        choices = row(self.label, self.shows, *self.images.values(), stretched=self.shows)
        column(self, choices, self.histogram, self.status)

        viewer.dims.events.point.connect(self._follow)
        timer = QTimer(self)
        timer.timeout.connect(self._tick)
        timer.start(FOLLOW_MS)

    @property
    def is_busy(self) -> bool:
        return self._job.is_busy

    def set(self, input: Input | None, recipe: thframe.Recipe | None) -> None:
        """Preview these. Without a recipe the last preview stays, for the user to go on from."""
        self.input, self.recipe = input, recipe
        if recipe and (usual := _usually_shown(recipe)) != self._usual:
            self._usual = usual
            self.shows.setCurrentText(usual)
        self._look()
        self._run()
        if self.preview and self.preview.view.input is not input and not (input and recipe):
            self._clear()

    def _look(self) -> bool:
        """Take the present view, and say whether it is a new one."""
        view, dimensions = None, self.recipe.dimensions if self.recipe else 2
        if self.input and self.input.layer in self._viewer.layers:
            view = View.shown(self.input, self._viewer.dims, dimensions)
        if is_new := view != self.view:  # an equal one would read its pixels again
            self.view = view
        return is_new

    def _tick(self) -> None:
        if self.is_busy:  # not at once, or the status would flicker with each quick change
            self.status.say("Working…")
        self._follow()

    def _follow(self) -> None:
        if self._look():
            self._run(is_asked=False)

    def _run(self, *_: object, is_asked: bool = True) -> None:
        self._measuring.drop()
        if self.view is None or self.recipe is None:
            self._job.drop()
            return
        if is_asked:
            self.layers.reveal()
        images = [name for name, box in self.images.items() if box.isChecked()]
        work = partial(segmenting.preview, self.view, self.recipe, self.shows.currentText(), images)
        self._job.start(work, self._show)

    def _show(self, preview: Preview) -> None:
        self.preview = preview
        self.status.say(describe(preview.segmentation, _extent(preview.view)))
        self.layers.show(preview)
        self.histogram.show_result(preview.segmentation.result)
        if preview.shows == "objects":
            work = partial(thframe.region_table, preview.segmentation)
            self._measuring.start(work, self._measured)
        self.shown.emit()

    def _measured(self, table: Table) -> None:
        self.layers.set_features(table)
        self.status.say(f"{count(table)}. {self.status.text()}")

    def _failed(self, cause: str) -> None:
        self._clear()
        self.status.complain(cause)

    def _clear(self) -> None:
        self.preview = None
        self.layers.clear()
        self.histogram.show_result(None)


def describe(segmentation: thframe.Segmentation, *notes: str) -> str:
    """Return the thresholds, the status and the notes."""
    result = segmentation.result
    cuts = ", ".join(f"{cut:.6g}" for cut in result.thresholds)
    noun = "Median threshold" if result.local else "Threshold" + "s" * (len(result.thresholds) > 1)
    where = " in the middle of the stack" * (len(segmentation.results) > 1)
    meaning = f" ({result.units})" if result.units else f", for {result.foreground} objects"
    sentences = [f"{noun} {cuts}{where}{meaning}"] if cuts else []
    if result.status != "ok":
        sentences.append(f"{result.status.replace('-', ' ')}: {result.reason}")
    sentences += [*result.notes, *filter(None, notes)]
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences)


def count(table: Table) -> str:
    objects = len(table["region"])
    return f"{objects:,} object{'s' * (objects != 1)}"


def _extent(view: View) -> str:
    if view.is_whole:
        return ""
    coarse = ", at a lower resolution" * view.is_coarse
    return f"from what is in view alone{coarse}"


def _usually_shown(recipe: thframe.Recipe) -> str:
    return "objects" if recipe.has_own_objects else "mask" if recipe.classes == 2 else "classes"
