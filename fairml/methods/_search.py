"""The search for the best decisions that keep the requirements, with a margin.

The multipliers come from what the rule is expected to do. What it really does on the held-out rows
differs, as its beliefs are estimates and a refitted model only imitates it. So each round measures
that drift and solves again with it added.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairml.methods._aim import Aim
from fairml.methods._criteria import Criteria, Outcome, blurred
from fairml.methods._held_out import HeldOut
from fairml.methods._inputs import Array
from fairml.methods._multipliers import Beliefs, Program, Solution
from fairml.spec.clauses import Requirement

# From a solution to ways of acting on it: each its decisions, what the caller wants back, and the
# scores behind the decisions where they order the rows anew.
Way = tuple[Array, Any, Array | None]
Realise = Callable[[Solution], Iterable[Way]]

# A multiplier this large, in a limit's own spread, means that the limits cannot all be met.
_HIGHEST = 30.0
# Aiming more finely than this share of a standard error would chase noise.
_PRECISION = 0.25


@dataclass(frozen=True, eq=False)
class State:
    """Where a search stands, so that another can go on from there."""

    last: Outcome
    multipliers: Array
    # The counts at which the rates are linearised, and observed less expected counts.
    point: Array
    drift: Array
    rounds: int = 0


class Search(Criteria):
    def __init__(self, aim: Aim, held_out: HeldOut, beliefs: Beliefs) -> None:
        super().__init__(aim, held_out, beliefs)
        point = blurred(self.plain.counts)
        # Payoffs are scaled so that a typical row's best decision leads by a half.
        self.gain_per_worth = 1.0
        if self.label is None:
            gains = np.sort(beliefs.expected(self.objective_slopes(point)), axis=0)
            self.gain_per_worth = 0.5 / max((gains[-1] - gains[-2]) @ held_out.weight, 1e-9)
        drift = self.plain.counts.ravel() - beliefs.counts(self.plain.decisions, held_out.weight)
        self.state = self._start = State(self.plain, np.zeros(len(self.limits)), point, drift)
        self.margin_share, self._margins = 1.0, np.zeros(len(self.limits))

    def restart(self, margin_share: float = 1.0) -> None:
        self.state, self.margin_share = self._start, margin_share

    def aiming_at(self, requirements: Sequence[Requirement]) -> "Search":
        """A search with other ranges for the same metrics, which goes on from this one's state."""
        other = self._with_aim(replace(self.aim, requirements=tuple(requirements)))
        if len(other.limits) == len(self.limits):
            other.measure_noise(self.state.last)
            other.state = replace(self.state, last=other.judge_again(self.state.last))
        return other

    def spare(self, outcome: Outcome) -> float:
        """What the outcome gives up of the objective, by staying further inside than it must."""
        beyond = np.where(self.firm, outcome.slack - self._margins, 0)
        beyond = (beyond - _PRECISION * self.noise.errors).clip(min=0)
        return float(self.state.multipliers @ beyond / self.gain_per_worth)

    def worth_with_slack(self, outcome: Outcome) -> float:
        """Its worth, and what its slack could be traded for. This compares unequal margins."""
        slack = np.where(self.firm, outcome.slack, 0)
        return outcome.worth + float(self.state.multipliers @ slack) / self.gain_per_worth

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
        program, self._margins = self._program(self.state)
        for round_ in range(rounds):
            state = self.state
            highest = self._highest()
            solution = self._solve(program, highest)
            multipliers = solution.multipliers
            stuck = (multipliers > 0.99 * highest)[self.firm & (highest > 0)].any()
            feasible |= not stuck
            outcome = max((self.judge(*way) for way in realise(solution)), key=self.rank)
            found.append(outcome)

            expected = self.beliefs.counts(solution.decisions, self.held_out.weight)
            surprise = outcome.counts.ravel() - expected - state.drift
            missed = program.matrix @ (program.slopes @ surprise) / self.noise.errors
            missed *= (multipliers > 0) | (outcome.slack < self._margins)
            gain, before = _next_gain(gain, before, missed), missed
            point = (state.point + blurred(outcome.counts)) / 2
            self.state = State(
                outcome, multipliers, point, state.drift + gain * surprise, state.rounds + 1
            )
            if round_ < 3 and not stuck:
                self.measure_noise(outcome)
                found = list(map(self.judge_again, found))
                self.state = replace(self.state, last=found[-1])

            # The errors depend on the decisions, so these must keep the margins that they call for.
            outcome = found[-1]
            program, self._margins = self._program(self.state)
            kept = (
                outcome.excess == 0
                and (outcome.slack >= 0.9 * self._margins)[
                    self.firm & (self.limits.noise > 0)
                ].all()
            )
            settled = self.spare(outcome) <= waste
            # More rounds with the same margins cannot help a metric that is only watched.
            stuck |= settled and bool((outcome.slack < 0)[self.limits.watched].any())
            done = settled and (kept or self.is_safe(outcome)) and self._slopes_have_settled()
            if done or (stuck and round_ > 0):
                break
        return max(found, key=self.rank), feasible

    def _solve(self, program: Program, highest: Array) -> Solution:
        start, weight = self.state.multipliers, self.held_out.weight
        multipliers = program.solve(self.beliefs, weight, start, highest, self.noise.errors)
        payoffs = program.payoffs(multipliers)
        return Solution(multipliers, payoffs, self.beliefs.respond(payoffs)[0])

    def _with_aim(self, aim: Aim) -> "Search":
        return Search(aim, self.held_out, self.beliefs)

    def _slopes_have_settled(self) -> bool:
        """Those of an objective such as F1 depend on the decisions, and need a few rounds."""
        return self.state.rounds > 4 or self.objective in ("accuracy", "balanced_accuracy", "r2")

    def _program(self, state: State) -> tuple[Program, Array]:
        limits, errors, last = self.limits, self.noise.errors, state.last
        binding = self.firm & ((state.multipliers > 0) | (last.slack < errors))
        slack = np.where(self.firm, last.slack, np.inf)
        multiple = self.noise.multiple(slack, binding, self.aim.confidence) * self.margin_share
        # Even without a margin it aims a little inside, as decisions come in whole people.
        wanted = max(multiple, 0.2) * errors * limits.noise * self.firm
        room = limits.widest_margin(last.rates)
        interval = np.minimum(limits.interval * errors, room)
        margins = np.minimum(wanted, room - interval) + limits.inset * max(self.margin_share, 0.1)
        slopes = self.rates.slopes(state.point)
        known = np.nan_to_num(self.rates.values(state.point)) + slopes @ state.drift
        ceiling = np.where(self.defined, limits.slack(known) - margins - interval, 0)
        objective = self.objective_slopes(state.point) * self.gain_per_worth
        return Program(objective, limits.matrix, slopes, ceiling), margins

    def _highest(self) -> Array:
        spread = self.noise.errors * np.sqrt(len(self.held_out))
        price = self.limits.price * self.gain_per_worth
        return np.minimum(_HIGHEST / spread, price) * (self.defined & ~self.limits.watched)


def _next_gain(gain: float, before: Array | None, missed: Array) -> float:
    """How much of a round's surprise to correct for. The misses are in standard errors."""
    if before is None:
        return gain
    if before @ before <= 1:
        return min(gain, 0.7)
    # A secant step: a model that answers half as much as expected is asked for twice.
    answered = 1 - (before @ missed) / (before @ before)
    return float(np.clip(gain / max(answered, 0.4), 0.3, 3))
