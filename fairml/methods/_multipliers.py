"""The best decisions under linear limits, found through their Lagrange multipliers.

Given the chance of each label and group for a row, the best decision is the one with the highest
expected payoff, where a payoff is the objective's slope less the limits' slopes times their
multipliers (Menon and Williamson 2018). Softening the choice makes the dual smooth.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, sparse

from fairml.methods._inputs import Array

# In the payoffs' units, where a typical row's best decision leads by a half.
TEMPERATURE = 0.02


@dataclass(frozen=True, eq=False)
class Beliefs:
    """What a rule can know of some rows.

    `chances` has a column for each row, and a row for each pair of a column of `HeldOut.members`
    and a label. `estimate` is a regression's plain prediction.
    """

    chances: Any
    estimate: Array | None = None

    @classmethod
    def of_known_groups(
        cls, members: Any, labels: Array, estimate: Array | None = None
    ) -> "Beliefs":
        """`labels` has a row for each person and a column for each label."""
        entries, count = members.tocoo(), labels.shape[1]
        places = (entries.col[:, None] * count + np.arange(count)).ravel()
        values = (entries.data[:, None] * labels[entries.row]).ravel()
        shape = (members.shape[1] * count, len(labels))
        return cls(sparse.csr_array((values, (places, entries.row.repeat(count))), shape), estimate)

    def expected(self, payoffs: Array) -> Array:
        """Each decision's expected payoff for each row."""
        return np.ascontiguousarray(payoffs.reshape(-1, payoffs.shape[-1]).T @ self.chances)

    def respond(self, payoffs: Array, temperature: float = TEMPERATURE) -> tuple[Array, Array]:
        """The softened best decisions, and what they gain for each row."""
        gains = self.expected(payoffs)
        if self.estimate is not None:
            shift = gains[1] - gains[0]
            best = self.estimate + shift
            return np.array([1 - best, best]), gains[0] + shift * (best - shift / 2)
        top = gains.max(axis=0)
        # Below this the exponential adds nothing, and is slow.
        odds = np.exp(((gains - top) / temperature).clip(min=-30))
        total = odds.sum(axis=0)
        return odds / total, top + temperature * np.log(total)

    def counts(self, decisions: Array, weight: Array) -> Array:
        """The flattened counts that these decisions are expected to give."""
        return (self.chances @ (decisions * weight).T).ravel()


@dataclass(frozen=True, eq=False)
class Solution:
    multipliers: Array
    payoffs: Array
    # The softened decisions for the held-out rows.
    decisions: Array
    # Of a rule that is held to be linear: by class, for the training and then the held-out rows.
    log_odds: Array | None = None


@dataclass(frozen=True, eq=False)
class Program:
    """Maximise `objective @ counts` subject to `matrix @ slopes @ counts <= ceiling`."""

    objective: Array
    matrix: Any
    slopes: Array
    ceiling: Array

    def payoffs(self, multipliers: Array) -> Array:
        charged = (self.matrix.T @ multipliers) @ self.slopes
        return self.objective - charged.reshape(self.objective.shape)

    def solve(
        self, beliefs: Beliefs, weight: Array, start: Array, highest: Array, errors: Array
    ) -> Array:
        """The multipliers. Each limit is met to a small part of its standard error."""
        if not len(start):
            return start
        root = np.sqrt(len(weight))
        scale = errors * root

        def dual(scaled: Array) -> tuple[float, Array]:
            multipliers = scaled / scale
            decisions, gains = beliefs.respond(self.payoffs(multipliers))
            reached = self.matrix @ (self.slopes @ beliefs.counts(decisions, weight))
            return gains @ weight + multipliers @ self.ceiling, (self.ceiling - reached) / scale

        found = optimize.minimize(
            dual,
            np.minimum(start, highest) * scale,
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(0, highest * scale),
            options={"gtol": 0.04 / root, "ftol": 1e-12, "maxfun": 200},
        )
        return found.x / scale
