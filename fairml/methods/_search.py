"""The search for the best decisions that keep the requirements, with a margin.

The multipliers come from what the rule is expected to do. What it really does on the held-out rows
differs, as its beliefs are estimates and a refitted model only imitates it. So each round measures
that drift and solves again with it added.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairml.measure import is_trivial
from fairml.methods._aim import Aim
from fairml.methods._held_out import EVERYONE, HeldOut
from fairml.methods._inputs import Array
from fairml.methods._limits import Limits
from fairml.methods._margins import Noise
from fairml.methods._multipliers import Beliefs, Program
from fairml.methods._rates import WATCHED, Rates, rate_of
from fairml.spec.clauses import Requirement

# From payoffs to ways of acting on them: each its decisions, what the caller wants back, and the
# scores behind the decisions where they order the rows anew.
Way = tuple[Array, Any, Array | None]
Realise = Callable[[Array], Iterable[Way]]

# A multiplier this large, in a limit's own spread, means that the limits cannot all be met.
_HIGHEST = 30.0
# How far the chance of holding may fall short of the confidence before another round is tried.
_NEARLY = 0.02
# In the objective's units. It is far above a margin's usual cost, but keeps a search from giving up
# a useful model for a hair's more safety.
_WORTH_OF_CERTAINTY = 0.5
# Aiming more finely than this share of a standard error would chase noise.
_PRECISION = 0.25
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


@dataclass(frozen=True, eq=False)
class State:
    """Where a search stands, so that another can go on from there."""

    last: Outcome
    multipliers: Array
    # The counts at which the rates are linearised, and observed less expected counts.
    point: Array
    drift: Array
    rounds: int = 0


class Search:
    """A regression's predictions are in multiples of `unit` throughout."""

    def __init__(self, aim: Aim, held_out: HeldOut, beliefs: Beliefs) -> None:
        self.aim, self.held_out, self.beliefs = aim, held_out, beliefs
        self.unit = unit = held_out.people.scale
        self.label = label = held_out.people.label / unit if aim.task == "regression" else None
        self.classes = held_out.classes
        self.margin_share, self._margins = 1.0, np.zeros(1)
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

        point = _blurred(held_out.counts(plain))
        # A limit on a rate that no decisions define, as a group's recall without favourable labels.
        self._defined = np.isfinite(self.limits.slack(self.rates.values(point)))
        self._firm = self._defined & np.isinf(self.limits.price)
        self._sampled = self._firm & (self.limits.noise > 0)
        self.gain_per_worth = 1.0
        if label is None:
            gains = np.sort(beliefs.expected(self._objective_slopes(point)), axis=0)
            self.gain_per_worth = 0.5 / max((gains[-1] - gains[-2]) @ held_out.weight, 1e-9)
        self.noise = self._noise(plain, point)
        drift = held_out.counts(plain).ravel() - beliefs.counts(plain, held_out.weight)
        self.plain = self.judge(plain, None)
        self.state = self._start = State(self.plain, np.zeros(len(self.limits)), point, drift)

    def restart(self, margin_share: float = 1.0) -> None:
        self.state, self.margin_share = self._start, margin_share

    def aiming_at(self, requirements: Sequence[Requirement]) -> "Search":
        """A search with other ranges for the same metrics, which goes on from this one's state."""
        aim = replace(self.aim, requirements=tuple(requirements))
        other = Search(aim, self.held_out, self.beliefs)
        if len(other.limits) == len(self.limits):
            other.measure_noise(self.state.last)
            other.state = replace(self.state, last=other.judge_again(self.state.last))
        return other

    def measure_noise(self, outcome: Outcome) -> None:
        self.noise = self._noise(outcome.decisions, _blurred(outcome.counts))

    def spare(self, outcome: Outcome) -> float:
        """What the outcome gives up of the objective, by staying further inside than it must."""
        beyond = np.where(self._firm, outcome.slack - self._margins, 0)
        beyond = (beyond - _PRECISION * self.noise.errors).clip(min=0)
        return float(self.state.multipliers @ beyond / self.gain_per_worth)

    @property
    def defined(self) -> bool:
        return bool(self._defined.all())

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
        slack = np.where(self._defined, np.where(np.isfinite(slack), slack, -1.0), np.inf)
        missed = (-slack).clip(min=0)
        priced = np.isfinite(self.limits.price)
        costs = np.zeros(len(self.targets))
        np.maximum.at(costs, self.limits.target[priced], missed[priced] * self.limits.price[priced])
        excess = float((missed / errors)[self._firm].sum())
        chance = self.noise.chance(np.where(self._firm, slack, np.inf))
        worth = self._worth(decisions) - costs.sum()
        return Outcome(rule, decisions, scores, counts, rates, worth, slack, excess, chance)

    def judge_again(self, outcome: Outcome) -> Outcome:
        """By the present limits and estimate of the noise."""
        return self.judge(outcome.decisions, outcome.rule, outcome.scores)

    def rank(self, outcome: Outcome) -> tuple[float, float]:
        """Higher is better: within the limits, and then safe and worth more."""
        chance = min(outcome.chance, self.aim.confidence - _NEARLY / 2)
        return -outcome.excess, outcome.worth + _WORTH_OF_CERTAINTY * chance

    def worth_with_slack(self, outcome: Outcome) -> float:
        """Its worth, and what its slack could be traded for. This compares unequal margins."""
        slack = np.where(self._firm, outcome.slack, 0)
        return outcome.worth + float(self.state.multipliers @ slack) / self.gain_per_worth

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

    def best(self, realise: Realise, rounds: int = 10, waste: float = 2e-4) -> Outcome:
        """The best outcome with the whole margin or, where that cannot be had, with less."""
        start, found = self.state, []
        for share in (1, 0.5, 0):
            self.state, self.margin_share = start, share
            outcome, feasible = self.refine(realise, rounds, waste)
            found.append(outcome)
            if feasible and outcome.excess == 0:
                break
        return max(found, key=self.rank)

    def refine(self, realise: Realise, rounds: int, waste: float) -> tuple[Outcome, bool]:
        """Solve, act and correct, until a safe outcome gives up at most `waste` of the objective.

        Also says whether the limits with their margins could be met in expectation.
        """
        found: list[Outcome] = []
        gain, before, feasible = 1.0, None, False
        for round_ in range(rounds):
            state = self.state
            program, margins = self._program(state)
            highest = self._highest()
            multipliers = program.solve(
                self.beliefs, self.held_out.weight, state.multipliers, highest, self.noise.errors
            )
            stuck = (multipliers > 0.99 * highest)[self._firm & (highest > 0)].any()
            feasible |= not stuck
            payoffs = program.payoffs(multipliers)
            outcome = max((self.judge(*way) for way in realise(payoffs)), key=self.rank)
            found.append(outcome)

            expected = self.beliefs.counts(self.beliefs.respond(payoffs)[0], self.held_out.weight)
            surprise = outcome.counts.ravel() - expected - state.drift
            missed = program.matrix @ (program.slopes @ surprise) / self.noise.errors
            missed *= (multipliers > 0) | (outcome.slack < margins)
            if before is not None and before @ before > 1:
                # A secant step: a model that answers half as much as expected is asked for twice.
                answered = 1 - (before @ missed) / (before @ before)
                gain = float(np.clip(gain / max(answered, 0.4), 0.3, 3))
            elif before is not None:
                gain = min(gain, 0.7)
            before = missed
            point = (state.point + _blurred(outcome.counts)) / 2
            self.state = State(
                outcome, multipliers, point, state.drift + gain * surprise, state.rounds + 1
            )
            if round_ < 2 and not stuck:
                self.measure_noise(outcome)
                found = list(map(self.judge_again, found))
                self.state = replace(self.state, last=found[-1])

            self._margins = margins
            kept = outcome.excess == 0 and (outcome.slack >= 0.9 * margins)[self._sampled].all()
            settled = self.spare(outcome) <= waste
            # More rounds with the same margins cannot help a metric that is only watched.
            stuck |= settled and bool((outcome.slack < 0)[self.limits.watched].any())
            if (settled and (kept or self.is_safe(found[-1])) and self._slopes_have_settled()) or (
                stuck and round_ > 0
            ):
                break
        return max(found, key=self.rank), feasible

    def _slopes_have_settled(self) -> bool:
        """Those of an objective such as F1 depend on the decisions, and need a few rounds."""
        return self.state.rounds > 4 or self.objective in ("accuracy", "balanced_accuracy", "r2")

    def _program(self, state: State) -> tuple[Program, Array]:
        limits, errors, last = self.limits, self.noise.errors, state.last
        binding = self._firm & ((state.multipliers > 0) | (last.slack < errors))
        slack = np.where(self._firm, last.slack, np.inf)
        multiple = self.noise.multiple(slack, binding, self.aim.confidence) * self.margin_share
        # Even without a margin it aims a little inside, as decisions come in whole people.
        wanted = max(multiple, 0.2) * errors * limits.noise * self._firm
        room = limits.widest_margin(last.rates)
        interval = np.minimum(limits.interval * errors, room)
        margins = np.minimum(wanted, room - interval) + limits.inset * max(self.margin_share, 0.1)
        slopes = self.rates.slopes(state.point)
        known = np.nan_to_num(self.rates.values(state.point)) + slopes @ state.drift
        ceiling = np.where(self._defined, limits.slack(known) - margins - interval, 0)
        objective = self._objective_slopes(state.point) * self.gain_per_worth
        return Program(objective, limits.matrix, slopes, ceiling), margins

    def _highest(self) -> Array:
        spread = self.noise.errors * np.sqrt(len(self.held_out))
        price = self.limits.price * self.gain_per_worth
        return np.minimum(_HIGHEST / spread, price) * (self._defined & ~self.limits.watched)

    def _noise(self, decisions: Array, point: Array) -> Noise:
        return Noise.of(self.limits, self.held_out.covariance(decisions, self.rates.slopes(point)))

    def _objective_slopes(self, point: Array) -> Array:
        slopes = np.zeros(self._shape)
        if self.aim.threshold is not None:
            slopes[EVERYONE, :2, 1] = -self.aim.threshold, 1 - self.aim.threshold
        elif self.label is None:
            overall = Rates([self.objective], self.held_out.sets[:1], self.classes)
            slopes = self._direction * overall.slopes(point).reshape(self._shape)
        return slopes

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
            return float((self._objective_slopes(expected) * expected).sum())
        value = self._direction * rate_of(self.objective, expected[EVERYONE])[0]
        return float(np.nan_to_num(value, nan=-np.inf))


def _blurred(counts: Array) -> Array:
    """Counts with a little of every decision, at which rates such as precision have slopes."""
    return 0.999 * counts + 0.001 * counts.mean(axis=-1, keepdims=True)
