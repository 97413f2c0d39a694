"""The textX metamodel, built once from the grammar."""

import atexit
import gc
import logging
from functools import cache
from pathlib import Path
from typing import Any

from textx import TextXError, metamodel_from_str
from textx.metamodel import TextXMetaModel

import fairml.grammar

# Word processors and web pages leave non-breaking, thin and zero-width spaces in pasted text.
WHITESPACE = " \n\t\r\f\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"


class FairMLMetaModel(TextXMetaModel):
    """Gives textX's commands the whole checker in place of the bare parser."""

    def model_from_file(self, file_name: str, *_: Any, **__: Any) -> Any:
        """The textX model, with the result of `check_file` as its attribute `checked`."""
        # The checker parses with this metamodel.
        from fairml.language.checker import check_file
        from fairml.language.rendering import render_all

        checked = check_file(Path(file_name))
        if checked.errors:
            raise TextXError(f"{file_name} has mistakes.\n\n{render_all(checked.diagnostics)}")
        if checked.diagnostics:
            logging.getLogger("textx").warning("%s\n", render_all(checked.diagnostics))
        checked.tree.checked = checked
        return checked.tree


@cache
def metamodel() -> FairMLMetaModel:
    # Collecting the grammar's object graph at exit would take a tenth of a command's time.
    atexit.register(gc.freeze)
    grammar = Path(fairml.grammar.__file__).with_name("fairml.tx")
    empty = FairMLMetaModel(
        file_name=str(grammar),
        autokwd=True,
        ignore_case=True,
        auto_init_attributes=False,
        ws=WHITESPACE,
    )
    return metamodel_from_str(grammar.read_text("utf-8"), metamodel=empty, file_name=str(grammar))
