"""The flat results as studies, each with what its report leads with."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from fairml.report import words
from fairml.report.records import Record, Results, Variant, describe, shortfall
from fairml.report.words import Range
from fairml.results import TABLES

VARIANT_TABLES = [name for name in TABLES if name not in ("studies", "variants", "proxies")]


def _by_baseline(variants: list[Variant]) -> list[Variant]:
    """Each unmitigated variant, followed by its mitigated forms."""
    places = {variant.label: place for place, variant in enumerate(variants)}
    return sorted(
        variants, key=lambda v: places.get(v.record.get("baseline") or "", places[v.label])
    )


class Study:
    def __init__(self, record: Record, variants: Iterable[Variant], proxies: list[Record]):
        self.record = record
        self.name: str = record["study"]
        self.protect: list[str] = list(record["protect"])
        self.rounds: int = record.get("rounds") or 1
        self.proxies = proxies
        self.by_label = {variant.label: variant for variant in variants}
        everything = list(self.by_label.values())
        deciders = [variant for variant in everything if variant.record["kind"] != "labels"]
        # What the study is about: decisions where there are any, and else the labels.
        self.variants = _by_baseline(deciders) or everything
        self.labels = [v for v in everything if deciders and v.record["kind"] == "labels"]
        self.judges_labels = not deciders
        self.trains = bool(deciders) and not self.is_audit
        self.ran = [variant for variant in self.variants if variant.ran]
        for number, variant in enumerate(self.variants, start=1):
            variant.number = number

    @property
    def is_audit(self) -> bool:
        return self.record["kind"] == "audit"

    @cached_property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(key[2] for variant in self.ran for key in variant.estimates))

    @cached_property
    def split(self) -> str:
        """The rows on which the study is judged."""
        preferred = ("all", "test", "validation", "train", *self.splits)
        return next((name for name in preferred if name in self.splits), "test")

    @cached_property
    def further_splits(self) -> list[str]:
        """The datasets of `test on`, but for one that stands in for a test part."""
        return [name for name in self.splits if name.startswith("test on ") and name != self.split]

    @cached_property
    def measured(self) -> list[tuple[str, str | None]]:
        """Each metric with its grouping: overall ones, the judged groupings, then side effects."""
        found = dict.fromkeys(
            key[:2] for variant in self.ran for key in variant.estimates if key[2] == self.split
        )
        order = [None, *self.protect]
        order += dict.fromkeys(attribute for _, attribute in found if attribute not in order)
        return sorted(found, key=lambda pair: order.index(pair[1]))

    @cached_property
    def side_effects(self) -> list[str]:
        return [name for name in self.record.get("side_effects") or () if name not in self.protect]

    @cached_property
    def _by_interest(self) -> list[str]:
        select = self.record.get("select") or {}
        named = [requirement["metric"] for requirement in self.record["requirements"]]
        return [*filter(None, [*named, select.get("gap"), select.get("metric")])]

    def gap(self, attribute: str | None = None) -> str | None:
        """The metric that leads the story about a grouping: the model's own, where it names one."""
        attribute = attribute or next(iter(self.protect), "")
        available = [
            metric
            for metric, grouping in self.measured
            if grouping == attribute and describe(metric).per_grouping
        ]
        return next((name for name in self._by_interest + available if name in available), None)

    @cached_property
    def performances(self) -> list[str]:
        """The metric that selects, where it is one of performance, and plain accuracy."""
        available = [
            metric
            for metric, attribute in self.measured
            if attribute is None
            and describe(metric).family == "performance"
            and describe(metric).ideal is not None
        ]
        wanted = [(self.record.get("select") or {}).get("metric"), "accuracy"]
        return [name for name in dict.fromkeys(wanted) if name in available] or available[:1]

    @cached_property
    def key_measures(self) -> list[tuple[str, str | None]]:
        """Performance, each grouping's gap, and whatever else the model requires or selects by."""
        keys: list[tuple[str, str | None]] = [(name, None) for name in self.performances]
        keys += [(gap, name) for name in self.protect if (gap := self.gap(name))]
        keys += [
            (metric, attribute)
            for metric, attribute in self.measured
            if metric in self._by_interest and attribute in (None, *self.protect)
        ]
        return list(dict.fromkeys(keys)) or self.measured[:3]

    @cached_property
    def choices(self) -> dict[int, Variant]:
        """The selected variant of each round that has one."""
        pairs = [(r["repeat"], v) for v in self.variants for r in v.rounds if r.get("selected")]
        return dict(sorted(pairs, key=lambda pair: pair[0])) if self.trains else {}

    @cached_property
    def selected(self) -> Variant | None:
        """The variant that most rounds selected."""
        ranked = Counter(self.choices.values()).most_common(1)
        return ranked[0][0] if ranked else None

    def baseline(self, variant: Variant) -> Variant | None:
        """The same classifier without mitigation, if that is another variant and it ran."""
        found = self.by_label.get(variant.record.get("baseline") or "")
        return found if found and found is not variant and found.ran else None

    @cached_property
    def baselines(self) -> list[Variant]:
        return [variant for variant in self.ran if not variant.record["mitigation"]]

    @cached_property
    def sole_baseline(self) -> Variant | None:
        """The variant of which all the others are mitigated forms, if there is one."""
        bases = {self.baseline(variant) or variant for variant in self.ran}
        return bases.pop() if len(bases) == 1 else None

    @cached_property
    def smallest_gap(self) -> Variant | None:
        """The unflagged variant, a mitigated one if possible, that comes nearest to even."""
        gap = self.gap()
        distances = {
            variant: shortfall(gap, value)
            for variant in self.ran
            if gap
            and not variant.flags
            and (value := variant.value(gap, self.protect[0], self.split)) is not None
        }
        return min(
            distances, key=lambda v: (not v.record["mitigation"], distances[v]), default=None
        )

    @cached_property
    def focus(self) -> list[Variant]:
        """The variants that get tables of their own: all of an audit's, and else the chosen one."""
        if self.is_audit or not self.ran:
            return self.ran
        return [self.selected or self.smallest_gap or self.ran[0]]

    @cached_property
    def focus_and_baselines(self) -> list[Variant]:
        return [*filter(None, map(self.baseline, self.focus)), *self.focus]

    def shown_round(self, variant: Variant) -> int:
        """The first round that selected a variant, or in which it ran. Its baseline follows it."""
        lead = next((one for one in self.focus if self.baseline(one) is variant), variant)
        ran = [record for record in lead.rounds if record["status"] == "ok"]
        return next((record for record in ran if record.get("selected")), ran[0])["repeat"]

    def rows(self, split: str, variant: Variant) -> str:
        """The rows that a variant's tables of one round are about, in words."""
        return words.split(split) + f" of round {self.shown_round(variant) + 1}" * (self.rounds > 1)

    def shown(self, variant: Variant, table: str, **wanted: object) -> list[Record]:
        """A variant's records on the judged rows."""
        return variant.records(table, split=self.split, repeat=self.shown_round(variant), **wanted)

    def band(self, metric: str, attribute: str | None) -> tuple[str, Range] | None:
        """The name and the bounds of the range that a value's verdict is against."""
        required = [one for one in self.record["requirements"] if one["metric"] == metric]
        if not required:
            customary = describe(metric).customary
            return ("customary range", customary) if customary else None
        low = max((one["low"] for one in required if one["low"] is not None), default=None)
        high = min((one["high"] for one in required if one["high"] is not None), default=None)
        if attribute in (None, *self.protect):
            return "required range", (low, high)
        return f"range required for {words.listing(self.protect)}", (low, high)

    @cached_property
    def points(self) -> dict[Variant, tuple[float, float]]:
        """Each variant's gap and performance, where it has both."""
        gap = self.gap()
        if not (gap and self.performances and self.trains):
            return {}
        return {
            variant: (x, y)
            for variant in self.ran
            if (x := variant.value(gap, self.protect[0], self.split)) is not None
            and (y := variant.value(self.performances[0], None, self.split)) is not None
        }

    @cached_property
    def front(self) -> set[Variant]:
        """The Pareto front: no other variant is at least as good on both counts and better on one.

        Variants that give nearly everyone the same decision take no part.
        """
        costs = {
            variant: (shortfall(self.gap() or "", x), shortfall(self.performances[0], y))
            for variant, (x, y) in self.points.items()
            if "trivial" not in variant.flags
        }
        best: list[tuple[float, float]] = []
        for cost in sorted(costs.values()):
            if not best or cost[1] < best[-1][1]:
                best.append(cost)
        unbeaten = set(best)
        return {variant for variant, cost in costs.items() if cost in unbeaten}


def studies(results: Results) -> list[Study]:
    variants: dict[str, dict[str, Variant]] = defaultdict(dict)
    for record in results["variants"]:
        label = record["variant"]
        variants[record["study"]].setdefault(label, Variant(label)).rounds.append(record)
    for table in VARIANT_TABLES:
        for record in results.get(table, ()):
            variants[record["study"]][record["variant"]].tables[table].append(record)
    return [
        Study(
            record,
            variants[record["study"]].values(),
            [proxy for proxy in results.get("proxies", ()) if proxy["study"] == record["study"]],
        )
        for record in results["studies"]
    ]
