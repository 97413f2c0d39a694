"""The same model's results on several backends, lined up value by value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from fairml.errors import FairMLError
from fairml.results import FORMAT, Choice, Kind, Results, VariantRecord, all_passed, completed
from fairml.results.measures import Measure
from fairml.results.ranges import Range

TOLERANCE = 1e-9
EQUAL = "equal"
NOISE = "different within sampling noise"
DIFFERENT = "different"
ONE_ONLY = "on one backend only"
NOWHERE = "on no backend"
# From the mildest to the gravest.
OUTCOMES = (EQUAL, NOISE, DIFFERENT, ONE_ONLY, NOWHERE)

# A study, a variant and a round.
_VariantKey = tuple[str, str, int]


@dataclass(frozen=True)
class ComparedVariant:
    study: str
    variant: str
    repeat: int
    kind: Kind
    outcome: str
    identical: bool
    # Those on which it ran.
    backends: list[str]
    reason: str | None


@dataclass(frozen=True)
class ComparedMeasure:
    by_backend: Mapping[str, Measure]
    outcome: str

    @property
    def first(self) -> Measure:
        return next(iter(self.by_backend.values()))

    def to_dict(self, backends: Sequence[str]) -> dict[str, Any]:
        first: Mapping[str, Any] = self.first
        values: Mapping[str, Mapping[str, Any]] = self.by_backend
        keys = ("study", "variant", "repeat", "split", "attribute", "metric")
        return {key: first[key] for key in keys} | {
            "outcome": self.outcome,
            **{
                f"{backend}_{field}": values.get(backend, {}).get(field)
                for backend in backends
                for field in ("value", "low", "high")
            },
        }


@dataclass(frozen=True)
class Comparison:
    results: Mapping[str, Results]
    # The selection across backends, for each study and round that selects.
    choices: Sequence[Choice]
    variants: Sequence[ComparedVariant]
    measures: Sequence[ComparedMeasure]

    def study_passed(self, study: str) -> bool | None:
        outcomes = [choice["passed"] for choice in self.choices if choice["study"] == study] or [
            record["passed"]
            for results in self.results.values()
            for record in results["studies"]
            if record["study"] == study
        ]
        return all_passed(outcomes)

    @property
    def passed(self) -> bool | None:
        """Whether every requirement holds for the choice across backends; None without any."""
        names = {study["study"] for one in self.results.values() for study in one["studies"]}
        return all_passed(map(self.study_passed, names))

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "backends": list(self.results),
            "passed": self.passed,
            "choices": list(self.choices),
            "variants": [dict(vars(variant)) for variant in self.variants],
            "measures": [measure.to_dict(list(self.results)) for measure in self.measures],
        }


def compare(results_by_backend: Mapping[str, Results], choices: Sequence[Choice]) -> Comparison:
    """Line up the backends. Raises if they measure identical predictions differently."""
    runs = {backend: completed(results) for backend, results in results_by_backend.items()}
    variants: dict[_VariantKey, dict[str, VariantRecord]] = {}
    values: dict[tuple[_VariantKey, str, str | None, str], dict[str, Measure]] = {}
    for backend, results in runs.items():
        for v in results["variants"]:
            variants.setdefault((v["study"], v["variant"], v["repeat"]), {})[backend] = v
        for m in results["measures"]:
            key = (m["study"], m["variant"], m["repeat"]), m["split"], m["attribute"], m["metric"]
            values.setdefault(key, {})[backend] = m
    measures = []
    outcomes: dict[_VariantKey, set[str]] = {key: set() for key in variants}
    for (variant, *_), found in values.items():
        _insist_on_agreement(variants[variant], found)
        measures.append(ComparedMeasure(found, _outcome(found)))
        outcomes[variant].add(measures[-1].outcome)
    compared = [_compared(list(runs), found, outcomes[key]) for key, found in variants.items()]
    return Comparison(runs, choices, compared, measures)


def _same(one: float | None, other: float | None) -> bool:
    return one is other if one is None or other is None else abs(one - other) <= TOLERANCE


def _outcome(found: Mapping[str, Measure]) -> str:
    pairs = (_pair_outcome(*pair) for pair in combinations(found.values(), 2))
    return max(pairs, key=OUTCOMES.index, default=ONE_ONLY)


def _pair_outcome(one: Measure, other: Measure) -> str:
    if _same(one["value"], other["value"]):
        return EQUAL
    return NOISE if _covers(one, other["value"]) and _covers(other, one["value"]) else DIFFERENT


def _covers(record: Measure, value: float | None) -> bool:
    ends = record["low"], record["high"]
    return ends != (None, None) and Range.between(*ends).holds(value)


def _identical(one: VariantRecord, other: VariantRecord) -> bool:
    return one["fingerprint"] is not None and one["fingerprint"] == other["fingerprint"]


def _insist_on_agreement(
    variant: Mapping[str, VariantRecord], found: Mapping[str, Measure]
) -> None:
    for one, other in combinations(found, 2):
        values = found[one]["value"], found[other]["value"]
        if _identical(variant[one], variant[other]) and not _same(*values):
            record = found[one]
            by = f" by {record['attribute']}" if record["attribute"] else ""
            raise FairMLError(
                f"{one} and {other} made identical predictions for {record['variant']!r} in "
                f"study {record['study']}, yet {record['metric']}{by} on {record['split']} is "
                f"{values[0]} on {one} and {values[1]} on {other}. One backend measures it "
                f"wrongly, so do not rely on either value."
            )


def _compared(
    backends: Sequence[str], found: Mapping[str, VariantRecord], outcomes: set[str]
) -> ComparedVariant:
    ran = {backend: record for backend, record in found.items() if record["status"] == "ok"}
    absences = [
        f"{found[name]['status'].capitalize()} on {name}: {found[name]['reason'] or ''}".strip()
        if name in found
        else f"Not run on {name}."
        for name in backends
        if name not in ran
    ]
    identical = len(ran) > 1 and all(_identical(*pair) for pair in combinations(ran.values(), 2))
    if len(ran) < 2:
        outcome, reasons = (ONE_ONLY if ran else NOWHERE), absences
    else:
        # A further dataset may be scored only for each backend's own choice.
        outcome = max(outcomes - {ONE_ONLY}, key=OUTCOMES.index, default=EQUAL)
        reasons = [_reason(ran, outcome, identical), *absences]
    first = next(iter(found.values()))
    keys = first["study"], first["variant"], first["repeat"], first["kind"]
    reason = " ".join(filter(None, reasons)) or None
    return ComparedVariant(*keys, outcome, identical, list(ran), reason)


def _reason(ran: Mapping[str, VariantRecord], outcome: str, identical: bool) -> str:
    algorithms = {backend: record["algorithm"] for backend, record in ran.items()}
    if len(set(algorithms.values())) > 1:
        runs = "; ".join(f"{backend} runs {name}" for backend, name in algorithms.items())
        return f"The algorithms differ: {runs}." + " The predictions are identical." * identical
    if identical:
        return "The predictions are identical."
    return "" if outcome == EQUAL else "The same algorithm gave different predictions."
