"""The search among linear rules, for a linear classifier.

The best rule of all bends: it may give a class to rows on both sides of another class. A linear
model's imitation of that rule is then far from the best linear rule.
"""

from typing import Self

import numpy as np
from scipy import optimize, special

from fairml.methods._aim import Aim
from fairml.methods._held_out import HeldOut
from fairml.methods._inputs import Array
from fairml.methods._multipliers import Beliefs, Program, Solution
from fairml.methods._search import Search

# Keeps the decisions soft enough to have slopes.
_RIDGE = 1e-4
# How much a multiplier rises for each standard error by which its limit is missed.
_STIFFNESS = 1.0
_MOST_UPDATES = 8
# A limit counts as met within this share of its standard error.
_NEAR = 0.05
# A direction that varies less than this share of the main one is rounding error.
_FLAT = 1e-4


class LinearSearch(Search):
    """`terms` has a column for each training row, and then for each held-out one."""

    def __init__(
        self, aim: Aim, held_out: HeldOut, beliefs: Beliefs, terms: Array, start: Array
    ) -> None:
        super().__init__(aim, held_out, beliefs)
        self._terms, self._coefficients = terms, start

    @classmethod
    def among(cls, search: Search, plain: Array, refitted: Array) -> Self:
        """Over the mixes of two linear models' scores, which a third can match exactly.

        The plain model's point to the label, and those of a refit to the groups too.
        """
        own = _log_odds(plain)
        odds = np.c_[own, _log_odds(refitted)]
        axes, spreads, _ = np.linalg.svd(odds - odds.mean(axis=0), full_matrices=False)
        terms = np.c_[np.ones(len(odds)), axes[:, spreads > _FLAT * spreads[0]] * len(odds) ** 0.5]
        start = np.linalg.lstsq(terms, np.c_[np.zeros(len(own)), own], rcond=None)[0].T
        return cls(search.aim, search.held_out, search.beliefs, terms.T, start - start.mean(axis=0))

    def _with_aim(self, aim: Aim) -> Search:
        return LinearSearch(aim, self.held_out, self.beliefs, self._terms, self._coefficients)

    def _solve(self, program: Program, highest: Array) -> Solution:
        """By the augmented Lagrangian, as the problem is not convex and its dual leaves a gap."""
        beliefs, weight, errors = self.beliefs, self.held_out.weight, self.noise.errors
        multipliers, stiffness = np.minimum(self.state.multipliers, highest), _STIFFNESS / errors
        shape, terms = self._coefficients.shape, self._terms[:, -len(weight) :].copy()

        def respond(flat: Array) -> tuple[Array, Array, Array, Array]:
            soft = special.softmax(flat.reshape(shape) @ terms, axis=0)
            counts = beliefs.counts(soft, weight)
            excess = program.matrix @ (program.slopes @ counts) - program.ceiling
            return soft, counts, excess, (multipliers + stiffness * excess).clip(0, highest)

        def loss(flat: Array) -> tuple[float, Array]:
            soft, counts, excess, raised = respond(flat)
            penalty = raised @ excess - ((raised - multipliers) ** 2 / stiffness).sum() / 2
            gains = beliefs.expected(program.payoffs(raised))
            slopes = (soft * (gains - (soft * gains).sum(axis=0)) * weight) @ terms.T
            value = penalty - program.objective.ravel() @ counts + _RIDGE * flat @ flat
            return value, 2 * _RIDGE * flat - slopes.ravel()

        flat = self._coefficients.ravel()
        for _ in range(_MOST_UPDATES):
            options = {"maxfun": 150, "gtol": 2e-4}
            flat = optimize.minimize(loss, flat, jac=True, method="L-BFGS-B", options=options).x
            before, (soft, _, _, multipliers) = multipliers, respond(flat)
            if np.abs(multipliers - before).max() < _NEAR * _STIFFNESS:
                break
        self._coefficients = flat.reshape(shape)
        log_odds = self._coefficients @ self._terms
        return Solution(multipliers, program.payoffs(multipliers), soft, log_odds)


def _log_odds(scores: Array) -> Array:
    """A linear model's scores as linear functions: of each class but the first, against that."""
    if scores.ndim == 1:
        if not ((scores >= 0) & (scores <= 1)).all():
            return scores[:, None]
        scores = np.c_[1 - scores, scores]
    logs = np.log(scores.clip(min=np.finfo(float).eps))
    return logs[:, 1:] - logs[:, :1]
