"""Small pieces of the interface that several panels use."""

import html
from collections.abc import Callable
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

ERROR_COLOUR = "#f0625d"


class Message(QLabel):
    """Wrapped text, which stays text even if a layer's name looks like HTML."""

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setWordWrap(True)
        self.setMinimumWidth(1)  # or a long path would widen the dock
        self.is_error = False
        self.say(text)

    def say(self, text: str, is_error: bool = False) -> None:
        if is_error != self.is_error:
            self.setStyleSheet(f"color: {ERROR_COLOUR}" if is_error else "")
        self.is_error = is_error
        self.setText(text)

    def complain(self, text: str) -> None:
        self.say(text, is_error=True)


class Menu(QComboBox):
    """A combo box that long names do not widen, and that scrolling past does not change."""

    def __init__(self, help: str = "") -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(5)
        self.setMaxVisibleItems(20)
        self.setToolTip(tip(help))

    def add(self, text: str, value: Any, help: str = "") -> None:
        self.addItem(text, value)
        self.setItemData(self.count() - 1, tip(help), Qt.ItemDataRole.ToolTipRole)

    def wheelEvent(self, event: Any) -> None:
        event.ignore()


def tip(text: str) -> str:
    """Return text as a tooltip that wraps."""
    return "".join(f"<p>{html.escape(part)}</p>" for part in text.split("\n\n") if part)


def button(text: str, help: str, clicked: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tip(help))
    made.clicked.connect(lambda: clicked())
    return made


def row(*widgets: QWidget, stretched: QWidget | None = None) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretched))
    return layout


def column(parent: QWidget, *parts: Any, margins: tuple[int, ...] = (0, 0, 0, 0)) -> QVBoxLayout:
    """Lay out widgets and rows, one below another."""
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(*margins)
    layout.setSpacing(3)
    for part in parts:
        (layout.addWidget if isinstance(part, QWidget) else layout.addLayout)(part)
    return layout
