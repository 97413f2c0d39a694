"""Imports AIF360 in silence.

It logs a line for each optional package that is absent, which also installs a root log handler,
and it starts TensorFlow where that is present.
"""

import logging
import os
from importlib import import_module

from fairml.process.quiet import quiet_imports


def import_library() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    root = logging.getLogger()
    handlers = root.handlers[:]
    try:
        with quiet_imports():
            # It imports every module that makes noise.
            import_module("aif360.metrics")
    finally:
        root.handlers[:] = handlers


import_library()
