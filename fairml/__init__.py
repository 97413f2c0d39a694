"""FairML: a small language for measuring and reducing bias in machine learning.

>>> import fairml
>>> run = fairml.run("loans.fairml", data={"loans": table})
>>> run.passed, run.tables["measures"]
>>> run.selected.predict(applicants)
"""

import sys
from typing import TYPE_CHECKING

from fairml.api.faults import FairMLWarning
from fairml.api.functions import check, compare, load, run
from fairml.api.magic import load_ipython_extension
from fairml.errors import FairMLError
from fairml.process.imports import imported_on_use
from fairml.version import __version__

if TYPE_CHECKING:
    from fairml.api.comparing import ComparedRuns
    from fairml.api.runs import Run
    from fairml.saving.saved import SavedModel
else:
    # Checking a model never loads NumPy.
    __getattr__ = imported_on_use(
        __name__,
        ComparedRuns="fairml.api.comparing",
        Run="fairml.api.runs",
        SavedModel="fairml.saving.saved",
    )

__all__ = [
    "ComparedRuns",
    "FairMLError",
    "FairMLWarning",
    "Run",
    "SavedModel",
    "__version__",
    "check",
    "compare",
    "load",
    "load_ipython_extension",
    "run",
]

if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
