"""From a model's output to what is expected of the label, as held-out rows show it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special
from sklearn.linear_model import LinearRegression, LogisticRegression

from fairml.errors import FairMLError
from fairml.methods._aim import Aim
from fairml.methods._held_out import People
from fairml.methods._inputs import Array

# Keeps a score of exactly 0 or 1, as a forest gives, from ruling the fit.
_SQUEEZE = 1e-3
_LEAST_SLOPE = 1e-3


@dataclass(frozen=True, eq=False)
class Calibration:
    """A linear model of the scores. It leaves the groups out, so that only a gap moves them apart.

    Scores are one number for each row, or a probability for each of several classes.
    """

    classes: int
    # None for probabilities, which enter as log odds; other scores are standardised.
    centre: float | None
    spread: float
    # A column for each class, or one for a regression.
    slopes: Array
    intercepts: Array

    @classmethod
    def fit(cls, scores: Array, people: People) -> Self:
        known, classes = people.labelled, people.classes
        if classes and ((scores >= 0) & (scores <= 1)).all():
            empty = cls(classes, None, 1.0, np.zeros(0), np.zeros(0))
        else:
            empty = cls(classes, scores.mean(), scores.std() or 1.0, np.zeros(0), np.zeros(0))
        terms = empty._terms(scores)[known]
        label, weight = people.label[known], people.weight[known] / people.weight[known].mean()
        if not classes:
            line = LinearRegression().fit(terms, label, weight)
            return replace(empty, slopes=line.coef_[:, None], intercepts=np.r_[line.intercept_])
        if len(np.unique(label)) < 2:
            raise FairMLError(
                "The held-out rows all have the same label, so no rule can be judged."
            )
        solver = "newton-cholesky" if classes < 10 else "lbfgs"
        model = LogisticRegression(solver=solver, max_iter=1000).fit(terms, label, weight)
        seen = model.classes_.astype(np.int64)
        slopes, intercepts = np.zeros((terms.shape[1], classes)), np.full(classes, -30.0)
        intercepts[seen] = 0
        fitted = seen[-len(model.coef_) :]
        slopes[:, fitted], intercepts[fitted] = model.coef_.T, model.intercept_
        if classes == 2:
            # Chance must not turn the order of useless scores round.
            slopes[0, 1] = max(slopes[0, 1], _LEAST_SLOPE)
        return replace(empty, slopes=slopes, intercepts=intercepts)

    def linear(self, scores: Array) -> Array:
        return self._terms(scores) @ self.slopes + self.intercepts

    def __call__(self, scores: Array) -> Array:
        """Each class's chance, or the expected number, with a row for each row."""
        linear = self.linear(scores)
        return special.softmax(linear, axis=1) if self.classes else linear

    def applied_to(self, aim: Aim) -> Aim:
        """The aim, with a threshold on the scores turned into one on the chance of the label."""
        if aim.threshold is None:
            return aim
        return replace(aim, threshold=float(self(np.r_[aim.threshold])[0, 1]))

    def _terms(self, scores: Array) -> Array:
        if self.centre is not None:
            terms = (scores - self.centre) / self.spread
        else:
            squeezed = _SQUEEZE + (1 - 2 * _SQUEEZE) * scores.clip(0, 1)
            terms = special.logit(squeezed) if scores.ndim == 1 else np.log(squeezed)
        return terms.reshape(len(scores), -1)
