"""Judging any decisions on the held-out rows by what a search aims at."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairml.measure import is_trivial
from fairml.methods._aim import Aim
from fairml.methods._held_out import EVERYONE, HeldOut
from fairml.methods._inputs import Array
from fairml.methods._limits import Limits
from fairml.methods._margins import Noise
from fairml.methods._multipliers import Beliefs
from fairml.methods._rates import WATCHED, Rates, rate_of

# How far the chance of holding may fall short of the confidence before another round is tried.
_NEARLY = 0.02
# In the objective's units. It is far above a margin's usual cost, but keeps a search from giving up
# a useful model for a hair's more safety.
_WORTH_OF_CERTAINTY = 0.5
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Outcome:
    """Some decisions on the held-out rows, as the search judges them."""

    rule: Any
    decisions: Array
    scores: Array | None
    counts: Array
    rates: Array
    # The objective that is expected of them, which no lucky label sways.
    worth: float
    slack: Array
    # How far they miss the limits, in standard errors; and how often they would hold again.
    excess: float
    chance: float


class Criteria:
    """The limits and the objective. A regression's predictions are in multiples of `unit`."""

    def __init__(self, aim: Aim, held_out: HeldOut, beliefs: Beliefs) -> None:
        self.aim, self.held_out, self.beliefs = aim, held_out, beliefs
        self.unit = unit = held_out.people.scale
        self.label = label = held_out.people.label / unit if aim.task == "regression" else None
        self.classes = held_out.classes
        self._shape = (held_out.members.shape[1], held_out.labels, self.classes)
        agreement = np.zeros(self._shape)
        agreement[EVERYONE] = np.eye(held_out.labels, self.classes) * (label is None)
        plain = self.decide(agreement)
        self._plain_scores = beliefs.expected(agreement)[1]
        self._last_area: tuple[Array | None, float] = None, np.nan
        trivial = label is None and bool(
            is_trivial(held_out.counts(plain)[EVERYONE, : self.classes])
        )
        self.objective, self._direction = aim.objective(trivial)
        self.targets = aim.targets(held_out, trivial, unit)
        names = [name for target in self.targets for name in target.rates]
        self.rates = Rates(names, held_out.sets, self.classes, unit)
        self.limits = Limits(self.targets, self.rates, held_out)

        point = blurred(held_out.counts(plain))
        # A limit on a rate that no decisions define, as a group's recall without favourable labels.
        self.defined = np.isfinite(self.limits.slack(self.rates.values(point)))
        self.firm = self.defined & np.isinf(self.limits.price)
        self.noise = self._noise(plain, point)
        self.plain = self.judge(plain, None)

    def decide(self, payoffs: Array) -> Array:
        """The decisions with the highest expected payoff."""
        if self.label is not None:
            return self.beliefs.respond(payoffs)[0]
        return self.coded(self.beliefs.expected(payoffs).argmax(axis=0))

    def coded(self, predictions: Array) -> Array:
        """Class codes, or a regression's numbers in multiples of `unit`, as decisions."""
        if self.label is not None:
            return np.array([1 - predictions, predictions])
        return (predictions == np.arange(self.classes)[:, None]).astype(np.float64)

    def judge(self, decisions: Array, rule: Any, scores: Array | None = None) -> Outcome:
        counts = self.held_out.counts(decisions)
        rates = self.rates.values(counts)
        for name in self.rates.watched:
            rates[self.rates.places(name, [EVERYONE])] = self._watched(name, decisions, scores)
        errors = self.noise.errors
        slack = self.limits.slack(rates) - self.limits.interval * errors + _ROUNDING
        slack = np.where(self.defined, np.where(np.isfinite(slack), slack, -1.0), np.inf)
        missed = (-slack).clip(min=0)
        priced = np.isfinite(self.limits.price)
        costs = np.zeros(len(self.targets))
        np.maximum.at(costs, self.limits.target[priced], missed[priced] * self.limits.price[priced])
        excess = float((missed / errors)[self.firm].sum())
        chance = self.noise.chance(np.where(self.firm, slack, np.inf))
        worth = self._worth(decisions) - costs.sum()
        return Outcome(rule, decisions, scores, counts, rates, worth, slack, excess, chance)

    def judge_again(self, outcome: Outcome) -> Outcome:
        """By the present limits and estimate of the noise."""
        return self.judge(outcome.decisions, outcome.rule, outcome.scores)

    def rank(self, outcome: Outcome) -> tuple[float, float]:
        """Higher is better: within the limits, and then safe and worth more."""
        chance = min(outcome.chance, self.aim.confidence - _NEARLY / 2)
        return -outcome.excess, outcome.worth + _WORTH_OF_CERTAINTY * chance

    def is_safe(self, outcome: Outcome) -> bool:
        return outcome.excess == 0 and outcome.chance >= self.aim.confidence - _NEARLY

    def achieved(self, outcome: Outcome) -> float | None:
        """The objective on the held-out labels."""
        weight = self.held_out.weight
        if self.label is None:
            value = rate_of(self.objective, outcome.counts[EVERYONE])[0]
        else:
            known = self.held_out.people.labelled
            errors = (outcome.decisions[1] - self.label)[known]
            value = 1 - np.average(errors**2, weights=weight[known])
        return float(value) if np.isfinite(value) else None

    def measure_noise(self, outcome: Outcome) -> None:
        self.noise = self._noise(outcome.decisions, blurred(outcome.counts))

    def objective_slopes(self, point: Array) -> Array:
        slopes = np.zeros(self._shape)
        if self.aim.threshold is not None:
            slopes[EVERYONE, :2, 1] = -self.aim.threshold, 1 - self.aim.threshold
        elif self.label is None:
            overall = Rates([self.objective], self.held_out.sets[:1], self.classes)
            slopes = self._direction * overall.slopes(point).reshape(self._shape)
        return slopes

    def _noise(self, decisions: Array, point: Array) -> Noise:
        return Noise.of(self.limits, self.held_out.covariance(decisions, self.rates.slopes(point)))

    def _watched(self, name: str, decisions: Array, scores: Array | None) -> float:
        people = self.held_out.people
        known = people.labelled

        def of(values: Array) -> float:
            weight = people.weight[known]
            return float(WATCHED[name](people.label[known], values[known], sample_weight=weight))

        if self.label is not None:
            return of(decisions[1] * self.unit)
        # Many thresholds on the same scores are judged in a row.
        scores = self._plain_scores if scores is None else scores
        if self._last_area[0] is not scores:
            self._last_area = scores, of(scores)
        return self._last_area[1]

    def _worth(self, decisions: Array) -> float:
        weight = self.held_out.weight
        if self.beliefs.estimate is not None:
            return -float(weight @ (decisions[1] - self.beliefs.estimate) ** 2)
        expected = self.beliefs.counts(decisions, weight).reshape(self._shape)
        if self.aim.threshold is not None:
            return float((self.objective_slopes(expected) * expected).sum())
        value = self._direction * rate_of(self.objective, expected[EVERYONE])[0]
        return float(np.nan_to_num(value, nan=-np.inf))


def blurred(counts: Array) -> Array:
    """Counts with a little of every decision, at which rates such as precision have slopes."""
    return 0.999 * counts + 0.001 * counts.mean(axis=-1, keepdims=True)
