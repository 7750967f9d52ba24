"""`thframe check`."""

import os
import sys
from pathlib import Path

import click

from thframe.cli.catalog import report_faulty_plugins
from thframe.core.errors import ThframeError


@click.command("check")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
def check_command(files: tuple[str, ...]) -> None:
    """Check recipes or experiment files.

    An experiment's recipes are each tried once, briefly, on each data set. Nothing is written.
    """
    failed = False
    for file in files:
        try:
            click.echo(f"{click.format_filename(file)}: a valid {_load(file)}")
        except ThframeError as error:
            click.echo(str(error), err=True)
            failed = True
    report_faulty_plugins()
    sys.exit(2 if failed else 0)


def _load(file: str) -> str:
    """Load a file or a shipped name as `run` or `experiment` would, and say which it is."""
    from thframe.recipe import load_recipe, shipped_recipes
    from thframe.recipe.document import read_document

    if os.path.isfile(file):  # noqa: PTH113, because Path.is_file raises on overlong names
        is_experiment = bool(read_document(Path(file)).keys() & {"data", "recipes"})
    elif file in shipped_recipes():
        is_experiment = False
    else:
        from thframe.experiment import shipped_experiments

        is_experiment = file in shipped_experiments()
    if not is_experiment:
        load_recipe(file)
        return "recipe"

    from thframe.experiment import load_experiment
    from thframe.experiment.runs.rehearsal import rehearse

    rehearse(plan := load_experiment(file), file)
    return f"experiment of {plan.runs:,} run(s)"
