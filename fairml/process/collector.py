"""Python's search for cycles, in a process that FairML has to itself."""

import atexit
import gc

# More than the libraries make as they load.
_OBJECTS = 500_000


def collect_seldom() -> None:
    """Searching the libraries' own objects, while running and at exit, slows a short run."""
    gc.set_threshold(_OBJECTS)
    atexit.register(gc.freeze)
