"""The command line. A command's module is imported only when that command is wanted."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from thframe import __version__
from thframe.core.errors import RecipeError, ThframeError

COMMANDS = {
    "run": "run",
    "demo": "demo",
    "compare": "compare",
    "tune": "tune",
    "experiment": "experiment",
    "list": "catalog",
    "show": "catalog",
    "check": "check",
    "schema": "schema",
}
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def _keep_freed_memory() -> None:
    """Have glibc keep freed arrays for the next image, which would fault their pages in anew."""
    if sys.platform == "linux":
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(M_MMAP_THRESHOLD, 32 << 20)
            mallopt(M_TRIM_THRESHOLD, 128 << 20)


class _Commands(click.Group):
    def main(self, *args: Any, **keywords: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # escape what the console cannot print
                stream.reconfigure(errors="backslashreplace")
        return super().main(*args, **keywords)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"thframe.cli.{COMMANDS[cmd_name]}"), f"{cmd_name}_command")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ThframeError as error:
            click.echo(str(error), err=True)
            sys.exit(2 if isinstance(error, RecipeError) else 1)


@click.group("thframe", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Pick image thresholds from histograms. Start with `thframe demo`."""
    from thframe.core.compiling import expecting_calls

    gc.set_threshold(100_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # nor is there a need to look for any on the way out
    _keep_freed_memory()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # work is spread by input, not by matrix
    click.get_current_context().with_resource(expecting_calls(1))
