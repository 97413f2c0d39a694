"""Fitting variants: the pure, picklable task that runs here, in a worker or on a cluster."""

import pickle
import traceback
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from inspect import isfunction
from pathlib import Path

import cloudpickle
import numpy as np

from fairml.errors import FairMLError
from fairml.fits.variants import Variant
from fairml.notes import Notes
from fairml.predictors import Prediction, Predictor
from fairml.process.threads import one_thread
from fairml.regrouping import reads_group
from fairml.rows import Array, Rows
from fairml.spec.study import Step
from fairml.steps.learner import Fitted, Goal, Learner, fit_key
from fairml.steps.settings import LabelCodes


@dataclass(frozen=True, eq=False)
class FitInputs:
    """The rows of one round. Only `train` and `validation` reach a method's fit."""

    train: Rows
    validation: Rows | None
    # By split, without labels or weights.
    to_predict: Mapping[str, Rows]
    # Whether a metric reads the repaired training features.
    keep_repaired_features: bool = False
    # The validation rows that have no label, and so are not in `validation`.
    unlabelled: Rows | None = None
    # The columns of `Rows.table` that tell a person's group.
    group_columns: Sequence[str] = ()
    label_codes: LabelCodes = field(default_factory=dict)

    def read_only(self) -> "FitInputs":
        return replace(
            self,
            train=self.train.read_only(),
            validation=None if self.validation is None else self.validation.read_only(),
            unlabelled=None if self.unlabelled is None else self.unlabelled.read_only(),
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
    def can_be_cut(self) -> bool:
        """Whether the study's `threshold` applies to its scores."""
        return any(p.score is not None and not p.final for p in self.predictions.values())

    @property
    def read_goal(self) -> bool:
        return any(notes.read_goal for notes in self.notes)

    @property
    def read_threshold(self) -> bool:
        return any(notes.read_threshold for notes in self.notes)


@dataclass(frozen=True, eq=False)
class Job:
    variant: Variant
    # One for each setting of a swept threshold.
    goals: Sequence[Goal]


@dataclass(frozen=True, eq=False)
class FitTask:
    """Variants that start from the same fit, with that fit if it has been made already."""

    jobs: Sequence[Job]
    start: tuple[Variant, Fit] | None = None


def fit_task(task: FitTask, inputs: FitInputs) -> list[list[Fit]]:
    """For each job its fit, or a fit for each goal if a step aims at the threshold."""
    inputs = inputs.read_only()
    earlier: dict[Hashable, Fitted] = {}
    if task.start:
        variant, fit = task.start
        key = fit_key(variant.steps, inputs.train, inputs.validation)
        earlier[key] = Fitted(pickle.loads(fit.predictor), fit.notes, inputs.train)
    done = []
    with one_thread():
        for job in task.jobs:
            fits = [_fit_variant(job.variant, inputs, job.goals[0], earlier)]
            if fits[0].read_threshold:
                fits += [_fit_variant(job.variant, inputs, goal, earlier) for goal in job.goals[1:]]
            done.append(fits)
    if task.start:
        # They share their pre-processing too, which has not run again.
        return [[replace(f, repaired=task.start[1].repaired) for f in fits] for fits in done]
    return done


def _fit_variant(
    variant: Variant, inputs: FitInputs, goal: Goal, earlier: dict[Hashable, Fitted]
) -> Fit:
    """A variant that fails does not stop the others."""
    predicts = variant.predicting_step is not None
    steps = variant.steps if predicts else (*variant.steps, _NO_CLASSIFIER)
    learner = Learner(
        steps,
        inputs.train.seed,
        goal,
        earlier=earlier,
        unlabelled=inputs.unlabelled,
        label_codes=inputs.label_codes,
    )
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
            # A bare estimator sees nothing but the features.
            reads_group=steps[0].stage != "estimator"
            and reads_group(predictor, inputs.train, inputs.group_columns),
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


class _NoPredictor(Predictor):
    def predict(self, rows: Rows) -> Prediction:
        raise FairMLError("This experiment has no classifier, so nothing can be predicted.")


def _fit_nothing(learner: Learner, train: Rows, validation: Rows | None) -> Predictor:
    return _NoPredictor()


_NO_CLASSIFIER = Step("no classifier", _fit_nothing, "own")
