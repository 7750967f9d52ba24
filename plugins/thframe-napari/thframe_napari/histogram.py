"""thframe's histogram, with thresholds that can be dragged."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from qtpy.QtCore import QPointF, Qt, Signal
from qtpy.QtGui import QImage, QPainter, QPen
from qtpy.QtWidgets import QWidget

import thframe
from thframe_napari.jobs import Job
from thframe_napari.parts import tip

HEIGHT, DPI = 132, 84
LEFT, RIGHT, TOP, BOTTOM = 44, 10, 6, 34  # the margins, in the screen's points


class Drawing(NamedTuple):
    """A picture of a result, and the values at the two ends of its x axis."""

    result: thframe.Result
    rgba: Any
    ends: tuple[float, float]


def draw(result: thframe.Result, width: int, pixel_ratio: float) -> Drawing:
    figure = Figure((width / DPI, HEIGHT / DPI), DPI * pixel_ratio)
    canvas = FigureCanvasAgg(figure)
    figure.subplots_adjust(LEFT / width, BOTTOM / HEIGHT, 1 - RIGHT / width, 1 - TOP / HEIGHT)
    ax = thframe.plot.histogram(result, figure.add_subplot())
    ax.set_title("", loc="left")  # the widget has the status as text
    ax.set_ylabel("")
    ax.xaxis.labelpad = 1
    canvas.draw()
    return Drawing(result, np.array(canvas.buffer_rgba()), ax.get_xlim())


class Histogram(QWidget):
    """Drawn off the interface's thread. A drag moves the nearest threshold, or sets the first."""

    dragged = Signal(list, str)
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.drawing: Drawing | None = None
        self._result: thframe.Result | None = None
        self._job = Job(self, self.failed.emit)
        self._others: list[float] = []
        self._pointer: float | None = None
        self.setFixedHeight(HEIGHT)
        self.setMinimumWidth(2 * (LEFT + RIGHT))
        self.setCursor(Qt.CursorShape.SplitHCursor)
        self.setToolTip(tip("Drag a threshold to set your own."))

    def show_result(self, result: thframe.Result | None) -> None:
        self._result = result
        if result is None:
            self._job.drop()
            self._drawn(None)
        else:
            self._job.start(
                partial(draw, result, self.width(), self.devicePixelRatioF()), self._drawn
            )

    def _drawn(self, drawing: Drawing | None) -> None:
        self.drawing = drawing
        self.update()

    def resizeEvent(self, event: Any) -> None:
        self.show_result(self._result)

    def paintEvent(self, event: Any) -> None:
        if self.drawing is None:
            return
        height, width, _ = self.drawing.rgba.shape
        picture = QImage(self.drawing.rgba.data, width, height, QImage.Format.Format_RGBA8888)
        with QPainter(self) as painter:
            painter.drawImage(self.rect(), picture)
            if self._pointer is not None:
                painter.setPen(QPen(Qt.GlobalColor.red, 2))
                painter.drawLine(
                    QPointF(self._pointer, TOP), QPointF(self._pointer, HEIGHT - BOTTOM)
                )

    def mousePressEvent(self, event: Any) -> None:
        if self.drawing and event.button() == Qt.MouseButton.LeftButton:
            # The scale and the side are held, so that they cannot change under the pointer.
            self._pointer, self._held = event.position().x(), self.drawing
            value, result = self._value(), self._result or self._held.result
            self._others = sorted(result.thresholds, key=lambda cut: abs(cut - value))[1:]
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: Any) -> None:
        if self._pointer is not None:
            self._pointer = min(max(event.position().x(), LEFT), self.width() - RIGHT)
            self.update()
            if (value := self._value()) not in self._others:
                self.dragged.emit(sorted([value, *self._others]), self._held.result.foreground)

    def mouseReleaseEvent(self, event: Any) -> None:
        self._pointer = None
        self.update()

    def _value(self) -> float:
        """Return the value under the pointer, with no more digits than a pixel tells."""
        low, high = self._held.ends
        per_pixel = (high - low) / (self.width() - LEFT - RIGHT)
        digits = -int(np.floor(np.log10(per_pixel)))
        if self._held.result.histogram.values.dtype.kind != "f":
            digits = 0
        return round(float(low + ((self._pointer or 0) - LEFT) * per_pixel), digits)
