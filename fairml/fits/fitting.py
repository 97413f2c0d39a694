"""Fitting variants: the pure, picklable task that runs here, in a worker or on a cluster."""

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from inspect import isfunction
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from fairml.errors import FairMLError
from fairml.fits.variants import Variant
from fairml.notes import Notes
from fairml.predictors import Prediction, Predictor
from fairml.process.threads import one_thread
from fairml.rows import NEITHER, UNKNOWN, Array, Rows
from fairml.spec.study import Step
from fairml.steps.learner import Fitted, Goal, Learner

# Enough rows to notice that a predictor reads the group.
PROBE_ROWS = 200


@dataclass(frozen=True, eq=False)
class Inputs:
    """The rows of one round. Only `train` and `validation` reach a method's fit."""

    train: Rows
    validation: Rows | None
    # By split, without labels or weights.
    to_predict: Mapping[str, Rows]
    # Whether a metric reads the repaired training features.
    keep_repaired_features: bool = False

    def read_only(self) -> "Inputs":
        return replace(
            self,
            train=self.train.read_only(),
            validation=None if self.validation is None else self.validation.read_only(),
            to_predict={split: rows.read_only() for split, rows in self.to_predict.items()},
        )


@dataclass(frozen=True, eq=False)
class Repaired:
    """The training rows after pre-processing, by their place in the dataset."""

    positions: Array
    label: Array
    weight: Array | None
    features: Array | None


@dataclass(frozen=True, eq=False)
class Fit:
    """What fitting one variant gave, or why it failed."""

    failure: str | None = None
    predictions: Mapping[str, Prediction] = field(default_factory=dict)
    notes: Sequence[Notes] = ()
    repaired: Repaired | None = None
    reads_group: bool = False
    # Pickled, because few of a study's predictors are ever opened again.
    predictor: bytes = b""

    @property
    def read_goal(self) -> bool:
        return any(notes.read_goal for notes in self.notes)


def fit_variants(variants: Sequence[Variant], inputs: Inputs, goal: Goal) -> list[Fit]:
    """Fit variants that share their first steps. One that fails does not stop the others."""
    earlier: dict[Any, Fitted] = {}
    inputs = inputs.read_only()
    with one_thread():
        return [_fit_variant(variant, inputs, goal, earlier) for variant in variants]


def _fit_variant(variant: Variant, inputs: Inputs, goal: Goal, earlier: dict[Any, Fitted]) -> Fit:
    predicts = variant.predicting_step is not None
    steps = variant.steps if predicts else (*variant.steps, _NO_CLASSIFIER)
    learner = Learner(steps, inputs.train.seed, goal, earlier=earlier)
    try:
        predictor = learner.fit(inputs.train, inputs.validation)
        (fitted,) = learner.fits
        rows = fitted.repaired
        features = rows.features if inputs.keep_repaired_features else None
        repaired = Repaired(rows.table.index.to_numpy(), rows.y, rows.weight, features)
        fit = Fit(notes=fitted.notes, repaired=repaired)
        if not predicts:
            return fit
        return replace(
            fit,
            predictions={
                split: _checked(predictor.predict(rows), rows)
                for split, rows in inputs.to_predict.items()
            },
            reads_group=_reads_group(predictor, inputs.train),
            predictor=cloudpickle.dumps(predictor),
        )
    except Exception as error:
        return Fit(failure=describe_failure(error, variant.steps))


def describe_failure(error: Exception, steps: Sequence[Step]) -> str:
    """An unforeseen error gets the innermost line of the script that defines these steps."""
    if isinstance(error, FairMLError):
        return str(error)
    scripts = {step.function.__code__.co_filename for step in steps if isfunction(step.function)}
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in scripts]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def _checked(prediction: Prediction, rows: Rows) -> Prediction:
    for values in (prediction.decision, prediction.score, prediction.chance):
        if values is not None and not (len(values) == len(rows) and np.isfinite(values).all()):
            raise FairMLError("The method did not give one finite prediction for each row.")
    if rows.task == "binary" and not np.isin(prediction.decision, (0, 1)).all():
        raise FairMLError("The method gave decisions other than 0 and 1.")
    return prediction


def _reads_group(predictor: Predictor, train: Rows) -> bool:
    """Whether putting rows in another group changes anything that is predicted for them."""
    rows = train.take(np.arange(min(len(train), PROBE_ROWS))).with_labels(None).with_weights(None)
    next_group = (rows.group + 1) % max(len(rows.group_names), 1)
    moved = replace(
        rows,
        group=np.where(rows.group == UNKNOWN, UNKNOWN, next_group),
        side=np.where(rows.side == NEITHER, NEITHER, 1 - rows.side),
    )
    before, after = predictor.predict(rows), predictor.predict(moved)
    return not all(map(np.array_equal, vars(before).values(), vars(after).values()))


class _NoPredictor(Predictor):
    def predict(self, rows: Rows) -> Prediction:
        raise FairMLError("This experiment has no classifier, so nothing can be predicted.")


def _fit_nothing(learner: Learner, train: Rows, validation: Rows | None) -> Predictor:
    return _NoPredictor()


_NO_CLASSIFIER = Step("no classifier", _fit_nothing, "own")
