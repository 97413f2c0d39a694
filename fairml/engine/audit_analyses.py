"""The analyses of an audit, which read its rows as a classifier would."""

from dataclasses import replace

import numpy as np

from fairml.data import Data, Encoder
from fairml.engine.decisions import fixed_test
from fairml.engine.details import run_analyses
from fairml.measure import Outcomes
from fairml.notes import Subject
from fairml.predictors import Prediction
from fairml.results import DetailTable
from fairml.rows import Rows
from fairml.spec import Audit, Decisions
from fairml.steps.existing import ExistingPrediction


def encoded_rows(audit: Audit, decisions: Decisions | None, data: Data) -> Rows:
    everyone = np.arange(len(data))
    reads = [str(data.column(decisions.column).name)] if decisions else []
    encoder = Encoder.fit(
        data, everyone, audit.protect, None, audit.seed, intersect=False, reads=reads
    )
    return encoder.rows(data, everyone)


def analysed(
    audit: Audit, decisions: Decisions | None, cutoff: float | None, outcomes: Outcomes, rows: Rows
) -> tuple[list[DetailTable], list[str]]:
    """The tables of the analyses, and a sentence for each that failed."""
    labelled = outcomes.labelled()
    subject = _subject(decisions, cutoff, labelled, rows)
    if labelled is not outcomes:
        everyone = _subject(decisions, cutoff, outcomes, replace(rows, label=None))
        subject = replace(subject, everyone=everyone)
    return run_analyses(audit, subject)


def _subject(
    decisions: Decisions | None, cutoff: float | None, judged: Outcomes, rows: Rows
) -> Subject:
    data = judged.data
    places = np.arange(len(data))[judged.positions]
    rows = rows.take(places)
    if decisions is None or judged.prediction is None:
        return Subject(rows, Prediction(rows.y))
    decision = judged.prediction.decision.astype(float if data.task == "regression" else np.int64)
    score = judged.prediction.score if judged.probabilities else None
    subject = Subject(rows, Prediction(decision, score))
    column = str(data.column(decisions.column).name)
    if column not in data.models:
        return subject
    classes = data.classes if data.task == "multiclass" else ()
    return replace(
        subject,
        predictor=ExistingPrediction(column, fixed_test(decisions, cutoff), classes),
        model=data.models[column],
        raw=data.raw(column).take(places),
    )
