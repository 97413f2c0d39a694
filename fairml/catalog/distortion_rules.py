"""The shape of OptimizedPreprocessing's nested lists."""

from collections.abc import Mapping
from typing import Any

from fairml.catalog.schema import Task


def malformed(arguments: Mapping[str, Any], task: Task) -> str | None:
    for place, rule in enumerate(arguments["costs"] or (), start=1):
        if not _is_rule(rule):
            return (
                f"Entry {place} of costs must be [column, cost] or [column, [values], up, down], "
                "with no cost under 0."
            )
    for place, limit in enumerate(arguments["limits"] or (), start=1):
        if not (_is_costs(limit) and len(limit) == 2 and limit[0] > 0 and limit[1] <= 1):
            return f"Entry {place} of limits must be [cost over 0, chance from 0 to 1]."
    return None


def _is_rule(rule: Any) -> bool:
    match rule:
        case [str(), cost]:
            return _is_costs([cost])
        case [str(), [*order], *moves] if 1 <= len(moves) <= 2:
            priced = all(_is_costs([move]) or _is_costs(move) for move in moves)
            return priced and all(isinstance(value, str | int | float) for value in order)
    return False


def _is_costs(values: Any) -> bool:
    numbers = isinstance(values, list) and all(isinstance(value, int | float) for value in values)
    return numbers and len(values) > 0 and min(values) >= 0
