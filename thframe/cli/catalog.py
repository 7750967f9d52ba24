"""`thframe list` and `thframe show`."""

import shutil
import sys

import click


@click.command("list")
@click.argument("kind", required=False)
@click.option("--markdown", is_flag=True, help="Print the reference page of the built-ins.")
def list_command(kind: str | None, markdown: bool) -> None:
    """List what is installed, and from where.

    KIND is recipes, models, objectives, optimizers, criteria, selectors, steps, metrics, readers
    or writers.
    """
    from thframe.catalog import describing, reference

    kinds = describing.kinds_called(kind) if kind else list(describing.HEADINGS)
    if markdown:
        click.echo(reference.markdown(kinds).encode(), nl=False)  # UTF-8 and LF on any system
        return
    # Lines stay whole in a pipe, for grep.
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    lines = []
    for each in kinds:
        heading = click.style(describing.HEADINGS[each], bold=True)
        lines += ["", heading, *describing.columns(describing.listings(each), width)]
    click.echo("\n".join(lines[1:]))
    report_faulty_plugins()


@click.command("show")
@click.argument("name")
def show_command(name: str) -> None:
    """Show a component's options, or a recipe in full.

    NAME is any name in `thframe list`, or a recipe file.
    """
    from thframe.catalog.describing import describe

    try:
        click.echo(describe(name).rstrip())
    finally:
        report_faulty_plugins()


def report_faulty_plugins() -> None:
    from thframe.registry import registry

    for problem in registry.problems():
        click.echo(f"warning: {problem}", err=True)
