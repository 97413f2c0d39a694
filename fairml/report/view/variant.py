"""The records of one variant."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

from fairml.report.view.estimate import Estimate
from fairml.report.view.metric import Measure
from fairml.results import Call, Tables, VariantRecord, empty_tables
from fairml.results.measures import Group, Located

Item = TypeVar("Item")
Name = TypeVar("Name", bound=Hashable)
Placed = TypeVar("Placed", bound=Located)


def grouped(items: Iterable[Item], key: Callable[[Item], Name]) -> dict[Name, list[Item]]:
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return dict(found)


def on(records: Iterable[Placed], split: str, repeat: int) -> list[Placed]:
    return [r for r in records if r["split"] == split and r["repeat"] == repeat]


def is_compared(group: Group) -> bool:
    """Whether a group takes part in ratios and gaps."""
    return not (group["unknown"] or group["ignored"])


def rate_of(group: Mapping[str, object], column: str) -> float | None:
    """A column whose name comes from the task or the catalog."""
    return cast("float | None", group.get(column))


@dataclass(eq=False)
class Variant:
    label: str
    # Its record in `variants` for each round.
    rounds: list[VariantRecord] = field(default_factory=list)
    tables: Tables = field(default_factory=empty_tables)
    # By measure and split. Over several rounds, the means.
    estimates: dict[tuple[Measure, str], Estimate] = field(default_factory=dict)
    # Its place in the tables and plots, from 1.
    number: int = 0
    # In a comparison, the backend of a variant that differs between them.
    backend: str | None = None

    @property
    def record(self) -> VariantRecord:
        return self.rounds[0]

    @property
    def ran(self) -> bool:
        return any(record["status"] == "ok" for record in self.rounds)

    @property
    def is_mitigated(self) -> bool:
        return bool(self.record["mitigation"])

    @property
    def steps(self) -> list[Call]:
        """What prepares and mitigates it, in order."""
        return [*self.record["steps"]["prepare"], *self.record["steps"]["mitigation"]]

    @property
    def classifier(self) -> str:
        """Its classifier's name without arguments, or the column of its predictions."""
        call = self.record["steps"]["classifier"]
        return call["name"] if call else self.record["classifier"] or ""

    @property
    def family(self) -> str:
        """The names in its chain of mitigations, without their arguments."""
        return _names(self.record["steps"]["mitigation"]) or "No mitigation"

    @property
    def treatment(self) -> str:
        """As in "with Reweighing". A `prepare` step may mitigate too."""
        if self.is_mitigated:
            return f"with {self.family}"
        if prepare := _names(self.record["steps"]["prepare"]):
            return f"with {prepare} alone"
        as_given = self.record["existing"] and self.label == self.classifier
        return "as it stands" if as_given else "without mitigation"

    @property
    def plain_name(self) -> str:
        """Without arguments, and so the same for every variant of a sweep."""
        if self.record["kind"] == "labels" and not self.is_mitigated:
            return "the labels as they are"
        if not self.classifier or self.classifier in (step["name"] for step in self.steps):
            return self.family
        return f"{self.classifier} {self.treatment}"

    @cached_property
    def flags(self) -> dict[str, str]:
        return {
            flag["code"]: flag["message"]
            for record in reversed(self.rounds)
            for flag in record["flags"]
        }

    def times(self, mark: Callable[[VariantRecord], Any]) -> int:
        """The number of rounds in which something is true of it."""
        return sum(bool(mark(record)) for record in self.rounds)

    @property
    def needs_group(self) -> bool:
        return any(record["needs_group"] for record in self.rounds)

    @property
    def randomised(self) -> bool:
        return any(record["randomised"] for record in self.rounds)

    def estimate(self, measure: Measure, split: str) -> Estimate | None:
        return self.estimates.get((measure, split))

    def value(self, measure: Measure, split: str) -> float | None:
        estimate = self.estimate(measure, split)
        return estimate.value if estimate else None


def _names(steps: Iterable[Call]) -> str:
    return " then ".join(step["name"] for step in steps)
