"""Editors of one plain value. Each has `value`, `set` and the signal `changed`."""

import math
import re
from contextlib import suppress
from typing import Any, get_args

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QAbstractSpinBox, QCheckBox, QLineEdit, QWidget

import thframe
from thframe_napari.parts import Menu, column, row

_NUMBER_AND_UNIT = re.compile(r"\s*([-+]?[\d.]*\d(?:e[-+]?\d{1,2})?)(\D.*)?")
_SIGNS = {"minimum": "≥", "above": ">", "maximum": "≤", "below": "<"}
_UNITS = {thframe.Length: "px, µm", thframe.Size: "px, µm²"}


class Flag(QCheckBox):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.clicked.connect(self.changed)

    def value(self) -> bool:
        return self.isChecked()

    def set(self, value: bool) -> None:
        self.setChecked(bool(value))


class OneOf(Menu):
    changed = Signal()

    def __init__(self, choices: tuple[Any, ...]) -> None:
        super().__init__()
        self._choices = choices
        self.addItems([str(choice) for choice in choices])
        self.activated.connect(self.changed)

    def value(self) -> Any:
        return self._choices[self.currentIndex()]

    def set(self, value: Any) -> None:
        self.setCurrentIndex(self._choices.index(value) if value in self._choices else 0)


class SomeOf(QWidget):
    changed = Signal()

    def __init__(self, choices: tuple[Any, ...]) -> None:
        super().__init__()
        self._flags = {choice: Flag() for choice in choices}
        for choice, flag in self._flags.items():
            flag.setText(str(choice))
            flag.changed.connect(self.changed)
        column(self, row(*self._flags.values()))

    def value(self) -> list[Any]:
        return [choice for choice, flag in self._flags.items() if flag.value()]

    def set(self, value: list[Any] | None) -> None:
        for choice, flag in self._flags.items():
            flag.set(choice in (value or ()))


class Text(QLineEdit):
    """A value as it is written in a recipe, so that no digit or unit is lost."""

    changed = Signal()

    def __init__(self, option: thframe.Option) -> None:
        super().__init__()
        self._option = option
        self.setMaxLength(1 << 24)
        self.setPlaceholderText("not set")
        self.editingFinished.connect(self.changed)

    def value(self) -> Any:
        return self.text() if self._option.type is str else self._option.parse(self.text())

    def set(self, value: Any) -> None:
        self.setText("" if value is None else self._option.format(value))
        with suppress(thframe.RecipeError):
            is_text = isinstance(value, str)
            if is_text and (self._option.type is str or self._option.parse(value) == value):
                self.setText(value)  # it needs no quotes
        self.setCursorPosition(0)


class Number(QAbstractSpinBox):
    """A `Text` with arrows, which step its number within the limits and keep its unit."""

    changed = Signal()

    def __init__(self, option: thframe.Option) -> None:
        super().__init__()
        self._option, self._text = option, Text(option)
        self.setLineEdit(self._text)
        self.value, self.set = self._text.value, self._text.set
        self.editingFinished.connect(self.changed)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def stepEnabled(self) -> Any:
        return self.StepEnabledFlag.StepUpEnabled | self.StepEnabledFlag.StepDownEnabled

    def stepBy(self, steps: int) -> None:
        if not (match := _NUMBER_AND_UNIT.fullmatch(self.text())):
            return
        number, unit = 0.0, match[2] or ""
        with suppress(ValueError):
            number = float(match[1])
        step = 10.0 ** (math.floor(math.log10(abs(number) or 1)) - 1)  # the second digit
        if not unit and float not in _members(self._option):
            step = max(step, 1)
        number, limits = number + steps * step, {} if unit else self._option.limits
        number = min(max(number, limits.get("minimum", -math.inf)), limits.get("maximum", math.inf))
        if limits.get("above", -math.inf) < number < limits.get("below", math.inf):
            self._text.setText(f"{number:.12g}{unit}")
            self.changed.emit()

    def wheelEvent(self, event: Any) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


def is_number(option: thframe.Option) -> bool:
    return any(kind in (int, float, *_UNITS) for kind in _members(option))


def limits_and_units(option: thframe.Option) -> str:
    """Say in a few signs what a number may be."""
    limits, kinds = option.limits, _members(option)
    words = [f"{_SIGNS[limit]} {number:g}" for limit, number in limits.items()]
    if limits.keys() == {"minimum", "maximum"}:
        words = [f"{limits['minimum']:g} to {limits['maximum']:g}"]
    if units := [text for kind, text in _UNITS.items() if kind in kinds]:
        words = ["scales"] * (float in kinds) + units
    return ", ".join(words)


def _members(option: thframe.Option) -> tuple[Any, ...]:
    return get_args(option.type) or (option.type,)
