"""One worker process. This module loads little, since a worker starts by importing it."""

import gc
import os
import shutil
import signal
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

import cloudpickle
import joblib
from joblib.externals.loky import ProcessPoolExecutor

from fairml.process.quiet import quiet_imports

WATCH_SECONDS = 0.5
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


class LocalWorker:
    def __init__(self, modules: Sequence[str], folder: Path) -> None:
        self._executor = ProcessPoolExecutor(
            1, initializer=_set_up, initargs=(os.getpid(), folder), env=ONE_THREAD
        )
        self._ready = self._executor.submit(_import_all, modules)

    def wait_until_ready(self) -> None:
        self._ready.result()

    def run(self, task: Callable[[Any, Any], Any], code: Any, data: Path) -> bytes:
        """The pickled result of the task, given `code` and what `joblib.dump` wrote to `data`."""
        return self._executor.submit(_run_on_file, task, cloudpickle.dumps(code), data).result()

    def stop(self) -> None:
        self._executor.shutdown(kill_workers=True)


def run_pickled(task: Callable[[Any, Any], Any], code: bytes, data: Any) -> bytes:
    # Unpickling imports the script's libraries in any order, and some log as they load.
    with quiet_imports():
        loaded = cloudpickle.loads(code)
    with warnings.catch_warnings(action="ignore"):
        return cloudpickle.dumps(task(loaded, data))


def watch_parent(parent: int, folder: Path | None = None) -> None:
    """End this process, and delete the run's temporary folder, if the run is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(WATCH_SECONDS)
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    # Only there does a process get another parent when its own has gone.
    if os.name == "posix":
        Thread(target=watch, daemon=True).start()


def _set_up(parent: int, folder: Path) -> None:
    # Ctrl-C reaches every process of the group, and the run itself stops its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    watch_parent(parent, folder)


def _import_all(modules: Sequence[str]) -> None:
    gc.disable()
    for module in modules:
        # The run imports the same modules, and reports what is wrong with one.
        with quiet_imports(), warnings.catch_warnings(action="ignore"), suppress(Exception):
            import_module(module)
    # Searching the libraries' own objects for cycles takes a tenth of a short run.
    gc.freeze()
    gc.enable()


def _run_on_file(task: Callable[[Any, Any], Any], code: bytes, data: Path) -> bytes:
    return run_pickled(task, code, joblib.load(data, mmap_mode="r"))
