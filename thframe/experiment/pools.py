"""Where batches run: in this process, on local cores, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from thframe import __version__
from thframe.core.errors import InputError, PluginError
from thframe.core.metric import Metric
from thframe.declaration import describe_error
from thframe.experiment.batch import Job, work, work_pickled
from thframe.experiment.record import Record

CONNECT_SECONDS = 10
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Pending = Future[list[list[Record]]]


class Pool:
    """This process alone. The others differ in where a batch is sent."""

    #: What a future raises if the process that had its batch died.
    deaths: tuple[type[BaseException], ...] = ()

    def width(self) -> int:
        """Return how many batches can run at once."""
        return 1

    def submit(self, jobs: Sequence[Job], metrics: Sequence[Metric]) -> Pending:
        future: Pending = Future()
        future.set_result(work(jobs, metrics))
        return future

    def close(self) -> None:
        pass


class LocalPool(Pool):
    """Fresh processes. Loky starts them without running the user's script again."""

    deaths = (BrokenExecutor,)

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
            from distributed import Client, KilledWorker
        except ImportError:
            raise InputError("a scheduler needs Dask: pip install 'thframe[dask]'") from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address} ({error}); start one with `dask scheduler`"
            ) from None
        self._executor = self._client.get_executor(pure=False)
        self.deaths = (KilledWorker,)

    def width(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)  # workers come and go

    def submit(self, jobs: Sequence[Job], metrics: Sequence[Metric]) -> Pending:
        return _send(self._executor.submit, jobs, metrics)

    def close(self) -> None:
        self._client.close()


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
