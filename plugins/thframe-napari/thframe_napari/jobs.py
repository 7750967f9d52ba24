"""Work off the interface's thread."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from qtpy.QtCore import QObject, Signal

import thframe

T = TypeVar("T")


class Job(QObject):
    """Runs one call at a time, and delivers only the outcome of the latest that was asked for.

    Each has its own thread. napari's workers share a thread for each core, so that on two cores
    tuning and applying together would hold up the preview.
    """

    _ended = Signal()

    def __init__(self, parent: QObject, failed: Callable[[str], None]) -> None:
        super().__init__(parent)
        self._failed = failed
        self._wanted: tuple[Callable[[], Any], Callable[[Any], None]] | None = None
        self._running: object = None
        self._ended.connect(self._deliver)

    @property
    def is_busy(self) -> bool:
        """Whether an outcome is awaited."""
        return self._wanted is not None

    def start(self, work: Callable[[], T], done: Callable[[T], None]) -> None:
        self._wanted = work, done
        self._start_wanted()

    def drop(self) -> None:
        self._wanted = None

    def _start_wanted(self) -> None:
        if self._wanted and self._running is None:
            self._running = self._wanted
            threading.Thread(target=self._run, args=self._wanted, daemon=True).start()

    def _run(self, work: Callable[[], T], done: Callable[[T], None]) -> None:
        try:
            self._outcome = partial(done, work())
        except thframe.ThframeError as error:
            self._outcome = partial(self._failed, str(error))
        except Exception as error:  # a plugin's bug, or a lazy layer that cannot be read
            logging.getLogger(__name__).exception("thframe failed")
            self._outcome = partial(self._failed, f"{type(error).__name__}: {error}")
        with suppress(RuntimeError):  # the widget was closed meanwhile
            self._ended.emit()

    def _deliver(self) -> None:
        ended, outcome, self._running = self._running, self._outcome, None
        del self._outcome
        if ended is self._wanted:
            self._wanted = None
            outcome()
        self._start_wanted()
