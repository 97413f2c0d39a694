"""Filling in the fields that a stored `results.json` may lack.

Earlier files hold structure only in their labels, so this is the one place that parses one.
"""

import re
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, get_args, get_origin, get_type_hints

from fairml.results.keys import keys_of
from fairml.results.measures import UNKNOWN_NAME, MeasuredTables
from fairml.results.studies import Call, GroupingRecord, SplitRecord
from fairml.results.variants import Rule, Steps, SweptThreshold, new_variant
from fairml.results.whole import Results, empty_tables

_CALL = re.compile(r"([^(]*)(?:\((.*)\))?", re.DOTALL)
_ARGUMENT = re.compile(r"(\w+) = (.*?)(?=, \w+ = |$)", re.DOTALL)
_FURTHER = "test on "
_ONE_VALUE = re.compile(r'"?([\w.-]+)"?')


def _defaults(record_type: Any) -> dict[str, Any]:
    """An empty value for each field that a record must have."""
    hints = get_type_hints(record_type)
    kinds = {name: get_origin(hints[name]) or hints[name] for name in hints}
    required = (name for name in hints if name in record_type.__required_keys__)
    return {name: kinds[name]() if kinds[name] in (list, dict, bool) else None for name in required}


_DEFAULTS = {
    table: _defaults(get_args(records)[0])
    for table, records in get_type_hints(MeasuredTables).items()
} | {"details": {"kind": None, "split": None}}


def completed(stored: Mapping[str, Any]) -> Results:
    """The results with every field. What is there stays as it is, and `stored` is not changed."""
    results: Any = {**empty_tables(), **stored}
    results["provenance"] = {"embeddings": [], **stored["provenance"]}
    results["studies"] = [_study(study, results) for study in results["studies"]]
    results["variants"] = list(map(_variant, results["variants"]))
    for table, defaults in _DEFAULTS.items():
        records = results[table]
        results[table] = [
            r if defaults.keys() <= r.keys() else _filled(r, defaults) for r in records
        ]
    clauses = {(s["study"], c["text"]): c for s in results["studies"] for c in s["requirements"]}
    results["requirements"] = [_ranged(check, clauses) for check in results["requirements"]]
    return results


def _filled(record: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    derived: dict[str, Any] = {}
    if "metric" in record:
        call = _call(record["metric"])
        derived = {"metric_name": call["name"], "metric_arguments": call["arguments"]}
    if "parts" in defaults:
        unknown = record["group"] == UNKNOWN_NAME
        derived = {"unknown": unknown, "parts": [] if unknown else record["group"].split(" * ")}
    return {**deepcopy(defaults), **derived, **record}


def _ranged(check: Any, clauses: Mapping[tuple[str, str], Any]) -> Any:
    clause = clauses[check["study"], check["requirement"]]
    if check["range"] or clause["relative"]:
        return check
    return {**check, "range": [clause["low"], clause["high"]]}


def _study(study: Mapping[str, Any], results: Mapping[str, Any]) -> dict[str, Any]:
    name, select = study["study"], study.get("select") or {}
    measures = [measure for measure in results["measures"] if measure["study"] == name]
    metrics = [*study.get("metrics", ()), *(each["metric"] for each in study["requirements"])]
    metrics += filter(None, [select.get("metric"), select.get("gap")])
    metrics += (measure["metric"] for measure in measures)
    splits = dict.fromkeys([*study.get("parts", ()), *(measure["split"] for measure in measures)])
    ruled_out = any(
        flag["code"] == "ruled_out"
        for variant in results["variants"]
        if variant["study"] == name
        for flag in variant.get("flags", ())
    )
    outcome = study.get("favorable") and {
        "column": study["label"],
        "test": study["favorable"],
        "favorable": _values(study["favorable"]),
        "unfavorable": [],
    }
    empty = ("classes", "texts", "controls", "dates", "withheld", "models", "failures")
    return {
        **{field: [] for field in empty},
        **dict.fromkeys(("ignore_below", "threshold", "over", "baseline")),
        **dict.fromkeys(("weight", "frequency", "unit")),
        "about": {},
        "outcome": outcome or None,
        "groupings": [
            GroupingRecord(
                attribute=text,
                columns=text.split(" * "),
                judged=text in study["protect"],
                estimated=False,
            )
            for text in (*study["protect"], *study.get("side_effects", ()))
        ],
        "metric_calls": {text: _call(text) for text in dict.fromkeys(metrics)},
        "splits": [_split(split, study) for split in splits],
        "forbid_protected_at_decision": ruled_out,
        "forbid_random_decisions": False,
        "same_test_rows": False,
        **study,
        "select": _select(select) if select else None,
        "requirements": [{"relative": False, **each} for each in study["requirements"]],
    }


def _select(select: Mapping[str, Any]) -> dict[str, Any]:
    names = {f"{key}_name": select[key] and _call(select[key])["name"] for key in ("metric", "gap")}
    return {**names, **select}


def _split(name: str, study: Mapping[str, Any]) -> SplitRecord:
    further = name.startswith(_FURTHER)
    part: Any = "further" if further else name
    return SplitRecord(
        name=name,
        part=part,
        dataset=name.removeprefix(_FURTHER) if further else study["dataset"],
        rows=study.get("parts", {}).get(name, study.get("rows", {}).get("used", 0)),
        seen=0,
    )


def _variant(variant: Any) -> dict[str, Any]:
    if "steps" in variant:
        return dict(variant)
    classifier = variant["classifier"]
    steps = Steps(
        classifier=_call(classifier) if classifier and variant["kind"] == "classifier" else None,
        mitigation=_chain(variant["mitigation"]),
        prepare=_chain(variant["prepare"]),
    )
    return {
        **new_variant(keys_of(variant), variant["kind"], steps),
        "swept_threshold": _threshold(variant["threshold"]),
        "unmitigated": variant.get("baseline"),
        "rule": _rule(classifier, variant.get("favorable")),
        **variant,
    }


def _values(test: str) -> list[str]:
    """The value of a test that names a single one."""
    found = _ONE_VALUE.fullmatch(test)
    return [found[1]] if found else []


def _rule(column: str | None, test: str | None) -> Rule | None:
    if test is None:
        return None
    kind: Any = "median" if test.endswith(" median") else "top" if test.startswith("top ") else None
    values = [] if kind else _values(test)
    return Rule(
        column=column or "prediction",
        kind=kind or ("values" if values else "compare"),
        text=test,
        values=values,
        among=None,
        left_out=0,
        is_model=False,
    )


def _chain(text: str | None) -> list[Call]:
    return [_call(step) for step in text.split(" then ")] if text else []


def _call(text: str) -> Call:
    """The arguments stay text, since a label does not say what type each had."""
    found = _CALL.match(text)
    assert found is not None
    return Call(name=found[1], arguments=dict(_ARGUMENT.findall(found[2] or "")))


def _threshold(text: str | None) -> SweptThreshold | None:
    if text is None:
        return None
    if text.endswith("%"):
        return SweptThreshold(kind="rate", value=float(text.removeprefix("rate ")[:-1]) / 100)
    return SweptThreshold(kind="value", value=float(text))
