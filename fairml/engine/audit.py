"""Audits: judging labels or existing decisions, with nothing fitted."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from threading import Thread

import joblib
import numpy as np

from fairml.data import Data, Encoder, FileTask, Ledger, file_tasks, load
from fairml.engine.decisions import read_decisions
from fairml.engine.details import run_analyses
from fairml.engine.judging import FLAGS
from fairml.engine.overview import study_record
from fairml.errors import FairMLError
from fairml.measure import BackendMetrics, Summary, needs_features, needs_rows
from fairml.notes import Subject
from fairml.predictors import Prediction
from fairml.results import Record, Tables, add_measured, all_passed, empty_tables, variant_record
from fairml.rows import Rows
from fairml.spec import Audit, Decisions


@dataclass(frozen=True)
class Finding:
    """What reading the rows leaves of one prediction."""

    summary: Summary
    cutoff: float | None = None
    details: Sequence[Record] = ()
    failures: Sequence[str] = ()


def streams(audit: Audit) -> bool:
    """Whether counts are enough, so that no more than a batch of rows is ever in memory."""
    ranked = any(decisions.needs_all_rows for decisions in audit.predictions)
    # A batch that lacks one of several classes would number the others differently.
    binary = audit.dataset.label is None or audit.dataset.label.task == "binary"
    return audit.dataset.streams and binary and not (ranked or audit.analyses or needs_rows(audit))


def run_audit(audit: Audit, backend_metrics: BackendMetrics | None) -> Tables:
    """The audit's records by table, and under "files" what it read."""
    label = audit.dataset.label
    if audit.predictions and label and label.task != "binary":
        raise FairMLError(f"A prediction is favourable or not, but {label.column} is {label.task}.")
    findings, ledger = _stream(audit) if streams(audit) else _examine(audit)

    tables = empty_tables()
    for decisions, finding in zip(audit.judged, findings, strict=True):
        measured = finding.summary.judge(audit, backend_metrics)
        if decisions and decisions.lower_is_better:
            for point in measured.tables["curves"]:
                point["cutoff"] = round(1 - point["cutoff"], 12)
        variant = _variant(audit, decisions)
        variant.update(passed=measured.met, cutoff=finding.cutoff)
        if measured.trivial:
            variant["flags"].append({"code": "trivial", "message": FLAGS["trivial"]})
        tables["variants"].append(variant)
        add_measured(tables, variant, "all", measured.tables | {"details": [*finding.details]})

    study = study_record(audit, label.task if label else "binary", ledger.counts, ledger.warnings)
    study["passed"] = all_passed([variant["passed"] for variant in tables["variants"]])
    study["failures"] = [failure for finding in findings for failure in finding.failures]
    files = [
        {"dataset": audit.dataset.name, "name": file.name, "sha256": file.sha256}
        for file in ledger.files
    ]
    return tables | {"studies": [study], "files": files}


def _examine(audit: Audit) -> tuple[list[Finding], Ledger]:
    """Judge with all rows in memory."""
    data, rows = _load(audit)
    findings = []
    for decisions in audit.judged:
        prediction, cutoff = read_decisions(decisions, data) if decisions else (None, None)
        summary = Summary.of(data, prediction, audit, rows.features if rows else None)
        if rows and audit.analyses:
            subject = _subject(rows, prediction, summary.evidence.probabilities)
            findings.append(Finding(summary, cutoff, *run_analyses(audit, subject)))
        else:
            findings.append(Finding(summary, cutoff))
    return findings, data.ledger


def _load(audit: Audit) -> tuple[Data, Rows | None]:
    """The data, and its encoded rows if anything reads them."""
    dataset = audit.dataset
    if not (audit.analyses or needs_features(audit)):
        return load(dataset, audit.columns), None
    # As a feature, a prediction would explain itself.
    dropped = [*dataset.drop, *(decisions.column for decisions in audit.predictions)]
    data = load(replace(dataset, drop=dropped), also=audit.columns)
    everyone = np.arange(len(data))
    encoder = Encoder.fit(data, everyone, audit.protect[0], None, audit.seed)
    return data, encoder.rows(data, everyone)


def _subject(rows: Rows, prediction: Prediction | None, probabilities: bool) -> Subject:
    if prediction is None:
        return Subject(rows, Prediction(rows.y))
    score = prediction.score if probabilities else None
    return Subject(rows, Prediction(prediction.decision.astype(np.int64), score))


def _stream(audit: Audit) -> tuple[list[Finding], Ledger]:
    """Judge file by file, a batch at a time."""
    tasks = file_tasks(audit.dataset, audit.columns)
    # One file is read here; starting a worker for it would only add the time of its imports.
    parallel = joblib.Parallel(n_jobs=1) if len(tasks) == 1 else joblib.Parallel()
    by_file, ledgers = zip(*parallel(joblib.delayed(_read)(audit, t) for t in tasks), strict=True)
    ledger = Ledger.merged(ledgers)
    ledger.check(audit.dataset)
    by_prediction = zip(*filter(None, by_file), strict=True)
    summaries = (reduce(operator.add, each) for each in by_prediction)
    return [Finding(summary.named(ledger.group_name)) for summary in summaries], ledger


def _read(audit: Audit, task: FileTask) -> tuple[list[Summary], Ledger]:
    ledger = Ledger()
    so_far: list[Summary] = []
    # The checksum is remembered; another core works it out while this one counts.
    hashing = Thread(target=lambda: task.file.sha256, daemon=True)
    hashing.start()
    for batch in task.batches(ledger):
        if len(batch):
            predictions = (
                read_decisions(each, batch)[0] if each else None for each in audit.judged
            )
            new = [Summary.of(batch, prediction, audit) for prediction in predictions]
            so_far = list(map(operator.add, so_far, new)) if so_far else new
    hashing.join()
    return so_far, ledger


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
