"""Where batches run: in this process, on local cores, or on a Dask cluster."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from thframe import __version__
from thframe.core.errors import InputError, PluginError, ThframeError
from thframe.core.metric import Metric
from thframe.experiment.batch import Job, work, work_pickled
from thframe.experiment.record import Record
from thframe.registry.declaration import describe_error

CONNECT_SECONDS = 10
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Pending = Future[list[list[Record]]]


class Pool:
    """This process alone. The others differ in where a batch is sent."""

    def width(self) -> int:
        """Return how many batches can run at once."""
        return 1

    def submit(self, jobs: Sequence[Job], metrics: Sequence[Metric]) -> Pending:
        future: Pending = Future()
        future.set_result(work(jobs, metrics))
        return future

    def result(self, future: Pending) -> list[list[Record]] | None:
        """Return a batch's records, or None if the process that had it died."""
        try:
            return future.result()
        except BrokenExecutor:
            return None

    def close(self) -> None:
        pass


class LocalPool(Pool):
    """Fresh processes. Loky starts them without running the user's script again."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._start()

    def width(self) -> int:
        return self._workers

    def submit(self, jobs: Sequence[Job], metrics: Sequence[Metric]) -> Pending:
        try:
            return _send(self._executor.submit, jobs, metrics)
        except BrokenExecutor:
            self.close()
            self._start()
            return self.submit(jobs, metrics)

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)

    def _start(self) -> None:
        from loky import ProcessPoolExecutor

        self._executor = ProcessPoolExecutor(
            self._workers, initializer=_follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD
        )


class DaskPool(Pool):
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a scheduler needs Dask: pip install 'thframe[dask]'") from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address} ({error}); start one with `dask scheduler`"
            ) from None
        self._executor = self._client.get_executor(pure=False)
        self._address, self._had_workers = address, True

    def width(self) -> int:
        try:
            threads = sum(self._client.nthreads().values())  # workers come and go
        except Exception:
            raise self._lost() from None
        if not threads and self._had_workers:
            notice = "thframe: waiting for workers; start one with `dask worker %s`"
            logging.getLogger("thframe").warning(notice, self._address)
        self._had_workers = threads > 0
        return max(threads, 1)

    def result(self, future: Pending) -> list[list[Record]] | None:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return None
        except ThframeError:
            raise
        except Exception:
            raise self._lost() from None

    def submit(self, jobs: Sequence[Job], metrics: Sequence[Metric]) -> Pending:
        return _send(self._executor.submit, jobs, metrics)

    def close(self) -> None:
        logger = logging.getLogger("distributed.client")
        level = logger.level
        logger.setLevel(logging.CRITICAL)  # it logs a traceback if it is closed while reconnecting
        try:
            self._client.close()
        finally:
            logger.setLevel(level)

    def _lost(self) -> InputError:
        return InputError(
            f"the Dask cluster at {self._address} has gone; start it and run the experiment again"
        )


def _send(submit: Callable[..., Any], jobs: Sequence[Job], metrics: Sequence[Metric]) -> Pending:
    import cloudpickle  # sends the classes of a script or a notebook by value

    try:
        payload = cloudpickle.dumps((jobs, metrics))
    except Exception as error:
        raise PluginError(
            f"a component cannot be sent to a worker ({describe_error(error)}); "
            "move what it holds into its methods, or use one worker"
        ) from None
    return submit(work_pickled, payload, __version__)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
