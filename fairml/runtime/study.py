"""What a generated script declares: its studies and their steps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from fairml.catalog import ANALYSES, METRICS, MITIGATIONS, Entry
from fairml.catalog.schema import Stage
from fairml.clauses import Metric, Requirement, Select, SmallGroups, Sweep, Threshold

if TYPE_CHECKING:
    from fairml.runtime.data import Dataset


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


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Sweep | list | tuple):
        for item in value.values if isinstance(value, Sweep) else value:
            yield from _texts_in(item)
