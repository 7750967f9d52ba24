"""Write docs/components.md from the declarations of the built-in components."""

from collections.abc import Iterable, Iterator, Sequence

from thframe.catalog.describing import HEADINGS, RECIPE, doc_of, listings, options_of, traits_of
from thframe.registry import registry

_INTRODUCTION = """\
# Components

Every recipe and component that comes with thframe. `thframe list` adds those of installed
[plugins](plugins.md), and [Recipes](recipes.md) says how to combine them.
This page is the output of `thframe list --markdown`, so edit the declarations instead."""


def markdown(kinds: Iterable[str] = HEADINGS) -> str:
    """Return the reference page."""
    blocks = [_INTRODUCTION]
    for kind in kinds:
        blocks += [f"## {HEADINGS[kind].capitalize()}", *_section(kind)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _section(kind: str) -> Iterator[str]:
    if kind == RECIPE:
        yield _table(["Name", "What it is"], [(f"`{r.name}`", r.summary) for r in listings(kind)])
        return
    for name, (component, _) in sorted(registry.built_in(kind).items()):
        yield from (f"### `{name}`", doc_of(component), traits_of(component))
        rows = [
            (f"`{o.name}`", f"`{o.default}`" if o.default else "required", o.accepts, o.doc)
            for o in options_of(component)
        ]
        yield _table(["Option", "Default", "Takes", "Meaning"], rows) if rows else ""


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines
    )
