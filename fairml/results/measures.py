"""The records of what was measured. docs/results.md describes each field."""

from typing import Any, Literal, TypedDict, cast

# The name of the rows without a group, a stratum or a period.
UNKNOWN_NAME = "(unknown)"

Verdict = Literal["within", "outside", "inconclusive", "undefined"]
Side = Literal["privileged", "unprivileged"]
# Why a value inside its range is inconclusive, whatever its interval: everyone or nobody gets the
# favourable outcome; the unknown or the ignored rows would miss as one group; or many rows are in
# no stratum that could be compared.
Doubt = Literal["empty", "unknown", "ignored", "strata"]


class Located(TypedDict, total=False):
    """The variant and the part that a record is of. Every record in the results has them."""

    study: str
    variant: str
    classifier: str | None
    mitigation: str | None
    prepare: str | None
    threshold: str | None
    repeat: int
    split: str


class OfMetric(Located):
    # As the model writes it, and then its catalog name and its arguments.
    metric: str
    metric_name: str
    metric_arguments: dict[str, Any]
    # The grouping; None for an overall value.
    attribute: str | None


class Interval(TypedDict):
    value: float | None
    low: float | None
    high: float | None


class Estimated(OfMetric, Interval):
    # Why there is no value, or else the sentence for `doubt`.
    reason: str | None
    doubt: Doubt | None
    # The ends that the verdict is against; None for an open one.
    range: list[float | None] | None
    # The people in the value, and those of the same part who are not, by cause: "unlabelled",
    # "unknown", "ignored", "neither" (of neither side) and "strata". No count is zero.
    rows: int | None
    left_out: dict[str, int]
    # With `within`: the worst stratum, and those in which the groups cannot be compared.
    stratum: str | None
    strata_left_out: list[str]
    # The groups that the gap goes against and those that it favours; empty at parity and for an
    # overall value. Each has its own value of `rate`, the metric that the gap compares.
    harmed: list[str]
    favored: list[str]
    harmed_side: Side | None
    rate: str | None
    harmed_rate: float | None
    favored_rate: float | None
    # Outside the range: how many of the harmed need another outcome to bring the value inside.
    shortfall: int | None
    # Where the interval straddles a bound: about how many rows in all would settle it.
    rows_needed: int | None
    # Of a test for no gap, where the metric has one.
    p_value: float | None
    # With estimated groups: by weighting rows with their probabilities, which understates a gap,
    # and by least squares on them. The value is the one further from parity.
    weighted: Interval | None
    least_squares: Interval | None


class Measure(Estimated):
    # None where the metric has no range.
    verdict: Verdict | None
    side_effect: bool
    # The variant was fitted on these rows.
    in_sample: bool


class RequirementCheck(Estimated):
    requirement: str
    # One unprivileged group on its own; None where they are pooled.
    group: str | None
    # The latest period, or the one before a period that has barely begun; None for all rows.
    period: str | None
    verdict: Verdict
    met: bool
    # `p_value` after Holm's correction for the number of unprivileged groups.
    p_adjusted: float | None
    # Under a bound that follows the baseline: its value, and the paired change from it. The
    # verdict is then that of the change.
    baseline: float | None
    change: Interval | None


class Period(Estimated):
    # Such as 2026, 2026-Q1, 2026-03 or 2026-W09, in order; "(unknown)" comes last.
    period: str
    latest: bool
    verdict: Verdict | None


class Change(OfMetric, Interval):
    """`value` is after less before, with an interval from resamples of the same rows."""

    # The `variant` that it is compared with.
    baseline: str
    before: float | None
    after: float | None


class GroupRates(TypedDict, total=False):
    """Those that apply to the task. All but selection rates and means are of the labelled rows."""

    base_rate: float | None
    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
    balanced_accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    false_positive_rate: float | None
    false_negative_rate: float | None
    macro_f1: float | None
    roc_auc: float | None
    mean_prediction: float | None
    mean_prediction_low: float | None
    mean_prediction_high: float | None
    mean_label: float | None
    mean_squared_error: float | None
    mean_absolute_error: float | None
    r2: float | None


class Group(Located, GroupRates):
    attribute: str
    group: str
    # Its value of each attribute of an intersection. Empty for the unknown rows.
    parts: list[str]
    unknown: bool
    side: Side | None
    # People. For an estimated group, the sum of its probabilities, rounded.
    rows: int
    labelled: int | None
    favorable: int | None
    share: float
    small: bool
    ignored: bool
    highest: bool
    selection_rate: float | None
    selection_rate_low: float | None
    selection_rate_high: float | None
    impact_ratio: float | None
    impact_ratio_low: float | None
    impact_ratio_high: float | None
    # Why there is no impact ratio.
    reason: str | None
    # Of the impact ratio: against what the model requires of that same number, or four fifths.
    verdict: Verdict | None
    range: list[float | None] | None
    # Against the highest group, before and after Holm's correction for the number of groups.
    p_value: float | None
    p_adjusted: float | None
    # How many more would need the favourable outcome to reach the range, and the highest rate.
    shortfall: int | None
    shortfall_to_parity: int | None
    rows_needed: int | None
    # For an estimated group, both estimates of its selection rate or mean. The other fields show
    # the one under which the groups lie further apart.
    weighted: Interval | None
    least_squares: Interval | None


class GroupClass(Located):
    """One class of a multi-class label, in one group."""

    attribute: str
    group: str
    label: str
    # The people with this label, and the shares of the group with it as label and as outcome.
    rows: int | None
    label_share: float | None
    share: float | None
    recall: float | None
    recall_low: float | None
    recall_high: float | None


class _StratumRates(TypedDict, total=False):
    accuracy: float | None
    mean_prediction: float | None


class Stratum(Located, _StratumRates):
    attribute: str
    within: str
    stratum: str
    group: str
    side: Side | None
    rows: int
    selection_rate: float | None
    # The stratum's gap has the opposite sign to the whole's, by more than noise.
    reversed: bool


class CalibrationBand(Located):
    attribute: str
    group: str
    band: str
    rows: int
    mean_score: float | None
    base_rate: float | None


class CurvePoint(OfMetric):
    cutoff: float
    value: float | None


class Adjustment(Located, Interval):
    """The gap in outcomes before the controls (`raw`) and after them (`value`), as a difference."""

    attribute: str
    # One unprivileged group on its own; None where they are pooled.
    group: str | None
    rows: int | None
    raw: float | None
    p_value: float | None
    p_adjusted: float | None
    # For a binary outcome.
    odds_ratio: Interval | None
    reason: str | None


class Control(Located):
    """One step of the walk. The `explained` of all controls add up to `raw` less `value`."""

    attribute: str
    group: str | None
    control: str
    explained: float | None
    # How much it gives the group away, from 0 to 1, and whether that makes it a close proxy.
    strength: float | None
    proxy: bool


class MeasuredTables(TypedDict):
    """What measuring one variant on one part gives."""

    measures: list[Measure]
    requirements: list[RequirementCheck]
    groups: list[Group]
    classes: list[GroupClass]
    strata: list[Stratum]
    calibration: list[CalibrationBand]
    curves: list[CurvePoint]
    periods: list[Period]
    adjustments: list[Adjustment]
    controls: list[Control]
    changes: list[Change]


def empty_measured() -> MeasuredTables:
    return cast(MeasuredTables, {name: [] for name in MeasuredTables.__annotations__})
