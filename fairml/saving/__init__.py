"""Saving the selected variant, opening it again, and deciding with it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairml.saving.manifest import Manifest


def reopen(manifest: "Manifest", pickled: bytes, as_sklearn: bool = False) -> Any:
    """Users' own pickles of a saved variant name this function and nothing else, so it stays."""
    from fairml.saving.model import SavedModel

    model = SavedModel(manifest, pickled)
    model.open()
    return model.as_sklearn(allow_failed=True) if as_sklearn else model
