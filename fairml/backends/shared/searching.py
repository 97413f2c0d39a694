"""Runs the searches of `fairml.methods` on a study's rows, for what the study asks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import has_fit_parameter

from fairml.backends.shared.searched import (
    ClassWeighted,
    GroupShifted,
    Recalibrated,
    membership_of,
    scores_of,
)
from fairml.catalog import ESTIMATORS
from fairml.measure.selection import SAFE_CHANCE, THIN_MARGIN
from fairml.methods import SearchReport
from fairml.methods._aim import Aim
from fairml.methods._held_out import People, unit_codes
from fairml.methods._refit import Refit
from fairml.methods._shifts import search_shifts, search_threshold
from fairml.methods._small_models import stacked
from fairml.notes import Table
from fairml.phrases import joined
from fairml.predictors import Predictor
from fairml.results.measures import UNKNOWN_NAME
from fairml.rows import Array, Rows
from fairml.steps.learner import Fitted, Learner


class Validation:
    """The validation rows, followed by those without a label, and the study's aim."""

    def __init__(self, learner: Learner, train: Rows, validation: Rows, confidence: float) -> None:
        self.learner, self.train, self.validation = learner, train, validation
        self.parts = [rows for rows in (validation, learner.unlabelled) if rows is not None]
        most = 1 if train.task == "binary" else max(train.y.max(), validation.y.max())
        self.classes = 0 if train.task == "regression" else int(most) + 1
        self.people = _people(self.parts, self.classes)
        self.goal = goal = learner.aim()
        threshold = goal.threshold
        fixed = threshold.value if threshold and isinstance(threshold.value, int | float) else None
        select = (threshold.best if threshold else None) or goal.select
        self.aim = Aim(train.task, tuple(goal.requirements), select, goal.rate, fixed, confidence)

    def outputs(self, predictor: Predictor) -> tuple[Array, Array]:
        """The predictor's decisions and scores for these rows."""
        return _outputs(predictor, self.parts, self.classes)

    def shifts(self, predictor: Predictor, randomise: bool) -> Predictor:
        """The predictor, with each group's scores shifted."""
        draws = None
        if randomise and not self.goal.forbid_random_decisions:
            draws = np.concatenate([rows.draws("GroupShifts") for rows in self.parts])
        scores = self.outputs(predictor)[1]
        rule, report = search_shifts(self.aim, scores, self.people, draws)
        shifted = GroupShifted(predictor, rule)
        self._show_shifts(scores, shifted)
        self.show("GroupShifts", report)
        return shifted

    def one_threshold(self, predictor: Predictor) -> Predictor:
        predictor.predict(self.validation).scores_for("OneThreshold")
        cutoff, report = search_threshold(self.aim, self.outputs(predictor)[1], self.people)
        self._show_threshold(cutoff, "Favourable when the score is greater.")
        self.show("OneThreshold", report)
        return Recalibrated(predictor, cutoff)

    def refit(self, max_refits: int) -> Predictor:
        """The learner's classifier, fitted to the best rule that reads no group."""
        trainer, train = _Trainer(self), self.train
        search = Refit(self.aim, trainer, _people([train], self.classes), self.people, train.seed)
        found, report = search.run(max_refits)
        # The notes are the kept model's, but its soft labels are no repair of the training rows.
        self.learner.fits.append(replace(found.model, repaired=search.plain.repaired))
        predictor: Predictor = found.model.predictor
        if found.cutoff is not None and found.calibration is not None:
            predictor = Recalibrated(predictor, found.cutoff, found.calibration)
            text = "Favourable when the score, the chance of the favourable label, is greater."
            self._show_threshold(found.calibration(np.r_[found.cutoff])[0, 1], text)
        if found.class_weights is not None:
            predictor = ClassWeighted(predictor, found.class_weights)
        self.show("FairRefit", report, f" Refits: {found.refits}.")
        return predictor

    def show(self, method: str, report: SearchReport, more: str = "") -> None:
        learner = self.learner
        learner.show_trade_off(report.trade_off)
        learner.show_conflicts(report.conflicts)
        chance = f"about {min(report.chance, 0.99):.0%} of the time"
        text = f"Searched on validation for {report.objective}.{more}"
        if not report.within_bounds:
            learner.flag(
                "missed_bound", f"{method} found no rule within every bound on validation."
            )
        elif len(report.requirements):
            text += f" On another sample of this size these should hold {chance}."
            if report.chance < min(SAFE_CHANCE, self.aim.confidence) - 0.03:
                learner.flag(
                    THIN_MARGIN,
                    f"The bounds leave too little room for the sampling error of so few rows: on "
                    f"another sample of this size they should hold {chance}.",
                )
        if self.goal.judges_latest_period and len(report.requirements):
            text += " That is for all rows together: it does not aim at the latest period."
        if report.not_aimed_at:
            text += f" It cannot aim at {joined(report.not_aimed_at)}."
        if len(report.requirements) or report.not_aimed_at:
            learner.show(Table("Margins for sampling error", report.requirements, text))

    def _show_threshold(self, cutoff: float, text: str) -> None:
        table = pd.DataFrame({"group": ["everyone"], "threshold": [float(cutoff)]})
        self.learner.show(Table("Threshold", table, text))

    def _show_shifts(self, scores: Array, shifted: GroupShifted) -> None:
        """What the rule comes to for each combination of groups among the validation rows."""
        rows = self.validation
        after, before = shifted.predict(rows), scores[: len(rows)]
        names = np.array([*rows.group_names, UNKNOWN_NAME])[rows.group]
        if rows.task == "binary":
            lowest = pd.Series(before).where(after.decision == 1).groupby(names).min()
            table = lowest.to_frame("lowest favourable score")
            text = "The model's own score of the lowest-scoring favourable validation row."
            text += " Lots are drawn near the boundary." * shifted.rule.randomised
        elif rows.task == "regression":
            table = pd.Series(after.decision - before).groupby(names).mean().to_frame("mean shift")
            text = "How far the group's predictions move on validation, in the label's units."
        else:
            changed = pd.Series(after.decision != before.argmax(axis=1))
            table = changed.groupby(names).mean().to_frame("share changed")
            text = "The share of the group's validation rows that get another class."
        self.learner.show(Table("Shifts by group", table.rename_axis("group").reset_index(), text))


@dataclass(eq=False)
class _Trainer:
    held: Validation

    @cached_property
    def matrices(self) -> tuple[Any, Any]:
        return self.held.train.matrix, stacked([rows.matrix for rows in self.held.parts])

    @property
    def takes_weights(self) -> bool:
        learner = self.held.learner
        if entry := ESTIMATORS.get(learner.steps[-1].name):
            return entry.takes_weights
        return bool(has_fit_parameter(learner.estimator(), "sample_weight"))

    def fit(self, positions: Array | None, label: Array, weight: Array | None) -> Fitted:
        learner, rows = self.held.learner, self.held.train
        if positions is not None:
            # Other variants share the plain fit, and have no use for these.
            learner = replace(learner, earlier={}, fits=[])
            rows = rows.take(positions).with_labels(label.astype(rows.y.dtype)).with_weights(weight)
        learner.fit(rows, self.held.validation)
        return learner.fits[-1]

    def is_linear(self, model: Fitted) -> bool:
        return hasattr(getattr(model.predictor, "estimator", None), "coef_")

    def outputs(self, model: Fitted, held_out: bool) -> tuple[Array, Array]:
        parts = self.held.parts if held_out else [self.held.train]
        return _outputs(model.predictor, parts, self.held.classes)


def _outputs(predictor: Predictor, parts: Sequence[Rows], classes: int) -> tuple[Array, Array]:
    found = [predictor.predict(rows) for rows in parts]
    scores = [scores_of(*pair, classes) for pair in zip(found, parts, strict=True)]
    return np.concatenate([each.decision for each in found]), np.concatenate(scores)


def _people(parts: Sequence[Rows], classes: int) -> People:
    def column(name: str, absent: float) -> Array:
        given = [(getattr(rows, name), len(rows)) for rows in parts]
        return np.concatenate([np.full(n, absent) if own is None else own for own, n in given])

    memberships = []
    for groupings in zip(*(rows.groupings for rows in parts), strict=True):
        own = list(map(membership_of, groupings))
        shares = sparse.vstack([each.shares for each in own], "csr")
        memberships.append(replace(own[0], shares=shares))
    label = column("label", np.nan).astype(np.float64)
    unit = None if parts[0].unit is None else unit_codes(column("unit", np.nan), len(label))
    return People(label, classes, column("weight", 1.0), memberships, unit)
