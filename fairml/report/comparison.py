"""The same model's results on several backends, lined up value by value."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fairml.errors import FairMLError
from fairml.report.records import Record, Results

TOLERANCE = 1e-9
EQUAL = "equal"
NOISE = "different within sampling noise"
DIFFERENT = "different"
ONE_ONLY = "on one backend only"
NOWHERE = "on no backend"
# From the mildest to the gravest.
OUTCOMES = (EQUAL, NOISE, DIFFERENT, ONE_ONLY, NOWHERE)

_VARIANT_KEY = ("study", "variant", "repeat")
_MEASURE_KEY = (*_VARIANT_KEY, "split", "attribute", "metric")


@dataclass(frozen=True)
class Comparison:
    results: Mapping[str, Results]
    # The selection across backends, for each study and round that selects.
    choices: Sequence[Record]
    variants: Sequence[Record]
    measures: Sequence[Record]

    def study_passed(self, study: str) -> bool | None:
        outcomes = [choice["passed"] for choice in self.choices if choice["study"] == study] or [
            record["passed"]
            for results in self.results.values()
            for record in results["studies"]
            if record["study"] == study
        ]
        return _all_known(outcomes)

    @property
    def passed(self) -> bool | None:
        """Whether every requirement holds for the choice across backends; None without any."""
        names = {study["study"] for one in self.results.values() for study in one["studies"]}
        return _all_known([self.study_passed(name) for name in names])

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": 1,
            "backends": list(self.results),
            "passed": self.passed,
            "choices": list(self.choices),
            "variants": list(self.variants),
            "measures": list(self.measures),
        }


def _all_known(outcomes: Sequence[bool | None]) -> bool | None:
    known = [outcome for outcome in outcomes if outcome is not None]
    return all(known) if known else None


def compare(results_by_backend: Mapping[str, Results], choices: Sequence[Record]) -> Comparison:
    """Line up the backends. Raises if they measure identical predictions differently."""
    variants = _lined_up(results_by_backend, "variants", _VARIANT_KEY)
    measures = []
    outcomes: dict[tuple[Any, ...], Counter[str]] = {key: Counter() for key in variants}
    for key, found in _lined_up(results_by_backend, "measures", _MEASURE_KEY).items():
        variant = key[: len(_VARIANT_KEY)]
        outcome = _outcome(found)
        _insist_on_agreement(variants[variant], found)
        outcomes[variant][outcome] += 1
        measures.append(dict(zip(_MEASURE_KEY, key, strict=True)) | {"outcome": outcome})
        for backend in results_by_backend:
            for field in ("value", "low", "high"):
                measures[-1][f"{backend}_{field}"] = found.get(backend, {}).get(field)
    lines = [
        dict(zip(_VARIANT_KEY, key, strict=True))
        | _judge_variant(list(results_by_backend), found, outcomes[key])
        for key, found in variants.items()
    ]
    return Comparison(results_by_backend, choices, lines, measures)


def _lined_up(
    results: Mapping[str, Results], table: str, fields: Sequence[str]
) -> dict[tuple[Any, ...], dict[str, Record]]:
    found: dict[tuple[Any, ...], dict[str, Record]] = {}
    for backend, tables in results.items():
        for record in tables[table]:
            found.setdefault(tuple(record[field] for field in fields), {})[backend] = record
    return found


def _same(one: float | None, other: float | None) -> bool:
    return one is other if one is None or other is None else abs(one - other) <= TOLERANCE


def _pairs(found: Mapping[str, Record]) -> list[tuple[str, str]]:
    names = list(found)
    return [(one, other) for index, one in enumerate(names) for other in names[index + 1 :]]


def _outcome(found: Mapping[str, Record]) -> str:
    if len(found) < 2:
        return ONE_ONLY
    return max((_pair_outcome(found[a], found[b]) for a, b in _pairs(found)), key=OUTCOMES.index)


def _pair_outcome(one: Record, other: Record) -> str:
    if _same(one["value"], other["value"]):
        return EQUAL
    return NOISE if _covers(one, other["value"]) and _covers(other, one["value"]) else DIFFERENT


def _covers(record: Record, value: float | None) -> bool:
    low, high = record["low"], record["high"]
    if value is None or (low is None and high is None):
        return False
    return (low is None or low <= value) and (high is None or value <= high)


def _identical(one: Record, other: Record) -> bool:
    return one.get("fingerprint") is not None and one["fingerprint"] == other.get("fingerprint")


def _insist_on_agreement(variant: Mapping[str, Record], found: Mapping[str, Record]) -> None:
    for one, other in _pairs(found):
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


def _judge_variant(
    backends: Sequence[str], found: Mapping[str, Record], outcomes: Counter[str]
) -> dict[str, Any]:
    ran = {backend: record for backend, record in found.items() if record["status"] == "ok"}
    absences = [
        f"{found[name]['status'].capitalize()} on {name}: {found[name].get('reason') or ''}".strip()
        if name in found
        else f"Not run on {name}."
        for name in backends
        if name not in ran
    ]
    identical = len(ran) > 1 and all(_identical(ran[a], ran[b]) for a, b in _pairs(ran))
    if len(ran) < 2:
        outcome, reasons = (ONE_ONLY if ran else NOWHERE), absences
    else:
        # A further dataset may be scored only for each backend's own choice.
        outcome = max(outcomes.keys() - {ONE_ONLY}, key=OUTCOMES.index, default=EQUAL)
        reasons = [_reason(ran, outcome, identical), *absences]
    return {
        "outcome": outcome,
        "identical": identical,
        "backends": list(ran),
        "reason": " ".join(filter(None, reasons)) or None,
    }


def _reason(ran: Mapping[str, Record], outcome: str, identical: bool) -> str:
    algorithms = {backend: record.get("algorithm") for backend, record in ran.items()}
    if len(set(algorithms.values())) > 1:
        runs = "; ".join(f"{backend} runs {name}" for backend, name in algorithms.items())
        return f"The algorithms differ: {runs}." + " The predictions are identical." * identical
    if identical:
        return "The predictions are identical."
    return "" if outcome == EQUAL else "The same algorithm gave different predictions."
