"""What a generated script declares: its studies and their steps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from fairml.catalog import ANALYSES, METRICS, MITIGATIONS, Entry
from fairml.catalog.schema import Stage
from fairml.ranges import evenly_spaced

if TYPE_CHECKING:
    from fairml.runtime.data import Dataset


@dataclass(frozen=True)
class Sweep:
    """One variant for each of these values."""

    values: Sequence[Any]

    @classmethod
    def evenly(cls, first: float, last: float, count: int) -> "Sweep":
        return cls(evenly_spaced(first, last, count))


@dataclass(frozen=True)
class Step:
    """A classifier, mitigation or analysis: the function that does it and the model's arguments.

    An "estimator" function is `(seed, **arguments) -> unfitted estimator`, an "analysis" one is
    `(subject, **arguments) -> list[Table]`, and every other is
    `(learner, train, validation, **arguments) -> Predictor`.
    """

    name: str
    # None where this backend lacks the method.
    function: Callable[..., Any] | None
    stage: Stage | Literal["estimator", "analysis"] = "estimator"
    arguments: Mapping[str, Any] = field(default_factory=dict)
    # Swept values that this backend's form of the method does not have.
    lacks: Mapping[str, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Metric:
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return spell_call(self.name, self.arguments)


@dataclass(frozen=True)
class Requirement:
    metric: Metric
    low: float | None = None
    high: float | None = None
    with_confidence: bool = False

    def __str__(self) -> str:
        if self.low is not None and self.high is not None:
            bound = f"in {self.low:g}..{self.high:g}"
        else:
            bound = f">= {self.low:g}" if self.high is None else f"<= {self.high:g}"
        return f"{self.metric} {bound}" + " with confidence" * self.with_confidence


@dataclass(frozen=True)
class Select:
    """The best value of `metric`, or the variant closest to the optimum of `metric` and `gap`."""

    direction: Literal["max", "min", "closest"]
    metric: Metric
    gap: Metric | None = None

    def __str__(self) -> str:
        return f"{self.direction} {self.metric}" + (f", {self.gap}" if self.gap else "")


@dataclass(frozen=True)
class Threshold:
    """A fixed `value`, a share of favourable decisions (`rate`), or a search for the `best`."""

    value: float | Sweep | None = None
    rate: float | Sweep | None = None
    best: Select | None = None
    over: Sweep | None = None
    shared: bool = False


@dataclass(frozen=True)
class SmallGroups:
    """Groups under this `share` (0 to 1) or number of `rows` stay out of ratios and gaps."""

    share: float | None = None
    rows: int | None = None


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    dataset: "Dataset"
    # Each grouping is one protected column, or several for an intersection.
    protect: Sequence[tuple[str, ...]]
    metrics: Sequence[Metric]
    description: str = ""
    requirements: Sequence[Requirement] = ()
    ignore_below: SmallGroups | None = None
    analyses: Sequence[Step] = ()
    seed: int = 0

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
        return list(dict.fromkeys(_texts_in(values)))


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
    test_on: Sequence["Dataset"] = ()
    forbid_protected_at_decision: bool = False

    def __post_init__(self) -> None:
        # In an edited script, a chain of one step is often written without its brackets.
        given: Sequence[Sequence[Step] | Step] = self.mitigations
        chains = [[chain] if isinstance(chain, Step) else chain for chain in given]
        object.__setattr__(self, "mitigations", chains)

    @property
    def steps(self) -> list[Step]:
        chained = [step for chain in self.mitigations for step in chain]
        return [*self.classifiers, *self.prepare, *chained, *self.analyses]


def spell_call(name: str, arguments: Mapping[str, Any]) -> str:
    """A name with its arguments, as results show it."""
    listed = ", ".join(f"{key} = {_spell(value)}" for key, value in arguments.items())
    return f"{name}({listed})" if listed else name


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Sweep | list | tuple):
        for item in value.values if isinstance(value, Sweep) else value:
            yield from _texts_in(item)


def _spell(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Sweep):
        return "sweep"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spell, value))}]"
    return str(value)
