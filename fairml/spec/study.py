"""What a generated script declares: its studies and their steps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from fairml.catalog import ANALYSES, METRICS, MITIGATIONS, Entry
from fairml.catalog.schema import Stage
from fairml.spec.clauses import Metric, Requirement, Select, SmallGroups, Sweep, Threshold
from fairml.spec.conditions import AboveMedian, Bottom, Compare, Condition, Top
from fairml.spec.dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Step:
    """A classifier, mitigation or analysis: the function that does it and the model's arguments.

    An "estimator" function is `(seed, **arguments) -> unfitted estimator`, an "analysis" one is
    `(subject, **arguments) -> list[Table]`, and every other is
    `(learner, train, validation, **arguments) -> Predictor`.
    """

    name: str
    # None in a plan, and where this backend lacks the method.
    function: Callable[..., Any] | None = None
    stage: Stage | Literal["estimator", "analysis"] = "estimator"
    arguments: Mapping[str, Any] = field(default_factory=dict)
    # Swept values that this backend's form of the method does not have.
    lacks: Mapping[str, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Among:
    """The rows that a prediction is judged on. `text` is the condition as the model writes it."""

    text: str
    # Like a dataset's `keep`, with the columns that it reads and needs as numbers or dates.
    keep: "Callable[[pd.DataFrame], pd.Series]"
    reads: Sequence[str]
    numbers: Sequence[str] = ()
    dates: Sequence[str] = ()
    # The columns under a `!=` or `not in`, whose blanks must not be set aside unnoticed.
    excluding: Sequence[str] = ()


@dataclass(frozen=True)
class Decisions:
    """A column of decisions or scores, and which of its values are favourable."""

    column: str
    # None for predictions of a multi-class or continuous label.
    favorable: Condition | Top | AboveMedian | None = None
    among: Among | None = None

    @property
    def needs_all_rows(self) -> bool:
        return isinstance(self.favorable, Top | AboveMedian)

    @property
    def lower_is_better(self) -> bool:
        test = self.favorable
        return isinstance(test, Bottom) or (isinstance(test, Compare) and "<" in test.operator)


@dataclass(frozen=True)
class Over:
    """The periods of a date column or, without a `period`, the values of a plain one."""

    column: str
    period: Literal["week", "month", "quarter", "year"] | None = None


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    dataset: Dataset
    # Each grouping is one protected column, or several for an intersection.
    protect: Sequence[tuple[str, ...]]
    metrics: Sequence[Metric]
    description: str = ""
    requirements: Sequence[Requirement] = ()
    ignore_below: SmallGroups | None = None
    analyses: Sequence[Step] = ()
    seed: int = 0
    predictions: Sequence[Decisions] = ()
    # Legitimate factors, for the adjusted metrics.
    controls: Sequence[str] = ()
    over: Over | None = None
    # Facts for the report, such as the tool's name and the auditor's.
    about: Mapping[str, str] = field(default_factory=dict)

    @property
    def steps(self) -> list[Step]:
        return list(self.analyses)

    @property
    def named_columns(self) -> list[str]:
        """The columns that metrics and methods take as arguments, such as `within`."""
        catalog: dict[str, Entry] = {**METRICS, **MITIGATIONS, **ANALYSES}
        calls: list[Metric | Step] = [*self.metrics, *self.steps]
        values = [
            call.arguments.get(parameter.name)
            for call in calls
            if call.name in catalog
            for parameter in catalog[call.name].parameters
            if "column" in parameter.kinds
        ]
        values += [*self.controls, self.over and self.over.column]
        return list(dict.fromkeys(_texts_in(values)))


@dataclass(frozen=True, kw_only=True)
class Audit(Study):
    """Judges each of `predictions` or, without any, the labels."""

    @property
    def judged(self) -> Sequence[Decisions | None]:
        return self.predictions or [None]

    @property
    def columns(self) -> list[str]:
        return [*(decisions.column for decisions in self.predictions), *self.named_columns]


@dataclass(frozen=True, kw_only=True)
class Experiment(Study):
    classifiers: Sequence[Step] = ()
    # Each mitigation is a chain of steps, in the order of the model's `then`.
    mitigations: Sequence[Sequence[Step]] = ()
    prepare: Sequence[Step] = ()
    scale: Literal["standard", "minmax", "maxabs", "none"] | None = None
    threshold: Threshold | None = None
    select: Select | None = None
    repeat: int = 1
    test_on: Sequence[Dataset] = ()
    forbid_protected_at_decision: bool = False
    forbid_random_decisions: bool = False

    def __post_init__(self) -> None:
        # In an edited script, a chain of one step is often written without its brackets.
        given: Sequence[Sequence[Step] | Step] = self.mitigations
        chains = [[chain] if isinstance(chain, Step) else chain for chain in given]
        object.__setattr__(self, "mitigations", chains)

    @property
    def steps(self) -> list[Step]:
        chained = [step for chain in self.mitigations for step in chain]
        return [*self.classifiers, *self.prepare, *chained, *self.analyses]


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Sweep | list | tuple):
        for item in value.values if isinstance(value, Sweep) else value:
            yield from _texts_in(item)
