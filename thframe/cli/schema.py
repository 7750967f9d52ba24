"""`thframe schema`."""

import json

import click

from thframe.cli.catalog import report_faulty_plugins


@click.command("schema")
@click.argument("of", required=False, type=click.Choice(["recipe", "experiment"]))
def schema_command(of: str | None) -> None:
    """Print a JSON Schema for editors.

    It covers recipes and experiments, or the one that you name, with the installed plugins.
    """
    from thframe.catalog.schema import json_schema

    click.echo(json.dumps(json_schema(of), indent=1))
    report_faulty_plugins()
