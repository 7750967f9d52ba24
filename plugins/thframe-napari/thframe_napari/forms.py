"""Controls for a recipe, generated from the options that its components declare.

Like the editors in `fields`, each has `value`, `set` and the signal `changed`.
"""

import inspect
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Literal, get_args, get_origin

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QLabel, QToolButton, QWidget

import thframe
from thframe_napari import fields
from thframe_napari.parts import Menu, column, row, tip

LABEL_WIDTH, INDENT, HINT_WIDTH = 96, 12, 92
NONE = "none"


class Form(QWidget):
    """A control for each option."""

    changed = Signal()

    def __init__(self, options: Iterable[thframe.Option], indent: int = 0) -> None:
        super().__init__()
        self._options = list(options)
        self.controls: dict[str, Any] = {o.name: _control(o) for o in self._options}
        layout = column(self, margins=(indent, 0, 0, 0))
        for option in self._options:
            control, label = self.controls[option.name], QLabel(option.name.replace("_", " "))
            control.changed.connect(self.changed)
            label.setMinimumWidth(LABEL_WIDTH - indent)
            for widget in (label, control):
                widget.setToolTip(tip(f"{option.doc}\n\nTakes {option.accepts}."))
            if isinstance(control, Slot | Steps):  # what they hold gets the whole width
                control.heading.insertWidget(0, label)
                layout.addWidget(control)
            else:
                layout.addLayout(row(label, control, *_hint(control, option), stretched=control))

    def value(self) -> dict[str, Any]:
        return {name: control.value() for name, control in self.controls.items()}

    def set(self, values: Mapping[str, Any]) -> None:
        """Show the given values, and the defaults of all other options."""
        for option in self._options:
            self.controls[option.name].set(values.get(option.name, option.parse(option.default)))


class Slot(QWidget):
    """A choice of one component of a kind, with its options below."""

    changed = Signal()

    def __init__(self, base: type[thframe.Component], is_optional: bool = False) -> None:
        super().__init__()
        self._base, self._name = base, ""
        self.menu = _menu_of(base, *[NONE] * is_optional)
        self.menu.activated.connect(self._choose)
        self.opener = _tool("", "Show or hide the options")
        self.opener.setCheckable(True)
        self.opener.toggled.connect(self._open)
        self.form = Form([])
        self.heading = row(self.menu, self.opener, stretched=self.menu)
        self._layout = column(self, self.heading, self.form)

    def value(self) -> dict[str, Any] | None:
        return {"use": self._name, **self.form.value()} if self._name != NONE else None

    def set(self, value: Mapping[str, Any] | str | None) -> None:
        options = value if isinstance(value, Mapping) else {"use": value or NONE}
        if options["use"] != self._name:
            self._name, old = options["use"], self.form
            component = thframe.components(self._base).get(self._name)
            self.form = Form(thframe.options_of(component) if component else [], INDENT)
            self.form.changed.connect(self.changed)
            self._layout.replaceWidget(old, self.form)
            _discard(old)
            if self.menu.findText(self._name) < 0:  # registered in the console just now
                self.menu.addItem(self._name)
            self.menu.setCurrentText(self._name)
            self.menu.setToolTip(self.menu.currentData(Qt.ItemDataRole.ToolTipRole) or "")
            self.opener.setEnabled(bool(self.form.controls))
            self._open(self.opener.isChecked())
        self.form.set(options)

    def _choose(self) -> None:
        if self.menu.currentText() != self._name:
            self.set(self.menu.currentText())
            self.opener.setChecked(True)
            self.changed.emit()

    def _open(self, is_open: bool) -> None:
        self.form.setVisible(is_open and bool(self.form.controls))
        self.opener.setText(("▾" if is_open else "▸") if self.form.controls else "")


class Steps(QWidget):
    """A list of components, which can be added, removed and reordered."""

    changed = Signal()

    def __init__(self, base: type[thframe.Component]) -> None:
        super().__init__()
        self._base = base
        self.slots: list[Slot] = []
        self.adder = _menu_of(base, "add…")
        self.adder.activated.connect(self._add_chosen)
        self.heading = row(self.adder, stretched=self.adder)
        listed = QWidget()
        self._list = column(listed, margins=(INDENT, 0, 0, 0))
        column(self, self.heading, listed)

    def value(self) -> list[Any]:
        return [slot.value() for slot in self.slots]

    def set(self, values: list[Any] | None) -> None:
        while self.slots:
            _discard(self.slots.pop())
        for value in values or ():
            self._append(value)

    def _append(self, value: Any) -> Slot:
        slot = Slot(self._base)
        slot.set(value)
        slot.changed.connect(self.changed)
        for sign, help, act in (
            ("↑", "Move up", partial(self._move, slot, -1)),
            ("↓", "Move down", partial(self._move, slot, 1)),
            ("✕", "Remove", partial(self._remove, slot)),
        ):
            slot.heading.addWidget(tool := _tool(sign, help))
            tool.clicked.connect(lambda _=False, act=act: act())
        self.slots.append(slot)
        self._list.addWidget(slot)
        return slot

    def _add_chosen(self, index: int) -> None:
        if index:
            self._append(self.adder.itemText(index)).opener.setChecked(True)
            self.adder.setCurrentIndex(0)
            self.changed.emit()

    def _move(self, slot: Slot, by: int) -> None:
        place = max(self.slots.index(slot) + by, 0)
        self.slots.remove(slot)
        self.slots.insert(place, slot)
        self._list.removeWidget(slot)
        self._list.insertWidget(self.slots.index(slot), slot)
        self.changed.emit()

    def _remove(self, slot: Slot) -> None:
        self.slots.remove(slot)
        _discard(slot)
        self.changed.emit()


def _control(option: thframe.Option) -> QWidget:
    kind, members = option.type, get_args(option.type)
    if get_origin(kind) in (tuple, list):
        if _is_component(members[0]):
            return Steps(members[0])
        if get_origin(members[0]) is Literal and members[-1] is ...:
            return fields.SomeOf(get_args(members[0]))
        return fields.Text(option)
    if _is_component(kind):
        return Slot(kind)
    if members[1:] == (type(None),) and _is_component(members[0]):
        return Slot(members[0], is_optional=True)
    if get_origin(kind) is Literal:
        return fields.OneOf(members)
    if kind is bool:
        return fields.Flag()
    is_number = get_origin(kind) is not dict and fields.is_number(option)
    return fields.Number(option) if is_number else fields.Text(option)


def _is_component(kind: Any) -> bool:
    return inspect.isclass(kind) and not get_origin(kind) and issubclass(kind, thframe.Component)


def _hint(control: QWidget, option: thframe.Option) -> list[QLabel]:
    if not isinstance(control, fields.Number):
        return []
    hint = QLabel(fields.limits_and_units(option))
    hint.setMinimumWidth(HINT_WIDTH)
    hint.setStyleSheet("color: #989ea6; font-size: 8pt")
    return [hint]


def _menu_of(base: type[thframe.Component], *first: str) -> Menu:
    menu = Menu()
    menu.addItems(list(first))
    for name, component in thframe.components(base).items():
        menu.add(name, name, inspect.cleandoc(component.__doc__ or ""))
    return menu


def _tool(sign: str, help: str) -> QToolButton:
    tool = QToolButton()
    tool.setText(sign)
    tool.setToolTip(help)
    tool.setFixedWidth(22)
    return tool


def _discard(widget: QWidget) -> None:
    widget.blockSignals(True)  # a field that loses the focus reports a change
    widget.hide()
    widget.deleteLater()
