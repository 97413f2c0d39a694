"""FairML: a small language for measuring and reducing bias in machine learning."""

import os
from typing import TYPE_CHECKING

from fairml.version import __version__

if TYPE_CHECKING:
    from fairml.saving.saved import SavedModel

__all__ = ["__version__", "load"]


def load(folder: str | os.PathLike[str], study: str | None = None) -> "SavedModel":
    """Open the variant that a run saved in `folder`. This runs code: trust the folder first."""
    # Imported here so that checking a model never loads NumPy.
    from fairml.saving import saved

    return saved.load(folder, study)
