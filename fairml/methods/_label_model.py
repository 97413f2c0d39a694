"""What the features say about each row's label. It guides training, and is never kept."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import optimize, special

from fairml.methods._calibration import Calibration
from fairml.methods._held_out import People
from fairml.methods._inputs import Array
from fairml.methods._small_models import (
    MOST_ROWS,
    fit_roughly,
    linear_model,
    small_trees,
    stacked,
    standardised,
    suits_trees,
)
from fairml.methods._trainer import Trainer, class_scores, favourable_score

# A model's error on its training rows, as a share of that on others. Below the first its scores are
# too noisy to stand alone, and below the second it has learnt those rows by heart.
_OVERFITTED, _MEMORISED = 0.9, 0.6
_FOLDS = 3
# The training labels' own share in the rule. They hold what the plain model has not learnt.
_OWN_LABELS = 0.3
# Keeps the blend's weights adding up to 1, against errors of a typical size of 1.
_STIFFNESS = 1e3


def expected_labels(
    trainer: Trainer,
    scores: Array,
    calibration: Calibration,
    train: People,
    held: People,
    seed: int,
) -> tuple[Array, Array]:
    """For the training and the held-out rows, from the plain model's scores for both."""
    seen, unseen = np.split(scores, [len(train.label)])
    seen_error, unseen_error = _squared_error(seen, train), _squared_error(unseen, held)
    if seen_error <= _MEMORISED * unseen_error:
        seen = _cross_fitted(trainer, seen, train, seed)
    expected, trust = calibration(np.concatenate([seen, unseen])), 1.0
    if seen_error < _OVERFITTED * unseen_error:
        expected, trust = _blended(expected, trainer.matrices, train, held, seed)
    on_train, on_held = np.split(expected, [len(seen)])
    return on_train + trust * _OWN_LABELS * (_as_outputs(train) - on_train), on_held


def _cross_fitted(trainer: Trainer, scores: Array, train: People, seed: int) -> Array:
    """Scores for the training rows that are like those of new rows."""
    unit = np.arange(len(scores)) if train.unit is None else train.unit
    fold = np.random.default_rng(seed).integers(_FOLDS, size=unit.max() + 1)[unit]
    crossed = scores.copy()
    for index in range(_FOLDS):
        rest = np.flatnonzero(fold != index)
        if len(np.unique(train.label[rest])) < max(train.classes, 2):
            return scores
        weight = None if (train.weight == 1).all() else train.weight[rest]
        model = trainer.fit(rest, train.label[rest], weight)
        crossed[fold == index] = trainer.outputs(model, held_out=False)[1][fold == index]
    return crossed


def _blended(
    own: Array, matrices: tuple[Any, Any], train: People, held: People, seed: int
) -> tuple[Array, float]:
    """A model's calibrated outputs, mixed with those of small models as the held-out rows favour.

    `own` and the result have the training rows first, and then the held-out ones. A rule under
    tight bounds changes decisions far from the boundary, where an overfitted model's scores are
    mostly noise. Also gives the model's own share in the mix.
    """
    rows, known = len(train.label), held.labelled
    outputs = [own]
    for scores in _small_scores(stacked(matrices), train, seed):
        outputs.append(Calibration.fit(scores[rows:], held)(scores))
    root = np.sqrt(held.weight[known] / held.weight[known].sum())[:, None] / held.scale
    truth = _as_outputs(held)[known]
    errors = np.column_stack([((each[rows:][known] - truth) * root).ravel() for each in outputs])
    system = np.vstack([errors, np.full(len(outputs), _STIFFNESS)])
    shares = optimize.nnls(system, np.r_[np.zeros(len(errors)), _STIFFNESS])[0]
    return np.average(outputs, axis=0, weights=shares), float(shares[0])


def _as_outputs(people: People) -> Array:
    label = people.label[:, None]
    return (label == np.arange(people.classes)).astype(np.float64) if people.classes else label


def _squared_error(scores: Array, people: People) -> float:
    """The mean squared error of probabilities or numbers."""
    known = people.labelled
    scores = scores[known]
    if scores.ndim == 2:
        return float(((scores - _as_outputs(people)[known]) ** 2).mean())
    if people.classes and not ((scores >= 0) & (scores <= 1)).all():
        scores = special.expit(scores)
    return float(((scores - people.label[known]) ** 2).mean())


def _small_scores(matrix: Any, train: People, seed: int) -> Iterator[Array]:
    classes = train.classes
    used = np.random.default_rng(seed).permutation(len(train.label))[:MOST_ROWS]
    label = train.label[used].astype(np.int64 if classes else np.float64)
    models = [(linear_model(not classes), standardised(matrix))]
    if suits_trees(matrix, classes):
        models.append((small_trees(len(used), seed, not classes), matrix))
    for model, inputs in models:
        fit_roughly(model, inputs[used], label, train.weight[used])
        if classes > 2:
            yield class_scores(model, inputs, classes)
        else:
            yield favourable_score(model, inputs) if classes else model.predict(inputs)
