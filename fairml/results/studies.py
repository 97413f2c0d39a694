"""What a study asked for and what it read."""

from typing import Any, Literal, NotRequired, TypedDict


class Call(TypedDict):
    """A metric or a step, as a name and its arguments."""

    name: str
    arguments: dict[str, Any]


class RequirementClause(TypedDict):
    text: str
    metric: str
    # A bound that follows the baseline is null here; each record of `requirements` has its own.
    low: float | None
    high: float | None
    with_confidence: bool
    relative: bool


class SelectClause(TypedDict):
    text: str
    direction: Literal["max", "min", "closest"]
    metric: str
    gap: str | None
    # The same two without their arguments.
    metric_name: str
    gap_name: str | None


class SmallGroupsClause(TypedDict):
    share: float | None
    rows: int | None


class OverClause(TypedDict):
    column: str
    # Null for the values of a plain column.
    period: Literal["week", "month", "quarter", "year"] | None


class GroupingRecord(TypedDict):
    # As the `attribute` of other records spells it.
    attribute: str
    columns: list[str]
    # False for a grouping that is measured only as a side effect.
    judged: bool
    # Membership comes from `probabilities`.
    estimated: bool


class SplitRecord(TypedDict):
    name: str
    # "further" is a dataset of `test on`.
    part: Literal["all", "train", "validation", "test", "further"]
    dataset: str
    # In the first round.
    rows: int
    # The rows of a further dataset that are left out because they were trained or validated on.
    seen: int


class Outcome(TypedDict):
    """The data's own words for the label's two outcomes, such as "approved" and "declined"."""

    column: str
    # The test as the model writes it.
    test: str
    # The values that the test names on each side. A comparison of numbers names none.
    favorable: list[str]
    unfavorable: list[str]


class RowCounts(TypedDict):
    """With `frequency` or `out of` these count people."""

    read: int
    filtered: int
    undecided: int
    unlabelled: int
    used: int
    # Rows without a group, by attribute.
    unknown: dict[str, int]
    # Rows that `join on` found no match for.
    unmatched: NotRequired[int]
    # Rows among the used that count in selection rates, but in no error rate.
    used_without_label: NotRequired[int]


class Withheld(TypedDict):
    """A column that no classifier saw, though the model does not drop it."""

    column: str
    reason: str


class ModelRecord(TypedDict):
    """A model that the user fitted. FairML cannot know which rows it was trained on."""

    name: str
    # Both null where it came from Python.
    file: str | None
    sha256: str | None
    # The columns that it reads; null where it is given them all.
    columns: list[str] | None
    reads_protected: bool


class Dates(TypedDict):
    """The first and last day in a column of dates, as in 2026-03-31."""

    column: str
    first: str
    last: str


class StudyRecord(TypedDict):
    study: str
    kind: Literal["audit", "experiment"]
    description: str
    # What only the author can say, for the documents: the `about` clause.
    about: dict[str, str]
    dataset: str
    task: str | None
    label: str | None
    favorable: str | None
    outcome: Outcome | None
    # The names of a multi-class label's classes.
    classes: list[str]
    protect: list[str]
    side_effects: list[str]
    groupings: list[GroupingRecord]
    metrics: list[str]
    # Each metric that the study names, by its text. See `metric_name`.
    metric_calls: dict[str, Call]
    requirements: list[RequirementClause]
    select: SelectClause | None
    ignore_below: SmallGroupsClause | None
    # The `threshold` clause as the model writes it, without its keyword.
    threshold: str | None
    forbid_protected_at_decision: bool
    forbid_random_decisions: bool
    weight: str | None
    frequency: str | None
    unit: str | None
    texts: list[str]
    controls: list[str]
    over: OverClause | None
    # The variant of an experiment's first `prediction`, which all others are compared with.
    baseline: str | None
    seed: int
    rounds: int
    # Several rounds are all judged on the same rows.
    same_test_rows: bool
    passed: bool | None
    rows: RowCounts
    parts: dict[str, int]
    splits: list[SplitRecord]
    dates: list[Dates]
    imputed: dict[str, int]
    features: list[str]
    withheld: list[Withheld]
    models: list[ModelRecord]
    warnings: list[str]
    # Of analyses.
    failures: list[str]


class ProxyRecord(TypedDict):
    study: str
    attribute: str
    feature: str
    strength: float


def metric_name(study: StudyRecord, metric: str) -> str:
    """The catalog's name for a metric's text, which may have arguments."""
    call = study["metric_calls"].get(metric)
    return call["name"] if call else metric
