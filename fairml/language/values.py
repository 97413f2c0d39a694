"""The Python values that a model's arguments, lists and ranges stand for."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from math import isfinite
from typing import Any, TypeGuard, TypeVar

from fairml.catalog import METRICS, Entry, Parameter
from fairml.language import limits
from fairml.language.expressions import Items, Literal, Name, Node
from fairml.language.model import Call, Pairs, Range, Sweep
from fairml.ranges import evenly_spaced
from fairml.spec import ByColumn, ByLabel

_EntryT = TypeVar("_EntryT", bound=Entry)


def spelling(word: str, known: Iterable[str]) -> str | None:
    """The known name that is `word` in any letter case."""
    alike = [name for name in known if name.casefold() == word.casefold()]
    return word if word in alike else next(iter(alike), None)


def entry_for(call: Call, catalog: Mapping[str, _EntryT]) -> _EntryT | None:
    return catalog.get(call.name.text) or catalog.get(spelling(call.name.text, catalog) or "")


def parameter_for(name: Name, parameters: Iterable[Parameter]) -> Parameter | None:
    by_name = {parameter.name: parameter for parameter in parameters}
    return by_name.get(spelling(name.text, by_name) or "")


def is_number(value: object) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def constant(literal: Literal) -> Any:
    """The literal's value, where the grammar has settled its type."""
    return literal.value


def extent(series: Range) -> tuple[float, float, int] | None:
    """A range's first and last value and its length; None for one that makes no sense."""
    given = [constant(part) for part in (series.start, series.stop, series.step) if part]
    if not all(map(isfinite, given)) or given[0] >= given[1]:
        return None
    if series.count:
        count = series.count.value
        return (given[0], given[1], count) if isinstance(count, int) and count > 1 else None
    whole = all(isinstance(number, int) for number in given)
    start, stop, step = (Fraction(str(number)) for number in [*given, 1][:3])
    if step <= 0 or not (series.step or whole):
        return None
    steps, number = (stop - start) // step, int if whole else float
    return number(start), number(start + steps * step), steps + 1


def members(series: Items | Range) -> list[Node]:
    """One node for each value; none for a range that makes no sense or is too long."""
    if isinstance(series, Items):
        return list(series.items)
    ends = extent(series)
    if ends is None or ends[2] > limits.SWEEP_VALUES:
        return []
    return [Literal(series.span, value) for value in evenly_spaced(*ends)]


def choices(node: Node) -> list[Node]:
    """The values of a sweep, or the one value of anything else."""
    return members(node.series) if isinstance(node, Sweep) else [node]


def value_of(
    node: Node, parameter: Parameter | None = None, spell_column: Callable[[str], str] = str
) -> Any:
    """Options and metrics come in their catalog spelling."""
    if isinstance(node, Items):
        return [value_of(item) for item in node.items]
    if isinstance(node, Pairs):
        pairs = {value_of(key): constant(number) for key, number in node.pairs}
        if parameter and "by_column" in parameter.kinds:
            return ByColumn({spell_column(str(key)): number for key, number in pairs.items()})
        return ByLabel(pairs) if parameter and "by_label" in parameter.kinds else pairs
    assert isinstance(node, Name | Literal)
    value = node.text if isinstance(node, Name) else constant(node)
    if parameter is None:
        return value
    if value is None and "none" not in parameter.kinds:
        return spelling("none", parameter.options)
    if not isinstance(value, str):
        return value
    known = [*parameter.options, *(METRICS if "metric" in parameter.kinds else ())]
    return spelling(value, known) or (spell_column(value) if "column" in parameter.kinds else value)
