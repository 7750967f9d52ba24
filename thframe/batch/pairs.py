"""Find a data set's files, and pair each image with its mask."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from thframe.batch.inputs import find_inputs
from thframe.core.errors import RecipeError
from thframe.formats import is_table
from thframe.io.detection import split_number, stem_of

_FIELD = re.compile(r"\{(\w*)\}")
_FIELDS: dict[str, Callable[[Path], str]] = {
    "stem": stem_of,
    "name": lambda image: image.name,
    "folder": lambda image: image.parent.name,
}


def find_files(patterns: Sequence[str], folder: Path, tables: bool) -> list[Path]:
    """Return what some files, folders and patterns stand for, each once."""
    found: dict[Path, None] = {}
    for pattern in patterns:
        if not (matches := _matches(pattern, folder, tables)):
            raise RecipeError(f"no file matches {absolute(pattern, folder)}")
        found |= dict.fromkeys(matches)
    return list(found)


def find_masks(images: list[Path], pattern: str, folder: Path) -> dict[Path, Path]:
    """Return the mask of each image. Files that are another image's mask are no images."""
    if unknown := set(_FIELD.findall(pattern)) - set(_FIELDS):
        raise RecipeError(f"unknown field {{{min(unknown)}}}; use {{stem}}, {{name}} or {{folder}}")
    if not _FIELD.search(pattern):
        if absolute(pattern, folder).is_dir():
            pattern += "/{stem}.*"
        elif "*" in Path(pattern).name:
            pattern = str(Path(pattern).with_name(Path(pattern).name.replace("*", "{stem}", 1)))
        elif len(images) > 1:
            place = absolute(pattern, folder)
            raise RecipeError(f"there is no folder {place}; name one, or put {{stem}} in a pattern")
    by_stem = cache(_by_stem)

    def wanted(image: Path) -> Path:
        return absolute(_FIELD.sub(lambda field: _FIELDS[field[1]](image), pattern), folder)

    def candidates(path: Path) -> list[Path]:
        if path.suffix == ".*":
            return by_stem(path.parent)[path.stem]
        return [path] if os.path.exists(path) else []  # noqa: PTH110, as names may be too long

    masks = {image: [m for m in candidates(wanted(image)) if m != image] for image in images}
    for mask in {mask for found in masks.values() for mask in found}:
        masks.pop(mask, None)
    if not masks:
        raise RecipeError("every image is another's mask; keep the two apart")
    if missing := [image for image, found in masks.items() if not found]:
        others = f", nor do {len(missing) - 1} more" if len(missing) > 1 else ""
        raise RecipeError(f"{missing[0].name} has no mask at {wanted(missing[0])}{others}")
    owners: dict[Path, Path] = {}
    for image, (mask, *spare) in masks.items():
        if spare:
            raise RecipeError(f"{mask.name} and {spare[0].name} both match; give the extension")
        if owners.setdefault(mask, image).parent != image.parent:
            raise RecipeError(
                f"{owners[mask]} and {image} share a mask; add {{folder}} to its path"
            )
    return {image: found[0] for image, found in masks.items()}


def common_folder(files: Sequence[Path]) -> Path:
    return Path(os.path.commonpath({file.parent for file in files}))


def absolute(pattern: str, folder: Path) -> Path:
    return folder.absolute() / os.path.expanduser(pattern.replace("\\", "/"))  # noqa: PTH111


def _matches(pattern: str, folder: Path, tables: bool = False) -> list[Path]:
    path, folder = absolute(pattern, folder), folder.absolute()
    text = str(path)
    if not os.path.exists(path) and path.is_relative_to(folder):  # noqa: PTH110
        text = str(glob.escape(str(folder)) / path.relative_to(folder))
    found = [file for file in find_inputs([text]) if os.path.lexists(split_number(file)[0])]
    # Tables among images are notes on them, and images among histograms are plots.
    return [file for file in found if is_table(file) == tables] or found


def _by_stem(folder: Path) -> dict[str, list[Path]]:
    index = defaultdict(list)
    for file in _matches(str(folder), Path()) if os.path.isdir(folder) else ():  # noqa: PTH112
        if file.parent == folder:
            index[stem_of(file)].append(file)
    return index
