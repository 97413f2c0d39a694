"""Audits: judging labels or existing decisions, with nothing fitted."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import joblib
import numpy as np

from fairml.errors import FairMLError
from fairml.results import Record, Tables, all_passed, empty_tables
from fairml.runtime.data import Data, Encoder, FileTask, Ledger, file_tasks, load
from fairml.runtime.decisions import Decisions
from fairml.runtime.details import run_analyses
from fairml.runtime.judging import keys_of
from fairml.runtime.measure import BackendMetrics, Measured, Summary, columns_named, needs_rows
from fairml.runtime.notes import Subject
from fairml.runtime.overview import study_record
from fairml.runtime.predictors import Prediction
from fairml.runtime.study import Study


@dataclass(frozen=True, kw_only=True)
class Audit(Study):
    """Judges each of `predictions` on the same rows or, without any, the labels."""

    predictions: Sequence[Decisions] = ()

    @property
    def judged(self) -> Sequence[Decisions | None]:
        return self.predictions or [None]

    @property
    def columns(self) -> list[str]:
        return [*(decisions.column for decisions in self.predictions), *columns_named(self)]

    @property
    def streams(self) -> bool:
        """Whether counts are enough, so that no more than a batch of rows is ever in memory."""
        ranked = any(decisions.needs_all_rows for decisions in self.predictions)
        return self.dataset.streams and not (ranked or self.analyses or needs_rows(self))


def run_audit(audit: Audit, backend_metrics: BackendMetrics | None) -> Tables:
    """The audit's records by table, and under "files" what it read."""
    label = audit.dataset.label
    if audit.predictions and label and label.task != "binary":
        raise FairMLError(f"A prediction is favourable or not, but {label.column} is {label.task}.")
    tables = empty_tables()
    variants = [_variant(audit, decisions) for decisions in audit.judged]
    failures: list[str] = []
    source: Data | Ledger
    if audit.streams:
        summaries, source = _stream(audit)
    else:
        source, summaries = _load(audit), []
        for decisions, variant in zip(audit.judged, variants, strict=True):
            prediction, cutoff = decisions.read(source) if decisions else (None, None)
            variant["cutoff"] = cutoff
            summaries.append(_summarise(audit, source, prediction))
            details, failed = _analyse(audit, source, prediction)
            tables["details"] += [_keys(variant) | record for record in details]
            failures += failed

    for decisions, variant, summary in zip(audit.judged, variants, summaries, strict=True):
        _add_measured(tables, variant, decisions, summary.judge(audit, backend_metrics))
    study = study_record(audit, label.task if label else "binary", source.counts, source.warnings)
    passed = all_passed([variant["passed"] for variant in variants])
    return tables | {
        "studies": [study | {"passed": passed, "failures": failures}],
        "variants": variants,
        "files": [
            {"dataset": audit.dataset.name, "name": file.name, "sha256": file.sha256}
            for file in source.files
        ],
    }


def _load(audit: Audit) -> Data:
    if not (audit.analyses or needs_rows(audit, features=True)):
        return load(audit.dataset, audit.columns)
    # As a feature, a prediction would explain itself.
    dropped = [*audit.dataset.drop, *(decisions.column for decisions in audit.predictions)]
    dataset = audit.dataset if audit.dataset.features else replace(audit.dataset, drop=dropped)
    return load(dataset, also=audit.columns)


def _summarise(audit: Audit, data: Data, prediction: Prediction | None) -> Summary:
    features = _subject(audit, data, prediction).rows.features if needs_rows(audit, True) else None
    return Summary.of(data, prediction, audit, features)


def _analyse(
    audit: Audit, data: Data, prediction: Prediction | None
) -> tuple[list[Record], list[str]]:
    return run_analyses(audit, _subject(audit, data, prediction)) if audit.analyses else ([], [])


def _subject(audit: Audit, data: Data, prediction: Prediction | None) -> Subject:
    everyone = np.arange(len(data.table))
    rows = Encoder.fit(data, everyone, audit.protect[0], None, audit.seed).rows(data, everyone)
    if prediction is None:
        return Subject(rows, Prediction(rows.y))
    score = prediction.score
    probabilities = score is not None and score.min() >= 0 and score.max() <= 1
    decision = prediction.decision.astype(np.int64)
    return Subject(rows, Prediction(decision, score if probabilities else None))


def _stream(audit: Audit) -> tuple[list[Summary], Ledger]:
    tasks = file_tasks(audit.dataset, audit.columns)
    # One file is read here; starting a worker for it would only add the time of its imports.
    parallel = joblib.Parallel(n_jobs=1) if len(tasks) == 1 else joblib.Parallel()
    by_file, ledgers = zip(*parallel(joblib.delayed(_read)(audit, t) for t in tasks), strict=True)
    ledger = Ledger.merged(ledgers)
    ledger.check(audit.dataset)
    by_prediction = zip(*filter(None, by_file), strict=True)
    return [reduce(operator.add, each).named(ledger.group_name) for each in by_prediction], ledger


def _read(audit: Audit, task: FileTask) -> tuple[list[Summary], Ledger]:
    ledger = Ledger()
    so_far: list[Summary] = []
    for batch in task.batches(ledger):
        if len(batch.table):
            predictions = (each.read(batch)[0] if each else None for each in audit.judged)
            new = [Summary.of(batch, prediction, audit) for prediction in predictions]
            so_far = list(map(operator.add, so_far, new)) if so_far else new
    return so_far, ledger


def _variant(audit: Audit, decisions: Decisions | None) -> Record:
    name = decisions.column if decisions else "Labels"
    if decisions and [other.column for other in audit.predictions].count(name) > 1:
        name += f"({decisions.favorable})"
    return {
        "study": audit.name,
        "variant": name,
        "classifier": name if len(audit.predictions) > 1 else None,
        "repeat": 0,
        "kind": "decisions" if decisions else "labels",
        "status": "ok",
        "favorable": str(decisions.favorable) if decisions else None,
        "series": name,
        **dict.fromkeys(["mitigation", "prepare", "threshold", "reason", "baseline", "cutoff"]),
        "flags": [],
        "sweep": {},
    }


def _keys(variant: Record) -> Record:
    return keys_of(variant) | {"split": "all"}


def _add_measured(
    tables: Tables, variant: Record, decisions: Decisions | None, measured: Measured
) -> None:
    variant["passed"] = measured.met
    if decisions and decisions.lower_is_better:
        for point in measured.tables["curves"]:
            point["cutoff"] = round(1 - point["cutoff"], 12)
    for name, records in measured.tables.items():
        extra = {"in_sample": False} if name == "measures" else {}
        tables[name] += [_keys(variant) | record | extra for record in records]
