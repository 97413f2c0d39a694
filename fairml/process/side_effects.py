"""Protection from libraries that reseed NumPy's global generator and print their progress."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import numpy as np


@contextmanager
def contained() -> Iterator[None]:
    """Discard what is printed, and put NumPy's global generator back afterwards."""
    state = np.random.get_state()
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        np.random.set_state(state)
