"""Where tasks run: in this process, in local workers or on a Dask cluster."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, TypeVar

import cloudpickle
import joblib

from fairml.errors import FairMLError
from fairml.fits.options import Options
from fairml.phrases import how_to_install
from fairml.process.quiet import quiet_imports

ResultT = TypeVar("ResultT")
CONNECT_SECONDS = 10


@contextmanager
def workers(options: Options) -> Iterator[None]:
    """Direct every `joblib.Parallel` inside to the workers that the options ask for."""
    if options.scheduler is None:
        with joblib.parallel_config("loky", n_jobs=options.jobs or -1, inner_max_num_threads=1):
            try:
                yield
            except BrokenExecutor as error:
                raise FairMLError(
                    "A worker process was killed, most often for lack of memory. "
                    "Run again with fewer --jobs; the fits that finished are cached."
                ) from error
        return
    if find_spec("distributed") is None:
        raise FairMLError(f"--scheduler needs Dask. {how_to_install('dask')}")
    from distributed import Client, KilledWorker

    try:
        client = Client(options.scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise FairMLError(f"No Dask scheduler answers at {options.scheduler}: {error}") from error
    with client, joblib.parallel_config("dask", n_jobs=-1):
        try:
            yield
        except KilledWorker as error:
            raise FairMLError(f"A task kept ending the cluster's workers: {error}") from error


def run_tasks(
    task: Callable[..., ResultT], calls: Sequence[tuple[Any, ...]], *, here: bool
) -> Iterator[tuple[int, ResultT]]:
    """Each call's index and result, as it finishes. A call's first argument holds script code."""
    if here or joblib.effective_n_jobs(None) == 1:
        yield from enumerate(task(*call) for call in calls)
        return
    parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1)
    for index, result in parallel(
        joblib.delayed(_run_in_worker)(index, task, cloudpickle.dumps(code), *data)
        for index, (code, *data) in enumerate(calls)
    ):
        yield index, cloudpickle.loads(result)


def _run_in_worker(
    index: int, task: Callable[..., Any], code: bytes, *data: Any
) -> tuple[int, bytes]:
    # Unpickling imports the script's libraries in any order, and some log as they load.
    with quiet_imports():
        loaded = cloudpickle.loads(code)
    result = cloudpickle.dumps(task(loaded, *data))
    # The arrays are mapped files, and joblib waits up to a second for any that is still held.
    gc.collect()
    return index, result
