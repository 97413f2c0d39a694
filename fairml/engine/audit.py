"""Audits: judging labels or existing decisions, with nothing fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fairml.data import Census, Data, audit_proxies, load_for, stream
from fairml.engine.decisions import read_decisions
from fairml.engine.misreadings import refuse_misread
from fairml.engine.overview import StudyOutput, sources_of, study_record
from fairml.engine.row_facts import RowFacts
from fairml.engine.rules import describe_rule, prediction_name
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
from fairml.results import (
    DetailTable,
    Keys,
    VariantRecord,
    add_measured,
    all_passed,
    empty_tables,
    flag,
    new_variant,
)
from fairml.spec import Audit, Decisions


@dataclass(frozen=True)
class Examined:
    """What reading the rows leaves of one prediction. It has no summary if `among` left no row."""

    summary: Summary | None
    people: int = 0
    cutoff: float | None = None
    details: Sequence[DetailTable] = ()
    failures: Sequence[str] = ()


def streams(audit: Audit) -> bool:
    """Whether counts are enough, so that no more than a batch of rows is ever in memory."""
    ranked = any(decisions.needs_all_rows for decisions in audit.predictions)
    # A batch that lacks one of several classes would number the others differently.
    binary = audit.dataset.label is None or audit.dataset.label.task == "binary"
    reads_rows = audit.analyses or audit.controls or needs_rows(audit) or needs_blocks(audit)
    return audit.dataset.streams and binary and not (ranked or reads_rows)


def run_audit(audit: Audit, backend_metrics: BackendMetrics | None) -> StudyOutput:
    examined, census, facts = _streamed(audit) if streams(audit) else _in_memory(audit)
    tables = empty_tables()
    first: Measured | None = None
    for decisions, found in zip(audit.judged, examined, strict=True):
        if found.summary is None:
            assert decisions and decisions.among
            raise FairMLError(
                f"No row meets `among {decisions.among.text}`, so the prediction "
                f"{decisions.column} has nobody to be judged on."
            )
        if decisions:
            refuse_misread(decisions, found.summary)
        baseline: Baseline = first or "itself"
        measured = assess(found.summary, audit, census, backend_metrics, audit.seed, baseline)
        first = first or measured
        if decisions and decisions.lower_is_better:
            for point in measured.tables["curves"]:
                point["cutoff"] = round(1 - point["cutoff"], 12)
        variant = _variant(audit, decisions, census.counts["used"] - found.people)
        variant["passed"], variant["cutoff"] = measured.met, found.cutoff
        if measured.trivial:
            flag(variant, "trivial")
        tables["variants"].append(variant)
        add_measured(tables, variant, "all", {**measured.tables, "details": found.details})

    study = study_record(audit, census, facts)
    study["passed"] = all_passed(variant["passed"] for variant in tables["variants"])
    study["failures"] = [failure for found in examined for failure in found.failures]
    tables["studies"].append(study)
    proxies: Any = audit_proxies(audit)
    tables["proxies"] += [{"study": audit.name} | proxy for proxy in proxies]
    return StudyOutput(tables, sources_of(audit.dataset, census))


def _stages(audit: Audit, data: Data) -> Iterator[tuple[Decisions | None, Data]]:
    """Each prediction with the rows that it is judged on."""
    stages: dict[str | None, Data] = {None: data}
    for decisions in audit.judged:
        among = decisions.among if decisions else None
        if among and among.text not in stages:
            stages[among.text] = data.take(data.satisfies(among))
        yield decisions, stages[among.text if among else None]


def _in_memory(audit: Audit) -> tuple[list[Examined], Census, RowFacts]:
    encoded = bool(audit.analyses or needs_features(audit))
    data = load_for(audit, features=encoded)
    data = data.expanded() if needs_people(audit) else data
    examined = [
        _examined(audit, decisions, stage, encoded) if len(stage) else Examined(None)
        for decisions, stage in _stages(audit, data)
    ]
    return examined, data.census, RowFacts.of(data)


def _examined(audit: Audit, decisions: Decisions | None, data: Data, encoded: bool) -> Examined:
    prediction, cutoff = read_decisions(decisions, data) if decisions else (None, None)
    if decisions and prediction and cutoff is not None and not prediction.decision.any():
        operator = "<=" if decisions.lower_is_better else ">="
        data.census.warnings.append(
            f"`{decisions.favorable}` favours nobody: too many people tie at the best "
            f"{decisions.column}, {cutoff:g}, and a tie is never split. To favour them all, write "
            f"`favorable {operator} {cutoff:g}`."
        )
    outcomes = Outcomes.of(data, slice(None), prediction)
    if not encoded:
        return Examined(Summary.of(outcomes, audit), data.people, cutoff)
    # Only here does an audit need scikit-learn.
    from fairml.engine.audit_analyses import analysed, encoded_rows

    rows = encoded_rows(audit, decisions, data)
    outcomes.features = rows.features if needs_features(audit) else None
    details = analysed(audit, decisions, cutoff, outcomes, rows)
    return Examined(Summary.of(outcomes, audit), data.people, cutoff, *details)


def _streamed(audit: Audit) -> tuple[list[Examined], Census, RowFacts]:
    (examined, facts), census = stream(audit, partial(_of_batch, audit), _added)
    named = [replace(e, summary=e.summary and e.summary.named(census.group_name)) for e in examined]
    return named, census, facts


def _of_batch(audit: Audit, batch: Data) -> tuple[list[Examined], RowFacts]:
    def examined(decisions: Decisions | None, stage: Data) -> Examined:
        prediction = read_decisions(decisions, stage)[0] if decisions else None
        summary = Summary.of(Outcomes.of(stage, slice(None), prediction), audit, keep_rows=False)
        return Examined(summary, stage.people)

    stages = _stages(audit, batch)
    return [examined(*each) if len(each[1]) else Examined(None) for each in stages], RowFacts.of(
        batch
    )


def _added(
    first: tuple[list[Examined], RowFacts], second: tuple[list[Examined], RowFacts]
) -> tuple[list[Examined], RowFacts]:
    def both(a: Examined, b: Examined) -> Examined:
        summary = a.summary + b.summary if a.summary and b.summary else a.summary or b.summary
        return Examined(summary, a.people + b.people)

    return list(map(both, first[0], second[0])), first[1] + second[1]


def _variant(audit: Audit, decisions: Decisions | None, left_out: int) -> VariantRecord:
    name = prediction_name(audit, decisions) if decisions else "Labels"
    keys = Keys(
        study=audit.name,
        variant=name,
        classifier=name if len(audit.predictions) > 1 else None,
        mitigation=None,
        prepare=None,
        threshold=None,
        repeat=0,
    )
    variant = new_variant(keys, "decisions" if decisions else "labels")
    if decisions:
        describe_rule(variant, decisions, audit.dataset, left_out)
    return variant
