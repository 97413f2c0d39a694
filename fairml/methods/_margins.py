"""How far inside its limits a rule must stay to keep them on another sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairml.methods._inputs import Array
from fairml.methods._limits import Limits

_DRAWS = 2000
# The most numbers that the draws for all limits may take.
_CELLS = 4_000_000
_MOST_ERRORS = 5.0


@dataclass(frozen=True, eq=False)
class Noise:
    """Each limit's standard error, and draws of how far another sample differs from this one."""

    errors: Array
    draws: Array

    @classmethod
    def of(cls, limits: Limits, covariance: Array) -> Self:
        variances, axes = np.linalg.eigh(covariance)
        # The symmetric root changes smoothly with the covariance, and so do the draws.
        root = (axes * np.sqrt(variances.clip(min=0))) @ axes.T
        count = int(np.clip(_CELLS // max(len(limits), 1), 200, _DRAWS))
        normal = np.random.default_rng(0).standard_normal((count // 2, len(root))).T
        normal /= np.sqrt((normal**2).mean(axis=1, keepdims=True))
        by_limit = limits.matrix @ root
        # Both samples err, and they are taken to be of one size.
        draws = np.sqrt(2) * limits.noise[:, None] * (by_limit @ normal)
        errors = np.linalg.norm(by_limit, axis=1)
        floor = max(errors.max(initial=0) / 100, 1e-9)
        # Counts say nothing of a watched metric's error, so this only weighs a miss against others.
        errors = np.where(limits.watched, np.abs(limits.ceiling) / 100, errors)
        return cls(errors.clip(min=floor), np.hstack([draws, -draws]))

    def chance(self, slack: Array) -> float:
        """How often all limits hold on another sample, given their slack on this one."""
        return float((self.draws <= slack.clip(min=0)[:, None]).all(axis=0).mean())

    def multiple(self, slack: Array, binding: Array, confidence: float) -> float:
        """The standard errors of margin with which all limits hold together this often.

        A limit that does not bind keeps the slack that it has, and so seldom needs any.
        """
        missed = self.draws > np.where(binding, 0, slack.clip(min=0))[:, None]
        needed = (missed * self.draws / self.errors[:, None]).max(axis=0, initial=0)
        return min(float(np.quantile(needed, confidence)), _MOST_ERRORS)
