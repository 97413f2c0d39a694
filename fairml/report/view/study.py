"""One study, and what its report leads with."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

from fairml.report import words
from fairml.report.view.estimate import Estimate
from fairml.report.view.metric import Measure, Metric, named
from fairml.report.view.variant import Placed, Variant, on
from fairml.report.words import Bounds
from fairml.results import ProxyRecord, StudyRecord
from fairml.results.measures import UNKNOWN_NAME, Group, OfMetric
from fairml.results.ranges import Range

_MAIN_RATES = {"multiclass": "accuracy", "regression": "mean_prediction"}


class Study:
    def __init__(self, record: StudyRecord, variants: list[Variant], proxies: list[ProxyRecord]):
        self.record = record
        self.name = record["study"]
        self.protect = record["protect"]
        self.side_effects = [name for name in record["side_effects"] if name not in self.protect]
        self.rounds = record["rounds"] or 1
        self.proxies = proxies
        # The round that the headline is about.
        self.worst_round: int | None = None
        # What the functions marked `remembered` have worked out.
        self.memory: dict[Hashable, Any] = {}
        self.is_audit = record["kind"] == "audit"
        self.is_binary = record["task"] in ("binary", None)
        self.in_units = record["task"] == "regression"
        # What the groups are compared by.
        self.main_rate = _MAIN_RATES.get(record["task"] or "", "selection_rate")
        self.by_label = {variant.label: variant for variant in variants}
        deciders = [variant for variant in variants if variant.record["kind"] != "labels"]
        # What the study is about: decisions where there are any, and else the labels.
        self.variants = _by_classifier(deciders) or variants
        self.labels = [v for v in variants if deciders and v.record["kind"] == "labels"]
        self.judges_labels = not deciders
        self.trains = bool(deciders) and not self.is_audit
        self.ran = [variant for variant in self.variants if variant.ran]
        self._metrics = {
            text: Metric(text, call["name"], call["arguments"])
            for text, call in record["metric_calls"].items()
        }
        for number, variant in enumerate(self.variants, start=1):
            variant.number = number
        for variant in variants:
            self._add_estimates(variant)

    def _add_estimates(self, variant: Variant) -> None:
        found = variant.estimates
        for record in variant.tables["measures"]:
            key = self.measure(record), record["split"]
            # Of several rounds, one without a value explains why there is no mean.
            if key not in found or record["value"] is None:
                estimate = Estimate.of(record, record["verdict"], self.in_units)
                found[key] = replace(estimate, in_sample=record.get("in_sample", False))
        for summary in variant.tables["summaries"]:
            key = Measure(self.metric(summary["metric"]), summary["attribute"]), summary["split"]
            found[key] = found[key].averaged(summary, self.rounds)

    def metric(self, text: str) -> Metric:
        return self._metrics.get(text) or named(text)

    def measure(self, record: OfMetric) -> Measure:
        return Measure(self.metric(record["metric"]), record["attribute"])

    @cached_property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(split for v in self.ran for _, split in v.estimates))

    @cached_property
    def split(self) -> str:
        """The rows on which the study is judged."""
        preferred = ("all", "test", "validation", "train", *self.splits)
        return next((name for name in preferred if name in self.splits), "test")

    @cached_property
    def further_splits(self) -> list[str]:
        """The datasets of `test on`, but for one that stands in for a test part."""
        further = [one["name"] for one in self.record["splits"] if one["part"] == "further"]
        return [name for name in further if name in self.splits and name != self.split]

    def rows(self, split: str | None = None) -> str:
        """The rows that a split stands for, in words."""
        split = split or self.split
        for one in self.record["splits"]:
            if one["name"] == split and one["part"] == "further":
                return f"the dataset {one['dataset']}"
        return {"all": "all rows", "train": "the training rows"}.get(split, f"the {split} rows")

    def during(self, period: str) -> str:
        """As in "in 2026-03", or "in wave 2" for the values of a plain column."""
        over = self.record["over"]
        if over and period == UNKNOWN_NAME:
            return f"where {over['column']} is blank"
        return f"in {over['column']} {period}" if over and not over["period"] else f"in {period}"

    def columns(self, attribute: str) -> list[str]:
        groupings = self.record["groupings"]
        return next((g["columns"] for g in groupings if g["attribute"] == attribute), [attribute])

    def by(self, attribute: str | None) -> str:
        """As in "by sex and race together"; empty for an overall value."""
        if attribute is None:
            return ""
        columns = self.columns(attribute)
        return f"by {words.listing(columns)}" + " together" * (len(columns) > 1)

    def title(self, measure: Measure) -> str:
        return f"{measure.metric.title} {self.by(measure.attribute)}".strip()

    @cached_property
    def measured(self) -> list[Measure]:
        """Overall measures, those of the judged groupings, then side effects."""
        found = dict.fromkeys(m for v in self.ran for m, on in v.estimates if on == self.split)
        order = list(dict.fromkeys([None, *self.protect, *(m.attribute for m in found)]))
        return sorted(found, key=lambda measure: order.index(measure.attribute))

    @cached_property
    def required(self) -> list[Metric]:
        return [self.metric(one["metric"]) for one in self.record["requirements"]]

    @cached_property
    def _selects_by(self) -> list[Metric]:
        select = self.record["select"]
        texts = [select["gap"], select["metric"]] if select else []
        return [self.metric(text) for text in texts if text]

    def gap(self, attribute: str | None = None) -> Measure | None:
        """The metric that leads the story about a grouping: the model's own, where it names one."""
        attribute = attribute or next(iter(self.protect), "")
        gaps = [m for m, by in self.measured if by == attribute and m.entry.per_grouping]
        ratios = [metric for metric in gaps if metric.is_impact_ratio]
        wanted = (m for m in [*self.required, *self._selects_by, *ratios, *gaps] if m in gaps)
        return next((Measure(metric, attribute) for metric in wanted), None)

    @cached_property
    def performances(self) -> list[Measure]:
        """The metric that selects, where it is one of performance, and plain accuracy."""
        available = [
            metric
            for metric, attribute in self.measured
            if attribute is None
            and metric.entry.family == "performance"
            and metric.entry.ideal is not None
        ]
        wanted = [
            m for m in dict.fromkeys([*self._selects_by, named("accuracy")]) if m in available
        ]
        return [Measure(metric, None) for metric in wanted or available[:1]]

    @cached_property
    def key_measures(self) -> list[Measure]:
        """Performance, each grouping's gap, and whatever else the model requires or selects by."""
        keys = [*self.performances, *filter(None, map(self.gap, self.protect))]
        keys += [
            measure
            for measure in self.measured
            if measure.metric in self.required + self._selects_by
            and measure.attribute in (None, *self.protect)
        ]
        return list(dict.fromkeys(keys)) or self.measured[:3]

    def band(self, measure: Measure) -> Bounds | None:
        """The range that a measure's verdicts are against."""
        found = (variant.estimate(measure, self.split) for variant in self.ran)
        return next((estimate.range for estimate in found if estimate and estimate.range), None)

    def range_name(self, measure: Measure) -> str:
        if measure.metric not in self.required:
            return "customary range"
        if measure.attribute in (None, *self.protect):
            return "required range"
        return f"range required for {words.listing(self.protect)}"

    @cached_property
    def choices(self) -> dict[int, Variant]:
        """The selected variant of each round that has one."""
        pairs = [(r["repeat"], v) for v in self.variants for r in v.rounds if r["selected"]]
        return dict(sorted(pairs, key=lambda pair: pair[0])) if self.trains else {}

    @cached_property
    def selected(self) -> Variant | None:
        """The variant that most rounds selected."""
        ranked = Counter(self.choices.values()).most_common(1)
        return ranked[0][0] if ranked else None

    def baseline(self, variant: Variant) -> Variant | None:
        """What a variant is compared with, if that is another variant and it ran."""
        if self.is_audit:
            return None
        found = self.by_label.get(variant.record["baseline"] or "")
        if found is None and self.judges_labels and self.ran:
            found = self.ran[0]
        return found if found and found is not variant and found.ran else None

    def unmitigated(self, variant: Variant) -> Variant | None:
        """The same classifier without mitigation, which may be the variant itself."""
        if not variant.is_mitigated:
            return variant
        return self.by_label.get(variant.record["unmitigated"] or "")

    @cached_property
    def focus(self) -> list[Variant]:
        """The variants that get tables of their own: all of an audit's, and else one."""
        if self.is_audit or not self.ran:
            return self.ran
        if self.selected:
            return [self.selected]
        if self.trains and self.required:
            return [min(self.ran, key=self._from_qualifying)]
        return [min(self.ran, key=self._from_even)]

    def _from_qualifying(self, variant: Variant) -> tuple[bool, int, float]:
        checks = on(variant.tables["requirements"], "validation", self.shown_round(variant))
        missed = [check for check in checks if not check["met"]]
        excess = sum(Range.between(*c["range"] or (None, None)).excess(c["value"]) for c in missed)
        barred = bool(variant.flags.keys() & {"trivial", "ruled_out", "off_rate"})
        return barred, len({check["requirement"] for check in missed}), excess

    def _from_even(self, variant: Variant) -> tuple[bool, bool, bool, float]:
        gap = self.gap()
        value = variant.value(gap, self.split) if gap else None
        distance = gap.metric.distance(value) if gap and value is not None else 0
        unfit = value is None or "trivial" in variant.flags
        return unfit, not variant.is_mitigated, bool(variant.flags), distance

    @cached_property
    def focus_and_baselines(self) -> list[Variant]:
        return list(dict.fromkeys([*filter(None, map(self.baseline, self.focus)), *self.focus]))

    def shown_round(self, variant: Variant) -> int:
        """Of the rounds that selected or ran a variant, the headline's or else the first."""
        # A baseline is shown in the same round as what it is compared with.
        if self.selected and self.baseline(self.selected) is variant:
            variant = self.selected
        ran = [record for record in variant.rounds if record["status"] == "ok"] or variant.rounds
        rounds = [record["repeat"] for record in [r for r in ran if r["selected"]] or ran]
        return next((repeat for repeat in rounds if repeat == self.worst_round), rounds[0])

    def shown_rows(self, variant: Variant, split: str | None = None) -> str:
        """The rows that a variant's tables of one round are about, in words."""
        return self.rows(split) + f" of round {self.shown_round(variant) + 1}" * (self.rounds > 1)

    def shown(self, variant: Variant, records: Iterable[Placed]) -> list[Placed]:
        """Those of a variant's records that are of the judged rows."""
        return on(records, self.split, self.shown_round(variant))

    def groups(self, variant: Variant, attribute: str) -> list[Group]:
        shown = self.shown(variant, variant.tables["groups"])
        return [group for group in shown if group["attribute"] == attribute]

    @cached_property
    def group_parts(self) -> Mapping[tuple[str, str], list[str]]:
        """Each group's value in each column of its grouping."""
        groups = (group for variant in self.ran for group in variant.tables["groups"])
        return {(group["attribute"], group["group"]): group["parts"] for group in groups}


Function = TypeVar("Function", bound=Callable[..., Any])


def remembered(function: Function) -> Function:
    """Keep the results of a function of a study for as long as the study lives."""

    @wraps(function)
    def recall(study: Study, *arguments: Hashable) -> Any:
        key = function, arguments
        if key not in study.memory:
            study.memory[key] = function(study, *arguments)
        return study.memory[key]

    return cast(Function, recall)


def _by_classifier(variants: list[Variant]) -> list[Variant]:
    """Each unmitigated variant, followed by its mitigated forms."""
    places = {variant.label: place for place, variant in enumerate(variants)}
    return sorted(
        variants, key=lambda v: places.get(v.record["unmitigated"] or "", places[v.label])
    )
