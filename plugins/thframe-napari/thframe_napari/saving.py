"""Save the recipe and the measurements, and show the command that does the same."""

import os
import shlex
import subprocess
from functools import partial
from pathlib import Path

from qtpy.QtCore import QSaveFile
from qtpy.QtWidgets import QApplication, QFileDialog, QPlainTextEdit, QWidget

import thframe
from thframe_napari.inputs import Input, file_of
from thframe_napari.jobs import Job
from thframe_napari.parts import Message, button, column, row
from thframe_napari.previewing import Previewer, count
from thframe_napari.recipes import FILES
from thframe_napari.segmenting import segment_all

UNSAVED = "Save the recipe, to see the command that gives this mask on a folder."


def command(input: Input, recipe: Path, has_objects: bool) -> str:
    """Return the `thframe run` command for the folder of the layer's file, or for `images`."""
    source = input.layer.source.path
    folder = Path(source).absolute().parent if source and Path(source).exists() else "images"
    told = input.file.axes if input.file else "YXS" if "S" in input.axes else "YX"
    options = {
        "--channel": input.channel,
        "--axes": None if input.axes == told else input.axes,
        "--pixel-size": input.pixel_size_text(),
        "--per": None if input.per == "file" else input.per,
    }
    words = ["thframe", "run", str(folder), "-r", str(recipe.absolute()), "-o", "thframe-out"]
    for option, value in options.items():
        words += [] if value is None else [option, str(value)]
    words += ["--label-image", "--regions"] * has_objects
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def save_table(input: Input, recipe: thframe.Recipe, path: Path) -> str:
    thframe.write_columns(path, table := thframe.region_table(segment_all(input, recipe)))
    return f"Saved {count(table)} in {path.name}."


class SavePanel(QWidget):
    def __init__(self, previewer: Previewer) -> None:
        super().__init__()
        self._previewer = previewer
        self._saved: tuple[thframe.Recipe, Path] | None = None
        self.message, self.warning = Message(), Message()
        self._job = Job(self, self._table_failed)
        self.recipe = button("Save recipe…", "Write the recipe as YAML.", self._save_recipe)
        self.table = button(
            "Save table…", "Measure the objects of the whole layer, as CSV.", self._save_table
        )
        self.command = QPlainTextEdit()
        self.command.setReadOnly(True)
        self.command.setPlaceholderText(UNSAVED)
        self.command.setMaximumHeight(110)
        self.copier = button("Copy command", "Copy it to the clipboard.", self._copy)
        buttons = row(self.recipe, self.table, self.copier)
        parts = buttons, self.message, self.command, self.warning
        column(self, *parts, margins=(4, 4, 4, 4)).addStretch()
        previewer.shows.activated.connect(self.refresh)

    def refresh(self) -> None:
        """Show a command only while it gives the mask that the viewer would."""
        input, recipe, text = self._previewer.input, self._previewer.recipe, ""
        if input and self._saved and self._saved[0] == recipe:
            text = command(input, self._saved[1], self._previewer.shows.currentText() == "objects")
        self.command.setPlainText(text)
        self.copier.setEnabled(bool(text))
        self.recipe.setEnabled(recipe is not None)
        self.table.setEnabled(bool(input and recipe) and not self._job.is_busy)
        self.warning.say("")
        if input and not input.file and file_of(input.layer):
            self.warning.complain(
                "The layer's pixels are not those that thframe reads from its file, so the "
                "command may give another mask."
            )
        self.warning.setVisible(self.warning.is_error)

    def _ask(self, title: str, name: str, files: str) -> Path | None:
        """Ask for a file. The dialog asks before an existing one is replaced."""
        path = QFileDialog.getSaveFileName(self, title, name, files)[0]
        return Path(path) if path else None

    def _save_recipe(self) -> None:
        recipe, last = self._previewer.recipe, self._saved[1] if self._saved else "recipe.yaml"
        if recipe and (path := self._ask("Save the recipe", str(last), FILES)):
            file = QSaveFile(str(path))  # whole or not at all
            if file.open(QSaveFile.OpenModeFlag.WriteOnly):
                file.write(recipe.to_yaml().encode())
                if file.commit():
                    self._saved = recipe, path
                    self.refresh()
                    self.message.say(f"Saved {path.name}.")
                    return
            self.message.complain(f"{path} cannot be written: {file.errorString()}")

    def _save_table(self) -> None:
        input, recipe = self._previewer.input, self._previewer.recipe
        if input and recipe and (path := self._ask("Save the table", "objects.csv", "CSV (*.csv)")):
            self.message.say("Measuring…")
            self._job.start(partial(save_table, input, recipe, path), self._table_saved)
            self.refresh()

    def _table_saved(self, words: str) -> None:
        self.message.say(words)
        self.refresh()

    def _table_failed(self, cause: str) -> None:
        self.message.complain(cause)
        self.refresh()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.command.toPlainText())
