"""A model as it was written: frozen, typed, with a span on every piece and nothing resolved."""

import typing
from typing import TypeAlias, TypeVar

from fairml.catalog.schema import Task
from fairml.language.expressions import Expression, Items, Literal, Name, Node

Operator: TypeAlias = typing.Literal[
    "in", "!=", "<", "<=", ">", ">=", "between", "above median", "top", "bottom"
]


class Range(Node):
    start: Literal
    stop: Literal
    step: Literal | None
    count: Literal | None


class Sweep(Node):
    series: Items | Range


class Pairs(Node):
    """`[income = 1, debt = -1]`: a number for each of some columns or values of the label."""

    pairs: tuple[tuple[Name | Literal, Literal], ...]


class Argument(Node):
    name: Name
    # A Name is a bare word: an option, a column or a metric.
    value: Literal | Name | Items | Pairs | Sweep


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
    join_on: Name | None


class StandIn(Source):
    """Data that the caller gives in place of a dataset's sources. A table's `path` is empty."""

    # The name that the caller gives it under.
    key: str
    # The columns of a table in memory.
    header: tuple[str, ...] | None


class FittedModel(Clause):
    column: Name
    path: Name | None


class FreeText(Clause):
    columns: tuple[Name, ...]
    embed: Name | None


class Names(Clause):
    """A keyword and one name or a list of them, such as `features`, `weight` or `test on`."""

    names: tuple[Name, ...]


class Missing(Clause):
    markers: tuple[Literal, ...]
    # Without any, the markers hold for every column.
    columns: tuple[Name, ...]


class Where(Clause):
    condition: Expression


class Derive(Clause):
    column: Name
    expression: Expression


class Label(Clause):
    column: Name
    task: Task
    favorable: Criterion | None
    out_of: Name | None


class Protected(Clause):
    column: Name
    privileged: Criterion | None
    unprivileged: Criterion | None
    # Each group, with the column of its probability.
    probabilities: tuple[tuple[Name, Name], ...]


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
    favorable: Criterion | None
    among: Expression | None


class Baseline(Node):
    """`baseline * factor + offset`"""

    factor: Literal | None
    sign: int
    offset: Literal | None


class Require(Clause):
    metric: Call
    # "in" for a range.
    operator: Name
    low: Literal | Baseline | None
    high: Literal | Baseline | None
    with_confidence: bool


class Select(Clause):
    goal: Goal


class Threshold(Clause):
    value: Literal | Sweep | None
    rate: Literal | Sweep | None
    goal: Goal | None
    over: Items | Range | None
    shared: bool


class Forbid(Clause):
    what: typing.Literal["protected", "random"]


class Over(Clause):
    column: Name
    period: typing.Literal["week", "month", "quarter", "year"] | None


class About(Clause):
    entries: tuple[Argument, ...]


_ClauseT = TypeVar("_ClauseT", bound=Clause)


class Block(Node):
    name: Name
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
    # What the datasets that it extends keep from the classifier, and its own clauses would not.
    withheld: tuple[str, ...] = ()

    @property
    def row_sources(self) -> list[Source]:
        """The sources that give the rows, as against those that are joined to them."""
        return [source for source in self.all(Source) if not source.join_on]


class Study(Block):
    kind: typing.Literal["experiment", "audit"]
    dataset: Name

    def forbids(self, what: str) -> Forbid | None:
        return next((clause for clause in self.all(Forbid) if clause.what == what), None)


class Import(Node):
    # A file's path, or a dotted name such as `std.german`.
    target: Name
    is_file: bool


class Model(Node):
    imports: tuple[Import, ...]
    datasets: tuple[Dataset, ...]
    studies: tuple[Study, ...]
