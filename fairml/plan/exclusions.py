"""Finds the columns that a condition tests for being other than some value.

`reason != "withdrew"` is neither true nor false for a blank reason, which its writer seldom means.
"""

from collections.abc import Iterable

from fairml.language import expressions as ex
from fairml.language.dataset_facts import derives_of
from fairml.language.model import Dataset
from fairml.names import fold


def excluding(dataset: Dataset, conditions: Iterable[ex.Expression]) -> list[ex.Name]:
    """The columns under `!=`, `not in` or a negated `==`, also through derived conditions."""
    derives, found, seen = derives_of(dataset), [], set()
    pending: list[tuple[ex.Expression, bool]] = [(node, False) for node in conditions]
    while pending:
        node, negated = item = pending.pop(0)
        if item in seen:
            continue
        seen.add(item)
        match node:
            case ex.Name() if fold(node.text) in derives:
                pending.append((derives[fold(node.text)].expression, negated))
            case ex.Not():
                pending.append((node.operand, not negated))
            case ex.Logical():
                pending += [(operand, negated) for operand in node.operands]
            case ex.Conditional():
                parts = [*(part for branch in node.branches for part in branch), node.otherwise]
                pending += [(part, negated) for part in parts]
            case ex.Comparison(operator="==" | "!="):
                differs = negated != (node.operator == "!=")
                if differs:
                    found += ex.columns_in(node)
                if isinstance(node.right, ex.Literal) and node.right.value in (True, False):
                    pending.append((node.left, differs == bool(node.right.value)))
            case ex.Membership() if negated:
                found += ex.columns_in(node)
    return found
