"""Options and output that several commands have in common."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click


def _number_or_name(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    return int(text) if text and text.isdecimal() else text


recipe = click.option("-r", "--recipe", default="auto", show_default=True, help="A name or a file.")
settings = click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change the recipe."
)
classes = click.option(
    "--classes", callback=_number_or_name, metavar="N", help="How many classes, or auto."
)
foreground = click.option(
    "--foreground",
    type=click.Choice(["bright", "dark", "auto"], case_sensitive=False),
    help="Which class is the mask; with auto, the image tells.",
)
pixel_size = click.option(
    "--pixel-size", metavar="SIZE", help="Such as 0.65um, or 2x0.5x0.5um, in place of the file's."
)
channel = click.option(
    "--channel",
    callback=_number_or_name,
    help="A channel's index from 0, or its name. Of colour, also hematoxylin, eosin, dab, hue, "
    "saturation, lightness, lab-a, lab-b, excess-green, or stain vectors as R,G,B/R,G,B.",
)
workers = click.option(
    "-j",
    "--workers",
    type=click.IntRange(1),
    metavar="N",
    help="Processes.  [default: one per core]",
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace outputs that were changed since thframe wrote them."
)


def output(help: str, default: str | None = None) -> Callable[[Any], Any]:
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option(
        "-o", "--output", type=folder, metavar="DIR", default=default, show_default=True, help=help
    )


def say(message: str) -> None:
    # Not click.echo, because a progress bar swaps the stream.
    print(printable(message), file=sys.stderr)


def printable(text: str) -> str:
    """Escape what a terminal would obey in a file's name."""
    if text.isprintable():
        return text
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)
