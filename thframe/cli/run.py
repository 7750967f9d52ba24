"""`thframe run`."""

import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click

from thframe import __version__
from thframe.cli import shared


@click.command("run")
@click.argument("inputs", nargs=-1, metavar="INPUT...")
@shared.recipe
@shared.output("Where to write. Without it, nothing is written.")
@shared.overwrite
@shared.classes
@shared.foreground
@shared.settings
@click.option(
    "--seed", type=click.IntRange(0), metavar="N", help="Fixes any random numbers.  [default: 0]"
)
@shared.channel
@click.option(
    "--roi",
    metavar="MASK",
    help="Use only the pixels where this image is not 0; {stem} stands for each input's name. "
    "Or a rectangle: X,Y,WIDTH,HEIGHT.",
)
@click.option("--ignore", type=float, metavar="VALUE", help="Leave out pixels of this value.")
@click.option("--axes", metavar="LETTERS", help="What the stored axes are, such as ZYX.")
@shared.pixel_size
@click.option(
    "--per",
    type=click.Choice(["slice", "frame", "file", "all"]),
    help="What shares one set of thresholds.  [default: file]",
)
@click.option("--interval", type=float, metavar="LEVEL", help="Add intervals, such as at 0.95.")
@click.option(
    "--mask-format",
    metavar="SUFFIX",
    help="One of `thframe list writers`. By default, one that suits the input.",
)
@click.option("--plot/--no-plot", default=None, help="Draw the overlay and the histogram.")
@click.option("--contours/--no-contours", default=None, help="Write outlines as GeoJSON.")
@click.option("--regions/--no-regions", default=None, help="Write a table of regions.")
@shared.workers
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each input.")
def run_command(
    recipe: str,
    output: Path | None,
    overwrite: bool,
    classes: Any,
    foreground: str | None,
    settings: tuple[str, ...],
    workers: int | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Threshold files, folders, globs and saved histograms."""
    from thframe.batch.options import resolve_options
    from thframe.batch.running import Batch
    from thframe.core.threads import cores
    from thframe.recipe import load_recipe

    keywords = {"classes": classes, "foreground": foreground}
    loaded = load_recipe(
        recipe, [*settings, *(f"{k}={v}" for k, v in keywords.items() if v is not None)]
    )
    options, versions = resolve_options(recipe, given)
    if not options.inputs:
        raise click.UsageError("name at least one file, folder or glob")
    if options.has_one_roi_file and not os.path.lexists(options.roi or ""):
        raise click.UsageError(f"there is no roi file {options.roi}")
    if versions.get("thframe", __version__) != __version__:
        shared.say(f"{recipe} was written by thframe {versions['thframe']}; this is {__version__}")
    if output is None and any(given[flag] for flag in ("plot", "contours", "regions")):
        shared.say("Without -o nothing is written, so there are no plots, contours or regions.")

    batch = Batch(loaded, options, output, workers or cores(), overwrite, shared.say)
    failed = False
    with _stopping_tidily(), closing(batch.run()) as records:
        for record in records:
            failed |= bool(record["error"])
            _print(record, as_json, is_all_output=output is None)
    if output is not None:
        shared.say(f"Results are in {output}")
    sys.exit(int(failed))


@contextmanager
def _stopping_tidily() -> Iterator[None]:
    """Let a run that `kill` or a job scheduler ends write its table, as after Ctrl-C."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _print(record: dict[str, Any], as_json: bool, is_all_output: bool) -> None:
    if record["error"]:
        shared.say(record["error"])
    try:
        if as_json:
            print(json.dumps(record), flush=True)
        elif not record["error"]:
            print(shared.printable(_describe(record)), flush=True)
    except BrokenPipeError:
        if is_all_output:
            raise
        # Nobody reads on, as after `| head`, but the files are still wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _describe(record: dict[str, Any]) -> str:
    name = record["input"] + "".join(f" {k} {record[k]}" for k in ("slice", "frame") if k in record)
    words = [f"{t:.7g}" if isinstance(t, float) else str(t) for t in record["thresholds"]]
    if "interval" in record:
        bounds = record["interval"]["bounds"]
        words = [f"{t} [{a:.7g}, {b:.7g}]" for t, (a, b) in zip(words, bounds, strict=True)]
    note = f"({record['status']}: {record['reason']})" if record["reason"] else ""
    return " ".join(filter(None, [f"{name}:", *words, record["units"], note]))
