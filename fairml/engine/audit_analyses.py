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
    """The tables of the analyses, on the labelled rows, and a sentence for each that failed."""
    data, judged = outcomes.data, outcomes.labelled()
    places = np.arange(len(data))[judged.positions]
    rows = rows.take(places)
    if decisions is None or judged.prediction is None:
        return run_analyses(audit, Subject(rows, Prediction(rows.y)))
    decision = judged.prediction.decision.astype(float if data.task == "regression" else np.int64)
    score = judged.prediction.score if judged.probabilities else None
    subject = Subject(rows, Prediction(decision, score))
    column = str(data.column(decisions.column).name)
    if column in data.models:
        classes = data.classes if data.task == "multiclass" else ()
        subject = replace(
            subject,
            predictor=ExistingPrediction(column, fixed_test(decisions, cutoff), classes),
            model=data.models[column],
            raw=data.raw(column).take(places),
        )
    return run_analyses(audit, subject)
