"""Audits: judging labels or existing decisions, with nothing fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from fairml.data import Census, Data, audit_proxies, load_for, stream
from fairml.engine.decisions import read_decisions
from fairml.engine.judging import FLAGS
from fairml.engine.overview import study_record
from fairml.errors import FairMLError
from fairml.measure import (
    BackendMetrics,
    Baseline,
    Measured,
    Outcomes,
    Summary,
    assess,
    needs_blocks,
    needs_features,
    needs_people,
    needs_rows,
)
from fairml.results import Record, Tables, add_measured, all_passed, empty_tables, variant_record
from fairml.spec import Audit, Decisions


@dataclass(frozen=True)
class Examined:
    """What reading the rows leaves of one prediction. It has no summary if `among` left no row."""

    summary: Summary | None
    cutoff: float | None = None
    details: Sequence[Record] = ()
    failures: Sequence[str] = ()


def streams(audit: Audit) -> bool:
    """Whether counts are enough, so that no more than a batch of rows is ever in memory."""
    ranked = any(decisions.needs_all_rows for decisions in audit.predictions)
    # A batch that lacks one of several classes would number the others differently.
    binary = audit.dataset.label is None or audit.dataset.label.task == "binary"
    reads_rows = audit.analyses or audit.controls or needs_rows(audit) or needs_blocks(audit)
    return audit.dataset.streams and binary and not (ranked or reads_rows)


def run_audit(audit: Audit, backend_metrics: BackendMetrics | None) -> Tables:
    """The audit's records by table, and under "files" what it read."""
    label = audit.dataset.label
    examined, census = _streamed(audit) if streams(audit) else _in_memory(audit)
    tables = empty_tables()
    first: Measured | None = None
    for decisions, found in zip(audit.judged, examined, strict=True):
        if found.summary is None:
            assert decisions and decisions.among
            raise FairMLError(
                f"No row meets `among {decisions.among.text}`, so the prediction "
                f"{decisions.column} has nobody to be judged on."
            )
        baseline: Baseline = first or "itself"
        measured = assess(found.summary, audit, census, backend_metrics, audit.seed, baseline)
        first = first or measured
        if decisions and decisions.lower_is_better:
            for point in measured.tables["curves"]:
                point["cutoff"] = round(1 - point["cutoff"], 12)
        variant = _variant(audit, decisions)
        variant.update(passed=measured.met, cutoff=found.cutoff)
        if measured.trivial:
            variant["flags"].append({"code": "trivial", "message": FLAGS["trivial"]})
        tables["variants"].append(variant)
        add_measured(tables, variant, "all", measured.tables | {"details": [*found.details]})

    study = study_record(audit, label.task if label else "binary", census.counts, census.warnings)
    study["passed"] = all_passed([variant["passed"] for variant in tables["variants"]])
    study["failures"] = [failure for found in examined for failure in found.failures]
    tables["proxies"] = [{"study": audit.name, **proxy} for proxy in audit_proxies(audit)]
    files = [
        {"dataset": audit.dataset.name, "name": file.name, "sha256": file.sha256}
        for file in census.files
    ]
    return tables | {"studies": [study], "files": files}


def _stages(audit: Audit, data: Data) -> Iterator[tuple[Decisions | None, Data]]:
    """Each prediction with the rows that it is judged on."""
    stages: dict[str | None, Data] = {None: data}
    for decisions in audit.judged:
        among = decisions.among if decisions else None
        if among and among.text not in stages:
            stages[among.text] = data.take(data.satisfies(among))
        yield decisions, stages[among.text if among else None]


def _in_memory(audit: Audit) -> tuple[list[Examined], Census]:
    encoded = bool(audit.analyses or needs_features(audit))
    data = load_for(audit, features=encoded)
    data = data.expanded() if needs_people(audit) else data
    examined = [
        _examined(audit, decisions, stage, encoded) if len(stage) else Examined(None)
        for decisions, stage in _stages(audit, data)
    ]
    return examined, data.census


def _examined(audit: Audit, decisions: Decisions | None, data: Data, encoded: bool) -> Examined:
    prediction, cutoff = read_decisions(decisions, data) if decisions else (None, None)
    outcomes = Outcomes.of(data, slice(None), prediction)
    if not encoded:
        return Examined(Summary.of(outcomes, audit), cutoff)
    # Only here does an audit need scikit-learn.
    from fairml.engine.audit_analyses import analysed, encoded_rows

    rows = encoded_rows(audit, decisions, data)
    outcomes.features = rows.features if needs_features(audit) else None
    details = analysed(audit, decisions, cutoff, outcomes, rows)
    return Examined(Summary.of(outcomes, audit), cutoff, *details)


def _streamed(audit: Audit) -> tuple[list[Examined], Census]:
    summaries, census = stream(audit, partial(_summaries, audit), _added)
    return [Examined(each and each.named(census.group_name)) for each in summaries], census


def _summaries(audit: Audit, batch: Data) -> list[Summary | None]:
    def summary(decisions: Decisions | None, stage: Data) -> Summary:
        prediction = read_decisions(decisions, stage)[0] if decisions else None
        return Summary.of(Outcomes.of(stage, slice(None), prediction), audit, keep_rows=False)

    return [summary(each, stage) if len(stage) else None for each, stage in _stages(audit, batch)]


def _added(first: list[Summary | None], second: list[Summary | None]) -> list[Summary | None]:
    return [a + b if a and b else a or b for a, b in zip(first, second, strict=True)]


def _variant(audit: Audit, decisions: Decisions | None) -> Record:
    name = decisions.column if decisions else "Labels"
    if decisions and [other.column for other in audit.predictions].count(name) > 1:
        name += f"({decisions.favorable})"
    return variant_record(
        study=audit.name,
        variant=name,
        classifier=name if len(audit.predictions) > 1 else None,
        kind="decisions" if decisions else "labels",
        favorable=str(decisions.favorable) if decisions else None,
    )
