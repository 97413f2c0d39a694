"""A model as it was written: frozen, typed, with a span on every piece and nothing resolved."""

import typing
from typing import TypeAlias, TypeVar

from fairml.catalog.schema import Task
from fairml.language.expressions import Expression, Items, Literal, Name, Node

Operator: TypeAlias = typing.Literal[
    "in", "!=", "<", "<=", ">", ">=", "between", "above median", "top"
]


class Range(Node):
    start: Literal
    stop: Literal
    step: Literal | None
    count: Literal | None


class Sweep(Node):
    series: Items | Range


class Argument(Node):
    name: Name
    # A Name is a bare word: an option, a column or a metric.
    value: Literal | Name | Items | Sweep


class Call(Node):
    """A classifier, mitigation, metric or analysis, with its arguments."""

    name: Name
    arguments: tuple[Argument, ...]


class Criterion(Node):
    """What follows `favorable` or `privileged`. A list of values and `==` are both "in"."""

    operator: Operator
    values: tuple[Literal, ...]


class Goal(Node):
    direction: typing.Literal["max", "min", "closest"]
    metric: Call
    gap: Call | None


class Clause(Node):
    # The first word, in lower case; "description" for a bare text.
    keyword: Name


class Description(Clause):
    text: str


class Source(Clause):
    path: Name
    options: tuple[Argument, ...]
    part: Name | None


class Names(Clause):
    """`columns`, `features`, `drop`, `reveal`, `categorical`, `weight`, `unit`, `scale`, `test`."""

    names: tuple[Name, ...]


class Missing(Clause):
    markers: tuple[Literal, ...]


class Where(Clause):
    condition: Expression


class Derive(Clause):
    column: Name
    expression: Expression


class Label(Clause):
    column: Name
    task: Task
    favorable: Criterion | None


class Protected(Clause):
    column: Name
    privileged: Criterion | None
    unprivileged: Criterion | None


class Split(Clause):
    # One tuple of (part, percent) pairs for each stretch between `then`s; none with folds.
    stages: tuple[tuple[tuple[Name, Literal], ...], ...]
    folds: Literal | None
    with_validation: bool
    order: typing.Literal["shuffled", "stratified", "in order", "by"]
    by: Name | None


class Count(Clause):
    """`seed`, `repeat`, `sample` or `ignore groups below`."""

    value: Literal
    balanced: bool = False


class Calls(Clause):
    """`classifier`, `regressor` or `analyze`; a chain of `mitigation` or `prepare`; `metrics`."""

    calls: tuple[Call, ...]


class Protect(Clause):
    groupings: tuple[tuple[Name, ...], ...]


class Prediction(Clause):
    column: Name
    favorable: Criterion


class Require(Clause):
    metric: Call
    # "in" for a range.
    operator: Name
    low: Literal | None
    high: Literal | None
    with_confidence: bool


class Select(Clause):
    goal: Goal


class Threshold(Clause):
    value: Literal | Sweep | None
    rate: Literal | Sweep | None
    goal: Goal | None
    over: Items | Range | None
    shared: bool


_ClauseT = TypeVar("_ClauseT", bound=Clause)


class Block(Node):
    name: Name
    # `forbid protected at decision` is a plain Clause.
    clauses: tuple[Clause, ...]
    # False when a clause was left out for a syntax error, or a base could not be found.
    complete: bool

    def all(self, kind: type[_ClauseT], *keywords: str) -> list[_ClauseT]:
        """The clauses of one class, or only those with one of the keywords."""
        return [
            clause
            for clause in self.clauses
            if isinstance(clause, kind) and (not keywords or clause.keyword.text in keywords)
        ]

    def first(self, kind: type[_ClauseT], *keywords: str) -> _ClauseT | None:
        return next(iter(self.all(kind, *keywords)), None)

    def names(self, *keywords: str) -> list[Name]:
        return [name for clause in self.all(Names, *keywords) for name in clause.names]

    def calls(self, *keywords: str) -> list[Call]:
        return [call for clause in self.all(Calls, *keywords) for call in clause.calls]


class Dataset(Block):
    base: Name | None


class Study(Block):
    kind: typing.Literal["experiment", "audit"]
    dataset: Name


class Import(Node):
    # A file's path, or a dotted name such as `std.german`.
    target: Name
    is_file: bool


class Model(Node):
    imports: tuple[Import, ...]
    datasets: tuple[Dataset, ...]
    studies: tuple[Study, ...]
