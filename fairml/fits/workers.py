"""Where tasks run: in this process and its local workers, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, TypeVar

import cloudpickle
import joblib

from fairml.errors import FairMLError
from fairml.fits.options import Options
from fairml.fits.worker import LocalWorker, run_pickled, watch_parent
from fairml.phrases import how_to_install

ResultT = TypeVar("ResultT")
# What holds the script's code, and the data, which several calls may share.
Arguments = tuple[Any, Any]
CONNECT_SECONDS = 10


class Workers:
    """This process is one of the jobs, so that no task waits for another's imports."""

    def __init__(self, options: Options, cleanup: ExitStack) -> None:
        self.options = options
        self._cleanup = cleanup
        self._local: list[LocalWorker] = []

    @cached_property
    def folder(self) -> Path:
        """For what is too large to stay in memory. It goes when the run ends."""
        folder = TemporaryDirectory(prefix="fairml-", ignore_cleanup_errors=True)
        return Path(self._cleanup.enter_context(folder))

    def start(self, tasks: int, modules: Sequence[str] = ()) -> None:
        """Have workers for so many tasks import these modules, while this process goes on."""
        if self.options.scheduler is None:
            jobs = min(tasks, joblib.effective_n_jobs(None))
            for _ in range(len(self._local), jobs - 1):
                self._local.append(LocalWorker(modules, self.folder))
                self._cleanup.callback(self._local[-1].stop)

    def run(
        self, task: Callable[[Any, Any], ResultT], calls: Sequence[Arguments]
    ) -> Iterator[tuple[int, ResultT]]:
        """Each call's index and result, as it finishes."""
        if self.options.scheduler is not None:
            return _on_cluster(task, calls)
        if self._local and len(calls) > 1:
            return self._shared_out(task, calls)
        return enumerate(task(*call) for call in calls)

    def _shared_out(
        self, task: Callable[[Any, Any], ResultT], calls: Sequence[Arguments]
    ) -> Iterator[tuple[int, ResultT]]:
        waiting = deque(enumerate(calls))
        finished: SimpleQueue[tuple[int, bytes] | BaseException] = SimpleQueue()
        # Workers map these files, and so share one copy of the arrays.
        shared = {id(data): data for _, data in calls}
        with TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as folder:
            for name, data in shared.items():
                joblib.dump(data, Path(folder, str(name)))

            def feed(worker: LocalWorker) -> None:
                try:
                    worker.wait_until_ready()
                    while taken := _next(waiting):
                        index, (code, data) = taken
                        finished.put((index, worker.run(task, code, Path(folder, str(id(data))))))
                except BaseException as error:
                    finished.put(error)

            for worker in self._local:
                Thread(target=feed, args=(worker,), daemon=True).start()
            try:
                for _ in calls:
                    if finished.empty() and (taken := _next(waiting)):
                        yield taken[0], task(*taken[1])
                    elif isinstance(outcome := finished.get(), BaseException):
                        raise outcome
                    else:
                        yield outcome[0], cloudpickle.loads(outcome[1])
            finally:
                waiting.clear()


@contextmanager
def workers(options: Options) -> Iterator[Workers]:
    """The workers that the options ask for. Every `joblib.Parallel` inside is directed alike."""
    with (
        ExitStack() as cleanup,
        _cluster(options.scheduler) if options.scheduler else _local(options),
    ):
        yield Workers(options, cleanup)


@contextmanager
def _local(options: Options) -> Iterator[None]:
    with joblib.parallel_config(
        "loky",
        n_jobs=options.jobs or -1,
        inner_max_num_threads=1,
        initializer=watch_parent,
        initargs=(os.getpid(),),
    ):
        try:
            yield
        except BrokenExecutor as error:
            raise FairMLError(
                "A worker process was killed, most often for lack of memory. "
                "Run again with fewer --jobs; the fits that finished are cached."
            ) from error


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    if find_spec("distributed") is None:
        raise FairMLError(f"--scheduler needs Dask. {how_to_install('dask')}")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise FairMLError(f"No Dask scheduler answers at {address}: {error}") from error
    with client, joblib.parallel_config("dask", n_jobs=-1):
        try:
            yield
        except KilledWorker as error:
            raise FairMLError(f"A task kept ending the cluster's workers: {error}") from error


def _on_cluster(
    task: Callable[[Any, Any], ResultT], calls: Sequence[Arguments]
) -> Iterator[tuple[int, ResultT]]:
    parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1)
    for index, result in parallel(
        joblib.delayed(_numbered)(index, task, cloudpickle.dumps(code), data)
        for index, (code, data) in enumerate(calls)
    ):
        yield index, cloudpickle.loads(result)


def _numbered(index: int, *call: Any) -> tuple[int, bytes]:
    return index, run_pickled(*call)


def _next(waiting: deque[tuple[int, Arguments]]) -> tuple[int, Arguments] | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
