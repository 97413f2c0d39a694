"""The textX metamodel, built once from the grammar."""

import atexit
import gc
from functools import cache
from pathlib import Path

from textx import metamodel_from_str
from textx.metamodel import TextXMetaModel

import fairml.grammar

# Word processors and web pages leave non-breaking, thin and zero-width spaces in pasted text.
WHITESPACE = " \n\t\r\f\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"


@cache
def metamodel(kind: type[TextXMetaModel] = TextXMetaModel) -> TextXMetaModel:
    # Collecting the grammar's object graph at exit would take a tenth of a command's time.
    atexit.register(gc.freeze)
    grammar = Path(fairml.grammar.__file__).with_name("fairml.tx")
    empty = kind(
        file_name=str(grammar),
        autokwd=True,
        ignore_case=True,
        auto_init_attributes=False,
        ws=WHITESPACE,
    )
    return metamodel_from_str(grammar.read_text("utf-8"), metamodel=empty, file_name=str(grammar))
