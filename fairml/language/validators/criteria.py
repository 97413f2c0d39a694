"""Checks what follows `favorable`, `privileged` and `unprivileged`."""

import operator
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from fairml.language.diagnostics import Diagnostics
from fairml.language.model import Criterion, Protected
from fairml.language.validators.arguments import check_rising
from fairml.language.validators.blocks import check_percent, check_whole
from fairml.language.values import constant, is_number
from fairml.language.wording import as_code
from fairml.names import fold

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def check_criterion(criterion: Criterion, diagnostics: Diagnostics, *, ranks: bool = False) -> None:
    """`ranks` allows `above median`, `top` and `bottom`."""
    if criterion.operator in ("above median", "top", "bottom") and not ranks:
        message = f"`{criterion.operator}` is only for a `prediction`."
        diagnostics.error(
            "misplaced-clause", criterion.span, message, "Give a cut-off, as in `>= 10`."
        )
    elif criterion.operator in ("top", "bottom"):
        if (size := criterion.values[0]).percent:
            check_percent(size, diagnostics)
        else:
            check_whole(size, "The number of people", 1, None, diagnostics)
    elif criterion.operator == "between":
        check_rising(criterion.values[0], criterion.values[1], diagnostics)
    elif criterion.operator in _ORDERINGS and not is_number(criterion.values[0].value):
        message = f"`{criterion.operator}` compares with a number."
        fix = "Give a number without quotes, or `derive` a condition and name its value `true`."
        diagnostics.error("wrong-type", criterion.values[0].span, message, fix)


def check_sides(clause: Protected, diagnostics: Diagnostics) -> None:
    first, second = clause.privileged, clause.unprivileged
    if not (first and second):
        return
    named = [constant(literal) for literal in (*first.values, *second.values)]
    numbers = sorted(filter(is_number, named))
    between = [(low + high) / 2 for low, high in pairwise(numbers)]
    beyond = [numbers[0] - 1, numbers[-1] + 1] if numbers else []
    # `!=` overlaps only with values that the data may not have, unless the other side names one.
    open_ended = "!=" in (first.operator, second.operator)
    is_privileged, is_unprivileged = _test(first), _test(second)
    for value in named if open_ended else [*named, *between, *beyond]:
        if is_privileged(value) and is_unprivileged(value):
            shown = f"{value:g}" if is_number(value) else str(value)
            message = f"The value {as_code(shown)} would be on both sides."
            fix = "Keep the sides apart, or leave `unprivileged` out to take all other values."
            see = (first.span, "the privileged side")
            diagnostics.error("conflict", second.span, message, fix, see=see)
            return


def _test(criterion: Criterion) -> Callable[[Any], bool]:
    def folded(value: Any) -> Any:
        return fold(value) if isinstance(value, str) else value

    given = [constant(literal) for literal in criterion.values]
    if criterion.operator in ("in", "!="):
        named = set(map(folded, given))
        return lambda value: (folded(value) in named) == (criterion.operator == "in")
    if criterion.operator == "between":
        return lambda value: is_number(value) and given[0] <= value <= given[1]
    if criterion.operator in _ORDERINGS and is_number(given[0]):
        return lambda value: is_number(value) and _ORDERINGS[criterion.operator](value, given[0])
    return lambda value: False
