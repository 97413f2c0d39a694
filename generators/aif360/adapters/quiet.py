"""Keeps AIF360's side effects away from the rest of the process.

On import it logs a line for each optional package that is absent, which also installs a root log
handler, and it starts TensorFlow where that is present. While fitting, some algorithms print
their progress and reseed NumPy's global generator.
"""

import io
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module

import numpy as np


def import_library() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    root = logging.getLogger()
    handlers, disabled = root.handlers[:], root.manager.disable
    logging.disable(logging.WARNING)
    try:
        # It imports every module that makes noise.
        import_module("aif360.metrics")
    finally:
        logging.disable(disabled)
        root.handlers[:] = handlers


@contextmanager
def contained() -> Iterator[None]:
    """Discard what the library prints, and put NumPy's global generator back afterwards."""
    state = np.random.get_state()
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        np.random.set_state(state)


import_library()
