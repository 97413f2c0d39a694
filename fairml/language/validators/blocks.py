"""Checks that need only one block as it is written: repeats, places and plain numbers."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from math import isfinite

from fairml.language import limits
from fairml.language.diagnostics import Diagnostics, Replacement
from fairml.language.expressions import Literal, Name
from fairml.language.model import (
    Block,
    Clause,
    Count,
    Derive,
    Description,
    FittedModel,
    Forbid,
    FreeText,
    Names,
    Prediction,
    Protected,
    Study,
)
from fairml.language.wording import as_code
from fairml.names import fold

_ONCE = {
    *("columns", "label", "weight", "unit", "frequency", "split", "sample"),
    *("seed", "repeat", "scale", "threshold", "select", "ignore", "over"),
}
EXPERIMENTS_ONLY = {
    *("classifier", "regressor", "mitigation", "prepare"),
    *("scale", "threshold", "select", "repeat", "test", "forbid"),
}
_WHOLE_NUMBERS = {
    # Repeats use successive seeds, and NumPy takes seeds below 2**32.
    "seed": (0, 4_000_000_000),
    "repeat": (1, limits.REPEATS),
    "sample": (2, None),
    "ignore": (1, None),
}
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def check_block(block: Block, diagnostics: Diagnostics) -> None:
    _check_repeats(block, diagnostics)
    for clause in block.all(Count):
        _check_count(clause, diagnostics)
    for node in block.walk():
        if isinstance(node, Literal) and isinstance(node.value, float) and not isfinite(node.value):
            diagnostics.error(
                "out-of-range", node.span, "This number is too large.", "Stay below 1e308."
            )
    if len(block.name.text) > limits.NAME_LENGTH:
        message = f"A name can have at most {limits.NAME_LENGTH} characters."
        diagnostics.error("limit", block.name.span, message, "Shorten it.")
    if isinstance(block, Study):
        _check_places(block, diagnostics)


def check_study_names(studies: Sequence[Study], diagnostics: Diagnostics) -> None:
    """A study's name goes into file names, which ignore letter case on many systems."""
    names = [study.name for study in studies]
    for name, first in repeats((fold(name.text), name) for name in names):
        message = f"There are two studies called {as_code(name.text)}."
        diagnostics.repeated(name.span, first.span, message, "Rename one.")
    for name in names:
        if _WINDOWS_DEVICE.fullmatch(name.text):
            message = f"Windows allows no file to be called `{name.text}`."
            renamed = f"{name.text}_study"
            diagnostics.error("bad-name", name.span, message, f"Call it `{renamed}`.", edit=renamed)


def repeats(keyed: Iterable[tuple[Hashable, Name]]) -> list[tuple[Name, Name]]:
    """Each name whose key came before, with the first name that had it."""
    firsts: dict[Hashable, Name] = {}
    pairs = [(name, firsts.setdefault(key, name)) for key, name in keyed]
    return [(name, first) for name, first in pairs if name is not first]


def check_whole(
    literal: Literal, what: str, low: int, high: int | None, diagnostics: Diagnostics
) -> None:
    value = literal.value
    if not isinstance(value, int) or value < low or (high is not None and value > high):
        allowed = f"of at least {low}" if high is None else f"from {low} to {high:,}"
        message = f"{what} cannot be {as_code(literal.span.text)}."
        diagnostics.error("out-of-range", literal.span, message, f"Use a whole number {allowed}.")


def check_percent(literal: Literal, diagnostics: Diagnostics, *, up_to_all: bool = False) -> None:
    value = literal.percentage
    assert value is not None
    if not (0 < value < 100 or (up_to_all and value == 100)):
        message = f"{value:g}% is not a share of the rows."
        fix = f"Use more than 0% and {'at most' if up_to_all else 'less than'} 100%."
        diagnostics.error("out-of-range", literal.span, message, fix)


def _check_repeats(block: Block, diagnostics: Diagnostics) -> None:
    single = [clause.keyword for clause in block.all(Clause, *_ONCE)]
    for keyword, first in repeats((keyword.text, keyword) for keyword in single):
        diagnostics.repeated(
            keyword.span, first.span, f"There can be only one `{keyword.text}` clause."
        )
    for keyword, first in repeats((clause.what, clause.keyword) for clause in block.all(Forbid)):
        diagnostics.repeated(keyword.span, first.span, "This is forbidden twice.")
    named: list[Derive | Protected | FittedModel]
    named = [*block.all(Derive), *block.all(Protected), *block.all(FittedModel)]
    keyed = (((clause.keyword.text, fold(clause.column.text)), clause.column) for clause in named)
    for name, first in repeats(keyed):
        message = f"There is a clause like this for {as_code(name.text)} already."
        fix = "Remove one, or `derive` a column under another name."
        diagnostics.repeated(name.span, first.span, message, fix)
    for name, first in repeats((_key(clause), clause.column) for clause in block.all(Prediction)):
        diagnostics.repeated(name.span, first.span, "This prediction is given twice.")
    texts = [name for clause in block.all(FreeText) for name in clause.columns]
    for names in (texts, block.names("controls")):
        for name, first in repeats((fold(name.text), name) for name in names):
            diagnostics.repeated(name.span, first.span, f"{as_code(name.text)} is listed twice.")
    for clause in block.all(Names, "columns"):
        for name, first in repeats((fold(name.text), name) for name in clause.names):
            message = f"Two columns are called {as_code(name.text)}."
            diagnostics.repeated(name.span, first.span, message, "Rename one.")


def _key(prediction: Prediction) -> Hashable:
    test = prediction.favorable
    values = test and (test.operator, frozenset(literal.value for literal in test.values))
    return fold(prediction.column.text), values, among_key(prediction)


def among_key(prediction: Prediction) -> str | None:
    """Equal for two predictions whose `among` is written alike."""
    return "".join(prediction.among.span.text.split()) if prediction.among else None


def _check_count(clause: Count, diagnostics: Diagnostics) -> None:
    keyword = clause.keyword.text
    if clause.value.percent:
        check_percent(clause.value, diagnostics)
    else:
        what = "The number of rows" if keyword in ("sample", "ignore") else f"`{keyword}`"
        check_whole(clause.value, what, *_WHOLE_NUMBERS[keyword], diagnostics)


def _check_places(study: Study, diagnostics: Diagnostics) -> None:
    for keyword in (clause.keyword for clause in study.clauses):
        if study.kind == "audit" and keyword.text in EXPERIMENTS_ONLY:
            message = f"An audit trains nothing, so it takes no `{keyword.text}`."
            fix = "Remove the clause, or make this an `experiment`."
            diagnostics.error("misplaced-clause", keyword.span, message, fix)
    for before, clause in pairwise(study.clauses):
        test = before.favorable if isinstance(before, Prediction) and not before.among else None
        values = test.values if test else ()
        if isinstance(clause, Description) and values and isinstance(values[-1].value, str):
            message = "This text could be one more value or the study's description."
            fix = "Put a comma before it, or move it to the top of the block."
            last = values[-1].span
            comma = Replacement(last, f"{last.text},")
            diagnostics.error("syntax", clause.span, message, fix, edit=comma)
