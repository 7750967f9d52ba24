"""A progress bar on standard error, shown on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(total: int, description: str) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of `total` items. Lines on stderr go above the bar."""
    if total < 2 or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,  # a drawing thread could hold a lock while workers are forked
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(escape(description), total=total)
        drawn = bar.get_time()

        def advance() -> None:
            nonlocal drawn
            bar.advance(task)
            if bar.get_time() - drawn > 0.1:
                bar.refresh()
                drawn = bar.get_time()

        yield advance
