"""One real viewer for all the tests, and a user who works the widget with mouse and keys."""

import subprocess
import sys

import napari
import pytest
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog

import thframe

PATIENCE_MS = 120_000  # kernels may have to be compiled


@pytest.fixture(scope="session")
def shared_viewer(qapp):
    viewer = napari.Viewer()
    viewer.window.resize(1366, 740)
    yield viewer
    viewer.close()


@pytest.fixture
def viewer(shared_viewer):
    yield shared_viewer
    shared_viewer.layers.clear()
    shared_viewer.dims.ndisplay = 2


@pytest.fixture
def widget(viewer):
    dock, widget = viewer.window.add_plugin_dock_widget("thframe-napari", "Threshold")
    yield widget
    viewer.window.remove_dock_widget(dock)
    widget.deleteLater()


@pytest.fixture(scope="session")
def sample():
    return thframe.sample.sample()


@pytest.fixture
def cells(sample):
    return sample[0].copy()


@pytest.fixture
def user(viewer, widget, qtbot, monkeypatch):
    return User(viewer, widget, qtbot, monkeypatch)


class User:
    def __init__(self, viewer, widget, qtbot, monkeypatch):
        self.viewer, self.widget, self.qtbot, self.monkeypatch = viewer, widget, qtbot, monkeypatch
        self.controls, self.status = widget.recipes.form.controls, widget.previewer.status

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        self.wait(lambda: not self.widget.previewer.is_busy and self.status.text() != "Reading…")

    def preview(self):
        self.settle()
        assert not self.status.is_error, self.status.text()
        return self.viewer.layers["preview"]

    def pick(self, menu, text):
        index = menu.findText(text)
        assert index >= 0, text
        menu.setCurrentIndex(index)
        menu.activated.emit(index)
        menu.textActivated.emit(text)

    def recipe(self, name):
        self.pick(self.widget.recipes.menu, name)

    def type(self, field, text):
        field.selectAll()
        self.qtbot.keyClicks(field, text)
        self.qtbot.keyClick(field, Qt.Key.Key_Return)

    def click(self, button):
        assert button.isEnabled()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def with_file(self, button, path):
        for dialog in ("getOpenFileName", "getSaveFileName"):
            self.monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), ""))
        self.click(button)

    def apply(self):
        self.click(self.widget.applier)
        self.wait(self.widget.applier.isEnabled)
        assert not self.widget.message.is_error, self.widget.message.text()
        return self.viewer.layers[-1]

    def run(self, words, folder):
        assert words[0] == "thframe"
        subprocess.run([sys.executable, "-m", *words], cwd=folder, check=True)
