"""What was fitted or judged, and how it fared."""

from typing import Any, Literal, TypedDict

from fairml.results.keys import Keys, VariantKeys
from fairml.results.studies import Call

Kind = Literal["classifier", "labels", "decisions"]
# Why a variant was not selected. It is the first of these that holds.
Cause = Literal[
    "unsupported",
    "failed",
    "needs_group",
    "randomised",
    "trivial",
    "off_rate",
    "requirements",
    "no_objective",
    "at_edge",
    "outscored",
]


class Flag(TypedDict):
    code: str
    message: str


class Steps(TypedDict):
    """The structure behind a variant's `classifier`, `mitigation` and `prepare`."""

    classifier: Call | None
    mitigation: list[Call]
    prepare: list[Call]


class SweptThreshold(TypedDict):
    """One setting of a swept `threshold`: a cut-off, or a share of favourable decisions."""

    kind: Literal["value", "rate"]
    value: float


class Rule(TypedDict):
    """How a `prediction` reads its column. The variant's `cutoff` is the median, or the like."""

    column: str
    # "as_is" is for predictions of a multi-class or continuous label.
    kind: Literal["values", "compare", "median", "top", "bottom", "as_is"]
    # The test as the model writes it, and the favourable values that it names.
    text: str | None
    values: list[str]
    # The condition of `among`, and the people who do not meet it.
    among: str | None
    left_out: int
    # The column is the output of a `model`.
    is_model: bool


class Loss(TypedDict):
    cause: Cause
    # The text of each requirement that it missed on validation.
    missed: list[str]


class VariantRecord(Keys):
    # An experiment's `prediction` is a "classifier" that is `existing`.
    kind: Kind
    steps: Steps
    swept_threshold: SweptThreshold | None
    # It is a `prediction`, or post-processes one: its classifier was not trained here.
    existing: bool
    status: Literal["ok", "unsupported", "failed"]
    reason: str | None
    selected: bool
    qualifies: bool
    # It qualifies with room for sampling error. Null where that was not judged.
    safe: bool | None
    # Null for the selected variant, and where the study selects nothing.
    lost: Loss | None
    passed: bool | None
    # What it is compared with: the first `prediction`, or else `unmitigated`.
    baseline: str | None
    # The same classifier without mitigation.
    unmitigated: str | None
    flags: list[Flag]
    needs_group: bool
    randomised: bool
    cutoff: float | None
    series: str
    sweep: dict[str, Any]
    algorithm: str | None
    objective: list[float | None] | None
    fingerprint: str | None
    # These two are set for a `prediction`.
    favorable: str | None
    rule: Rule | None


class DetailTable(TypedDict):
    """A table from a method or an analysis."""

    title: str
    text: str
    bars: str | None
    records: list[dict[str, Any]]
    # What it is, for a reader that draws some tables in a way of their own: "gap_drivers".
    kind: str | None


class DetailRecord(Keys, DetailTable):
    # Of an analysis; null for a method's table.
    split: str | None


class TradeOffPoint(TypedDict):
    """What a search reaches on validation if one requirement has other bounds."""

    requirement: str
    metric: str
    # Null where the bounds hold for every grouping at once.
    attribute: str | None
    low: float | None
    high: float | None
    # The value of `metric` that it reaches, and that of the metric that `select` compares.
    value: float | None
    objective_metric: str
    objective: float | None
    # This is the point of the variant itself.
    chosen: bool


class TradeOffRecord(Keys, TradeOffPoint):
    pass


class Conflict(TypedDict):
    """A requirement that a search cannot meet together with some others."""

    requirement: str
    metric: str
    attribute: str | None
    # Their texts; empty if it cannot be met even alone.
    conflicts_with: list[str]
    # The nearest bounds that can be met while the others hold, and the requirement with them.
    low: float | None
    high: float | None
    nearest: str | None


class ConflictRecord(Keys, Conflict):
    pass


class SummaryRecord(VariantKeys):
    """A measure over an experiment's repeats and folds."""

    repeat: None
    split: str
    attribute: str | None
    metric: str
    mean: float | None
    spread: float | None
    rounds: int


def new_variant(keys: Keys, kind: Kind, steps: Steps | None = None) -> VariantRecord:
    """The record of a variant that ran and has not been judged yet."""
    return {
        **keys,
        "kind": kind,
        "steps": steps or Steps(classifier=None, mitigation=[], prepare=[]),
        "swept_threshold": None,
        "existing": False,
        "status": "ok",
        "reason": None,
        "selected": False,
        "qualifies": False,
        "safe": None,
        "lost": None,
        "passed": None,
        "baseline": None,
        "unmitigated": None,
        "flags": [],
        "needs_group": False,
        "randomised": False,
        "cutoff": None,
        "series": keys["variant"],
        "sweep": {},
        "algorithm": None,
        "objective": None,
        "fingerprint": None,
        "favorable": None,
        "rule": None,
    }
