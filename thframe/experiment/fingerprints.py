"""Digests of all that a run depends on, so that a stored run is used only if nothing changed."""

import hashlib
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from thframe import __version__
from thframe.core.component import Component
from thframe.core.effort import ITEMS_PER_THREAD, in_shares
from thframe.core.metric import Metric
from thframe.experiment.items import Item
from thframe.recipe import Recipe
from thframe.recipe.structure import unstructure


def item_digest(item: Item) -> str:
    """Digest an input by its content, not by its name or its date."""
    source = item.source.suffix if isinstance(item.source, Path) else item.source
    settings = item.foreground, item.channel, item.ignore
    return _digest(source, settings, [_file_digest(path) for path in item.files])


def item_digests(items: Sequence[Item]) -> list[str]:
    """Digest many inputs, on all cores."""
    shares = in_shares(
        lambda share: [*map(item_digest, items[share])], len(items), len(items) * ITEMS_PER_THREAD
    )
    return [digest for share in shares for digest in share]


def method_digests(recipes: Sequence[Recipe], metrics: Sequence[Metric]) -> list[str]:
    """Digest each recipe, with the metrics and the code of any component that is not built in."""
    code: dict[type, str] = {}

    def code_of(components: Iterable[Component]) -> list[str]:
        classes = [cls for component in components for cls in type(component).__mro__]
        foreign = [c for c in classes if c.__module__.split(".")[0] not in ("thframe", "builtins")]
        code.update({cls: _code_digest(cls) for cls in foreign if cls not in code})
        return [code[cls] for cls in foreign]

    ordered = sorted(metrics, key=lambda metric: metric.name)
    parts = [part for metric in ordered for part in metric.parts()]
    shared = __version__, np.__version__, unstructure(ordered), code_of(parts)
    return [
        _digest(shared, recipe.to_dict() | {"description": ""}, code_of(recipe.components()))
        for recipe in recipes
    ]


def _code_digest(cls: type) -> str:
    """Digest the script or package that defines a class, or else the class itself."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if file is None or "<locals>" in cls.__qualname__ or not Path(file).is_file():
        import cloudpickle

        return hashlib.sha256(cloudpickle.dumps(cls)).hexdigest()
    package = sys.modules.get(cls.__module__.partition(".")[0])
    folders = getattr(package, "__path__", ()) if getattr(package, "__file__", None) else ()
    files = {Path(file), *(path for folder in folders for path in Path(folder).rglob("*.py"))}
    return _digest(cls.__qualname__, [_file_digest(path) for path in sorted(files)])


def _file_digest(path: Path) -> str:
    if path.is_dir():  # a Zarr store
        members = sorted(member for member in path.rglob("*") if member.is_file())
        return _digest([(m.relative_to(path).parts, _file_digest(m)) for m in members])
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"  # the run will say why


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
