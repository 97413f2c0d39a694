"""Names, constants and the expressions of `where` and `derive`."""

import typing
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, TypeAlias

from fairml.language.spans import Span

Scalar: TypeAlias = str | int | float | bool | None
# None is a type that only the data can tell.
Type: TypeAlias = typing.Literal["a number", "text", "a condition", "a date"] | None


@typing.dataclass_transform(frozen_default=True)
@dataclass(frozen=True, eq=False)
class Node:
    """A piece of a model. Every subclass is a frozen dataclass, equal only to itself."""

    span: Span

    def __init_subclass__(cls) -> None:
        # Without a docstring, `dataclass` spends a third of its time on writing one.
        cls.__doc__ = cls.__doc__ or cls.__name__
        dataclass(frozen=True, eq=False, repr=False, match_args=False)(cls)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.span.text}>"

    def walk(self) -> Iterator["Node"]:
        """This node and every node inside it."""
        yield self
        for field in fields(self)[1:]:
            yield from _nodes_in(getattr(self, field.name))


def _nodes_in(value: Any) -> Iterator[Node]:
    if isinstance(value, Node):
        yield from value.walk()
    elif isinstance(value, tuple):
        for item in value:
            yield from _nodes_in(item)


class Name(Node):
    """A bare or quoted name, without its quotes. In an expression it is a column."""

    text: str


class Literal(Node):
    """A constant; None is `none`, a missing value. `70%` has the value 0.7."""

    value: Scalar
    # The number in front of a percent sign.
    percentage: float | None = None

    @property
    def percent(self) -> bool:
        return self.percentage is not None


class Items(Node):
    """`[a, b]`: the options of `in`, the edges of `bin`, or a list as an argument."""

    items: tuple["Expression", ...]


class Function(Node):
    """`bin(x, [edges])`, `date("2024-01-31")`, `abs`, `floor`, `log`, `min` or `max`."""

    name: str
    arguments: tuple["Expression", ...]


class Negative(Node):
    operand: "Expression"


class Arithmetic(Node):
    """Operators of one precedence, `+ -` or `* /`, applied left to right between the operands."""

    operands: tuple["Expression", ...]
    operators: tuple[str, ...]


class Comparison(Node):
    left: "Expression"
    operator: str
    right: "Expression"


class Membership(Node):
    """`x in [a, b]`, whose options are constants or dates."""

    operand: "Expression"
    options: Items


class Between(Node):
    """`x in a..b`, with both ends included."""

    operand: "Expression"
    low: "Expression"
    high: "Expression"


class IsMissing(Node):
    operand: "Expression"


class Not(Node):
    """`not x`, and also the negation in `not in` and `is not missing`."""

    operand: "Expression"


class Logical(Node):
    operator: typing.Literal["and", "or"]
    operands: tuple["Expression", ...]


class Conditional(Node):
    """`if a then x else if b then y else z`, with one (condition, value) pair for each `if`."""

    branches: tuple[tuple["Expression", "Expression"], ...]
    otherwise: "Expression"


Expression: TypeAlias = (
    Name
    | Literal
    | Items
    | Function
    | Negative
    | Arithmetic
    | Comparison
    | Membership
    | Between
    | IsMissing
    | Not
    | Logical
    | Conditional
)


def columns_in(expression: Expression) -> list[Name]:
    return [node for node in expression.walk() if isinstance(node, Name)]
