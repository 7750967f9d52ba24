"""What the formats know of the files in a folder: which are inputs, and what each stands for."""

from collections.abc import Collection, Sequence
from pathlib import Path

from thframe.core.errors import InputError
from thframe.formats import READERS, is_prose, is_table
from thframe.io.detection import has_known_suffix, image_among, reader_of, readers, split_number

NOTES = (
    *(".json", ".geojson", ".yaml", ".yml", ".toml", ".xml", ".md", ".html", ".pdf", ".log"),
    *(".py", ".ipynb", ".ijm", ".db", ".ini", ".roi", ".jsonl", ".tex"),
)


def is_wanted(path: Path) -> bool:
    """Pass over notes and sidecars. Anything else is tried, so that no image is dropped unseen."""
    name = path.name.lower()
    if not has_known_suffix(path):
        known = readers()
        if name.endswith(sum((reader.suffixes for reader in known), ())):
            return True
        if name.endswith(sum((reader.sidecars for reader in known), NOTES)):
            return False
    if path.suffix and not is_table(path):
        return True
    try:
        return not (is_prose(path) and isinstance(reader_of(path), READERS[-1]))
    except (InputError, OSError):
        return True


def members_of_image(entries: Sequence[Path]) -> Collection[Path]:
    """Return those of a folder's entries that together make the folder one input."""
    found = image_among(entries)
    return set(found[1]) if found else ()


def files_of(path: Path) -> list[Path]:
    """Return the files and folders that hold an input's pixels."""
    if path.is_dir():
        return sorted(members_of_image(sorted(path.iterdir())))
    return [split_number(path)[0]]


def libraries() -> set[str]:
    """Return the names of the modules that decode for the built-in readers."""
    return {name for reader in readers(plugins=False) for name in reader.libraries}
