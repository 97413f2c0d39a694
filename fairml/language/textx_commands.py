"""The metamodel that textX's own commands get."""

import logging
from pathlib import Path
from typing import Any

from textx import TextXError
from textx.metamodel import TextXMetaModel

from fairml.language.checker import check_file
from fairml.language.rendering import render_all


class CheckingMetaModel(TextXMetaModel):
    """Runs the whole checker in place of the bare parser."""

    def model_from_file(self, file_name: str, *_: Any, **__: Any) -> Any:
        """The textX model, with the result of `check_file` as its attribute `checked`."""
        checked = check_file(Path(file_name))
        if checked.errors:
            raise TextXError(f"{file_name} has mistakes.\n\n{render_all(checked.diagnostics)}")
        if checked.diagnostics:
            logging.getLogger("textx").warning("%s\n", render_all(checked.diagnostics))
        checked.tree.checked = checked
        # Generators name their output after it, and a model that is parsed from text has none.
        checked.tree._tx_filename = str(Path(file_name).absolute())
        return checked.tree
