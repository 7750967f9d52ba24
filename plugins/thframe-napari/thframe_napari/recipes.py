"""Choose a recipe, and change it."""

from pathlib import Path

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QFileDialog, QLabel, QScrollArea, QWidget

import thframe
from thframe_napari.forms import Form
from thframe_napari.parts import Menu, button, column, row

FILES = "Recipes (*.yaml *.yml)"
#: What is changed most often comes first.
FIRST = ("selector", "foreground", "classes", "prepare", "refine", "objects")


class RecipePanel(QScrollArea):
    """The controls of a recipe. `heading` holds the menu, to be placed apart from them.

    Attributes:
        recipe: What the controls say, or None while they have the `mistake`.
    """

    changed = Signal()
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.recipe: thframe.Recipe | None = None
        self.mistake = self._name = ""
        self._recipes = {name: thframe.load_recipe(name) for name in thframe.shipped_recipes()}
        self.menu = Menu("A shipped recipe, or one that you opened, edited or tuned.")
        for name, recipe in self._recipes.items():
            self.menu.add(name, name, recipe.description)
        self.menu.textActivated.connect(self.choose)
        self.opener = button("Open…", "Load a recipe from a YAML file.", self._open)
        self.label = QLabel("Recipe")
        self.heading = row(self.label, self.menu, self.opener, stretched=self.menu)

        options = {option.name: option for option in thframe.options_of(thframe.Recipe)}
        order = dict.fromkeys([*FIRST, *(name for name in options if name != "description")])
        self.form = Form(options[name] for name in [*order, "description"])
        self.form.controls["selector"].opener.setChecked(True)
        self.form.changed.connect(self._edited)
        column(page := QWidget(), self.form, margins=(4, 4, 4, 4)).addStretch()
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.choose("auto")

    def choose(self, name: str) -> None:
        self._name = name.removesuffix(", edited")
        self.menu.setCurrentText(name)
        self.form.set(self._recipes[name].to_dict())
        self._read()

    def load(self, name: str, recipe: thframe.Recipe) -> None:
        """Show a recipe from elsewhere. It joins the menu, and takes no other's place."""
        number, free = 1, name
        while self._recipes.get(free, recipe) != recipe:
            free = f"{name} {(number := number + 1)}"
        self._keep(free, recipe)
        self.choose(free)

    def set_thresholds(self, thresholds: list[float], foreground: str) -> None:
        """Cut at the user's own values, on the side that was shown. The steps stay."""
        controls = self.form.controls
        controls["selector"].set({"use": "fixed", "thresholds": thresholds})
        controls["classes"].set(len(thresholds) + 1)
        controls["foreground"].set(foreground)
        self._edited()

    def _open(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open a recipe", "", FILES)[0]:
            try:
                self.load(Path(path).name, thframe.load_recipe(Path(path)))
            except thframe.ThframeError as error:
                self.failed.emit(str(error))

    def _edited(self) -> None:
        before = self.recipe
        self._read()
        if self.recipe and self.recipe != before:
            self._keep(f"{self._name}, edited", self.recipe)  # to come back to

    def _keep(self, name: str, recipe: thframe.Recipe) -> None:
        if name not in self._recipes:
            self.menu.insertItem(0, name)
        self._recipes[name] = recipe
        self.menu.setCurrentText(name)

    def _read(self) -> None:
        before = self.recipe, self.mistake
        try:
            self.recipe, self.mistake = thframe.load_recipe(self.form.value()), ""
        except thframe.ThframeError as error:
            self.recipe, self.mistake = None, str(error).removeprefix("recipe: ")
        if (self.recipe, self.mistake) != before:
            self.changed.emit()
