"""Checks arguments against their parameters: names, types, options, ranges and sweeps."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from fairml.catalog import METRICS, Parameter
from fairml.catalog.describing import accepted_by
from fairml.language import limits
from fairml.language.constants import write_name
from fairml.language.diagnostics import Diagnostics
from fairml.language.expressions import Items, Literal, Name, Node
from fairml.language.model import Argument, Pairs, Range, Sweep
from fairml.language.validators.blocks import repeats
from fairml.language.validators.columns import Columns
from fairml.language.values import constant, extent, is_number, parameter_for, value_of
from fairml.language.wording import as_code, joined, listed
from fairml.names import fold
from fairml.phrases import spell_value


def check_arguments(
    owner: Name,
    arguments: Sequence[Argument],
    parameters: Sequence[Parameter] | None,
    columns: Columns | None,
    diagnostics: Diagnostics,
    *,
    sweeps: bool = False,
) -> None:
    """`parameters` is None where they are not known, as for a class outside the catalog."""
    keyed = ((argument.name.text.casefold(), argument.name) for argument in arguments)
    for name, first in repeats(keyed):
        diagnostics.repeated(name.span, first.span, f"{as_code(name.text)} is given twice.")
    given = [parameter_for(argument.name, parameters or ()) for argument in arguments]
    for argument, parameter in zip(arguments, given, strict=True):
        if parameter is None and parameters is not None:
            _report_unknown(owner, argument.name, parameters, diagnostics)
        if isinstance(argument.value, Sweep) and not sweeps:
            message = f"An argument of {as_code(owner.text)} cannot be swept."
            fix = "Write it once for each value."
            diagnostics.error("bad-sweep", argument.value.span, message, fix)
        for value in check_choices(argument.value, diagnostics):
            if parameter:
                may_sweep = sweeps and value is argument.value
                _check_value(value, parameter, columns, diagnostics, may_sweep=may_sweep)
    for parameter in parameters or ():
        # A misspelt name is probably this very parameter.
        if parameter.required and parameter not in given and None not in given:
            fix = f"Write `{owner.text}({parameter.name} = ...)`. {parameter.help}"
            message = f"`{owner.text}` needs the argument `{parameter.name}`."
            diagnostics.error("missing-argument", owner.span, message, fix.strip())


def check_choices(node: Node, diagnostics: Diagnostics) -> list[Node]:
    """Checks a sweep, and gives the values to check: all of a list, or a range's ends."""
    return check_series(node.series, diagnostics) if isinstance(node, Sweep) else [node]


def check_series(series: Items | Range, diagnostics: Diagnostics) -> list[Node]:
    if isinstance(series, Items):
        length, telling = len(series.items), list[Node](series.items)
        if not length:
            diagnostics.error(
                "bad-sweep", series.span, "The list is empty.", "Give it some values."
            )
    elif ends := extent(series):
        first, last, length = ends
        telling = [Literal(series.start.span, first), Literal(series.stop.span, last)]
        if series.count and isinstance(first + last, int) and (last - first) % (length - 1):
            telling.append(Literal(series.span, first + (last - first) / (length - 1)))
    else:
        _report_senseless(series, diagnostics)
        return []
    if length > limits.SWEEP_VALUES:
        message = f"A sweep can have at most {limits.SWEEP_VALUES:,} values."
        diagnostics.error("limit", series.span, message, "Use fewer values or a larger step.")
    return telling


def check_rising(low: Literal, high: Literal, diagnostics: Diagnostics) -> None:
    if constant(low) > constant(high):
        turned = f"{high.span.text}..{low.span.text}"
        message, fix = "The range runs backwards, so it holds nothing.", f"Write `{turned}`."
        diagnostics.error("out-of-range", low.span.to(high.span), message, fix, edit=turned)


def _report_senseless(series: Range, diagnostics: Diagnostics) -> None:
    if constant(series.start) >= constant(series.stop):
        fault = "The range does not rise.", "Put the smaller number first."
    elif series.count:
        fault = "A range has at least two values.", "Give `count` a whole number of 2 or more."
    elif series.step:
        fault = "The step does not lead to the end.", "Use a step above 0."
    else:
        fault = "The range does not say which values to take.", "Add `step 0.1` or `count 10`."
    diagnostics.error("bad-sweep", series.span, *fault)


def _report_unknown(
    owner: Name, name: Name, parameters: Sequence[Parameter], diagnostics: Diagnostics
) -> None:
    known = [parameter.name for parameter in parameters]
    # A long list is cut short, so the likeliest come first.
    likeliest = get_close_matches(name.text[:40], known, len(known) or 1, 0)
    otherwise = f"It has {listed(likeliest)}." if known else "Remove it; there are no parameters."
    message = f"`{owner.text}` has no parameter {as_code(name.text)}."
    diagnostics.unknown("unknown-parameter", name, message, known, otherwise)


def _check_value(
    node: Node,
    parameter: Parameter,
    columns: Columns | None,
    diagnostics: Diagnostics,
    *,
    may_sweep: bool = False,
) -> None:
    value, kinds = value_of(node, parameter), set(parameter.kinds)
    if isinstance(node, Pairs):
        if fits := bool(kinds & {"by_label", "by_column"}):
            _check_pairs(node, parameter, columns, diagnostics)
    elif isinstance(value, str):
        fits = _check_word(Name(node.span, value), parameter, columns, diagnostics)
    elif is_number(value):
        fits = "float" in kinds or ("int" in kinds and isinstance(value, int))
        if fits and not _within(value, parameter):
            message = f"`{parameter.name}` cannot be `{value:g}`."
            diagnostics.error("out-of-range", node.span, message, _takes(parameter))
    else:
        fits = {bool: "bool", list: "list", type(None): "none"}[type(value)] in kinds
        if fits and isinstance(node, Items) and "column" in kinds:
            for item in node.items:
                _check_value(item, replace(parameter, kinds=("column",)), columns, diagnostics)
    if not fits:
        is_sweep = may_sweep and _would_sweep(node, parameter, columns)
        _report_type(node, parameter, diagnostics, f"sweep {node.span.text}" if is_sweep else None)


def _check_pairs(
    node: Pairs, parameter: Parameter, columns: Columns | None, diagnostics: Diagnostics
) -> None:
    keys = [Name(key.span, spell_value(value_of(key))) for key, _ in node.pairs]
    for name, first in repeats((fold(key.text), key) for key in keys):
        diagnostics.repeated(name.span, first.span, f"{as_code(name.text)} is given twice.")
    by_column = "by_column" in parameter.kinds
    for key, (_, number) in zip(keys, node.pairs, strict=True):
        if columns:
            (columns.check if by_column else columns.check_class)(key)
        if by_column and repr(number.value) not in ("1", "0", "-1"):
            message = f"A direction cannot be {as_code(number.span.text)}."
            diagnostics.error("out-of-range", number.span, message, "Use 1 to rise, or -1 to fall.")
        elif not by_column and constant(number) <= 0:
            message = f"A weight cannot be {as_code(number.span.text)}."
            diagnostics.error("out-of-range", number.span, message, "Use a number above 0.")


def _check_word(
    word: Name, parameter: Parameter, columns: Columns | None, diagnostics: Diagnostics
) -> bool:
    """False if the parameter takes no such word and there is nothing better to say."""
    known = [*parameter.options, *(METRICS if "metric" in parameter.kinds else ())]
    if word.text in known or "text" in parameter.kinds:
        return True
    if "column" in parameter.kinds:
        if columns:
            columns.check(word)
    elif known:
        message = f"{as_code(word.text)} is not an option for `{parameter.name}`."
        fix = _takes(parameter)
        diagnostics.unknown("unknown-option", word, message, known, fix, write_name)
    return bool(known) or "column" in parameter.kinds


def _would_sweep(node: Node, parameter: Parameter, columns: Columns | None) -> bool:
    """Whether it is a list of different values that each fit."""
    if not isinstance(node, Items):
        return False
    trial = Diagnostics()
    for item in node.items:
        _check_value(item, parameter, columns and columns.reporting_to(trial), trial)
    return (
        not trial.in_order() and len({repr(value_of(n)) for n in node.items}) == len(node.items) > 1
    )


def _report_type(
    node: Node, parameter: Parameter, diagnostics: Diagnostics, edit: str | None
) -> None:
    value, kinds = value_of(node), set(parameter.kinds)
    if (
        isinstance(value, float)
        and value.is_integer()
        and "int" in kinds
        and _within(value, parameter)
    ):
        edit = str(int(value))
    elif isinstance(value, str) and _is_quoted_constant(value, parameter):
        edit = value.lower()
    elif value in (0, 1) and "bool" in kinds:
        edit = str(bool(value)).lower()
    elif is_number(value) and kinds == {"text"}:
        edit = f'"{node.span.text}"'
    shown = f"{value:g}" if is_number(value) and ".." in node.span.text else node.span.text
    message = f"`{parameter.name}` cannot be {as_code(shown)}."
    fix = f"Write {as_code(edit)}." if edit else _takes(parameter)
    diagnostics.error("wrong-type", node.span, message, fix, edit=edit)


def _is_quoted_constant(text: str, parameter: Parameter) -> bool:
    kinds = set(parameter.kinds)
    if text.lower() in ("true", "false"):
        return "bool" in kinds
    is_numeral = re.fullmatch(r"[0-9]+(\.[0-9]+)?" if "float" in kinds else "[0-9]+", text)
    return bool(is_numeral and kinds & {"int", "float"}) and _within(float(text), parameter)


def _takes(parameter: Parameter) -> str:
    return f"It takes {joined(accepted_by(parameter).split(', '), 'or')}."


def _within(value: float, parameter: Parameter) -> bool:
    low, high = parameter.minimum, parameter.maximum
    above = low is None or value > low or (value == low and not parameter.exclusive_minimum)
    below = high is None or value < high or (value == high and not parameter.exclusive_maximum)
    return above and below
