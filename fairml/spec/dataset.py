"""The dataset that a script declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fairml.catalog.schema import Task
from fairml.names import fold
from fairml.spec.conditions import Condition
from fairml.spec.source import Source

if TYPE_CHECKING:
    import pandas as pd

Order = Literal["shuffled", "stratified", "in order", "by"]


@dataclass(frozen=True)
class Label:
    column: str
    favorable: Condition | None = None
    task: Task = "binary"
    # With it, `column` counts the favourable among this column's number of people.
    out_of: str | None = None


@dataclass(frozen=True)
class Protected:
    column: str
    privileged: Condition | None = None
    unprivileged: Condition | None = None
    # Where membership is estimated: the column of probabilities for each group.
    probabilities: Mapping[str, str] = field(default_factory=dict)

    @property
    def conditions(self) -> list[Condition]:
        return [side for side in (self.privileged, self.unprivileged) if side is not None]


@dataclass(frozen=True, init=False)
class Split:
    """Percentages by part. Each further stage orders and divides what the one before left."""

    stages: tuple[Mapping[str, float], ...]
    order: Order
    by: str | None

    def __init__(
        self, *stages: Mapping[str, float], order: Order = "shuffled", by: str | None = None
    ) -> None:
        object.__setattr__(self, "stages", stages)
        object.__setattr__(self, "order", "by" if by else order)
        object.__setattr__(self, "by", by)


@dataclass(frozen=True)
class Folds:
    """Each fold is the test part once. The fold after it is then the validation part."""

    count: int
    _: KW_ONLY
    with_validation: bool = False
    order: Order = "shuffled"
    by: str | None = None


@dataclass(frozen=True)
class Sample:
    """So many rows, the same in every run; when `balanced`, as many of each label."""

    rows: int
    balanced: bool = False


@dataclass(frozen=True)
class Model:
    """A fitted model, whose output is the column `name`. Without a path it comes from Python."""

    name: str
    path: str | Path | None = None
    fitted: Any = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Text:
    """A column of free text: TF-IDF, or the vectors of the model that `embed` names."""

    column: str
    embed: str | Path | None = None


DEFAULT_SPLIT = Split({"train": 60, "validation": 20, "test": 20})


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str
    description: str = ""
    sources: Sequence[Source] = ()
    # A pandas, Polars or Arrow table, which stands in for the sources that are not joined.
    table: Any = field(default=None, compare=False, repr=False)
    # Names for files without a header.
    columns: Sequence[str] = ()
    missing: Sequence[str] = ()
    # Markers that hold for one column only, by column.
    missing_in: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Whether words such as "Unknown" in a protected column are groups though no test names them.
    placeholders_are_groups: bool = False
    # It adds columns row by row. `derived` gives each, in order, with the columns that it reads.
    prepare: "Callable[[pd.DataFrame], pd.DataFrame] | None" = None
    derived: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # It is true for the rows that stay, and reads the columns `filtered_on`.
    keep: "Callable[[pd.DataFrame], pd.Series] | None" = None
    filtered_on: Sequence[str] = ()
    # The columns that it tests with `!=` or `not in`, also through a derived condition.
    excluding: Sequence[str] = ()
    # Columns that those two functions need to be numbers, or dates.
    numbers: Sequence[str] = ()
    dates: Sequence[str] = ()
    label: Label | None = None
    protected: Sequence[Protected] = ()
    # In these three, `*` stands for any text.
    features: Sequence[str] | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    reveal: Sequence[str] = ()
    # What the datasets that this one extends keep from the classifier. It may name absent columns.
    withheld: Sequence[str] = ()
    texts: Sequence[Text] = ()
    models: Sequence[Model] = ()
    weight: str | None = None
    # The number of people that each line stands for.
    frequency: str | None = None
    unit: str | None = None
    # It divides the rows of the sources that have no part.
    split: Split | Folds = DEFAULT_SPLIT
    sample: Sample | None = None

    @property
    def streams(self) -> bool:
        """Whether each batch of rows can be measured without the others."""
        return self.unit is None and self.sample is None

    def protection(self, column: str) -> Protected:
        """The declaration of a protected column; for any other, one without sides."""
        declared = (one for one in self.protected if fold(one.column) == fold(column))
        return next(declared, Protected(column))
