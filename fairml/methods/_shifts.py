"""Rules that act on a model's scores: a shift for each group, or one threshold for everyone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from fairml.methods._aim import Aim
from fairml.methods._calibration import Calibration
from fairml.methods._criteria import Outcome
from fairml.methods._cutoffs import cutoff_for_rate, cutoffs_and_sums, spread_out
from fairml.methods._held_out import HeldOut, People
from fairml.methods._inputs import Array
from fairml.methods._membership import Membership, with_everyone
from fairml.methods._multipliers import Beliefs, Solution
from fairml.methods._search import Search, Way
from fairml.methods._search_report import SearchReport

# How much of the objective random decisions must gain to be preferred to plain ones.
WORTH_A_DRAW = 0.005
_CLEARLY_SAFER = 0.1
# The share of rows with one score at which thresholds become too coarse.
_TIED = 0.01
_NEARLY_NOTHING = 1e-9


@dataclass(frozen=True, eq=False)
class Shifted:
    """What a rule gives some rows."""

    decision: Array
    # The shifted probabilities: of the favourable label, or of each class. None for a regression.
    score: Array | None = None
    # Of a favourable decision, where lots are drawn.
    chance: Array | None = None


@dataclass(frozen=True, eq=False)
class ShiftRule:
    """Decides from a row's scores and groups."""

    # The groups of each grouping.
    names: tuple[tuple[Any, ...], ...]
    calibration: Calibration
    # By column of `HeldOut.members`, label and decision.
    payoffs: Array
    # The share of held-out rows without a label, and the spread of a regression's labels.
    unlabelled: float
    unit: float
    # Added to the log odds, to give an exact share of favourable decisions.
    lift: float = 0.0
    randomised: bool = False

    def __call__(
        self, scores: Array, memberships: Sequence[Membership], draws: Array | None = None
    ) -> Shifted:
        pairs = zip(memberships, self.names, strict=True)
        members = with_everyone([each.in_order_of(names) for each, names in pairs])
        return self.apply(self.calibration.linear(scores), members, draws)

    def apply(self, linear: Array, members: Any, draws: Array | None) -> Shifted:
        classes = self.calibration.classes
        if not classes:
            shifts = members @ (self.payoffs[:, 0, 1] - self.payoffs[:, 0, 0])
            return Shifted(linear[:, 0] + self.unit * shifts)
        # A row's payoff where it has no label does not depend on its class.
        payoffs = self.payoffs[:, :classes] * (1 - self.unlabelled)
        payoffs = payoffs + self.unlabelled * self.payoffs[:, -1:]
        if classes > 2 or self.randomised:
            beliefs = Beliefs.of_known_groups(members, special.softmax(linear, axis=1))
        if classes > 2:
            gains = beliefs.expected(payoffs)
            return Shifted(gains.argmax(axis=0))
        score = special.expit(self.log_odds(linear, members, payoffs) + self.lift)
        if not self.randomised:
            return Shifted((score > 0.5).astype(np.int64), score)
        chance = beliefs.respond(payoffs)[0][1]
        return Shifted((draws < chance).astype(np.int64), score, chance)

    @staticmethod
    def log_odds(linear: Array, members: Any, payoffs: Array) -> Array:
        """Of what a favourable decision gains against what it risks. No group's order changes."""
        wrong, right = (members @ (payoffs[:, :, 1] - payoffs[:, :, 0])).T
        stakes = right.clip(min=_NEARLY_NOTHING) / (-wrong).clip(min=_NEARLY_NOTHING)
        return linear[:, 1] + np.log(stakes)


def search_shifts(
    aim: Aim, scores: Array, people: People, draws: Array | None
) -> tuple[ShiftRule, SearchReport]:
    """With `draws`, a uniform number for each row, lots are drawn where that clearly pays."""
    search, calibration = search_on(aim, scores, people)
    held_out, unit = search.held_out, search.unit
    members, linear = held_out.members, calibration.linear(scores)
    names = tuple(each.names for each in people.memberships)
    empty = ShiftRule(names, calibration, np.zeros(0), held_out.unlabelled, unit)

    def plainly(solution: Solution) -> Iterator[Way]:
        rule = replace(empty, payoffs=solution.payoffs)
        shifted = rule.apply(linear, members, None)
        if aim.rate is not None and shifted.score is not None:
            cutoff = cutoff_for_rate(shifted.score, people.weight, aim.rate)
            rule = replace(rule, lift=-special.logit(np.clip(cutoff, 1e-300, 1 - 1e-16)))
            shifted = rule.apply(linear, members, None)
        yield search.coded(shifted.decision / unit), rule, shifted.score

    def by_lot(solution: Solution) -> Iterator[Way]:
        rule = replace(empty, payoffs=solution.payoffs, randomised=True)
        shifted = rule.apply(linear, members, draws)
        yield search.coded(shifted.decision), rule, shifted.score

    best, realise = search.best(plainly), plainly
    if draws is not None and aim.task == "binary" and _lots_may_help(search, best, scores):
        search.restart()
        drawn = search.best(by_lot)
        best = search.judge_again(best)
        # By its chances, so that lucky draws on these rows do not count as a gain.
        chances = drawn.rule.apply(linear, members, draws).chance
        expected = search.judge(np.array([1 - chances, chances]), None, drawn.scores)
        gain = search.worth_with_slack(expected) - search.worth_with_slack(best)
        safer = drawn.chance > best.chance + _CLEARLY_SAFER
        if not drawn.excess and (best.excess or safer or gain > WORTH_A_DRAW):
            best, realise = drawn, by_lot
    return best.rule, SearchReport.of(search, best, realise)


def search_threshold(aim: Aim, scores: Array, people: People) -> tuple[float, SearchReport]:
    """The best cut-off that is the same for everyone."""
    search, _ = search_on(aim, scores, people)
    cutoffs = cutoffs_to_try(aim, scores, people)

    def best() -> Outcome:
        ways = (search.judge(search.coded(scores > cutoff), float(cutoff)) for cutoff in cutoffs)
        return max(ways, key=search.rank)

    # The sampling error depends on the cut-off, so a first pass finds where to measure it.
    search.measure_noise(best())
    chosen = best()
    return chosen.rule, SearchReport.of(search, chosen, None)


def cutoffs_to_try(aim: Aim, scores: Array, people: People, most: int = 400) -> Array:
    if aim.rate is not None:
        return np.array([cutoff_for_rate(scores, people.weight, aim.rate)])
    if aim.threshold is not None:
        return np.array([aim.threshold])
    return spread_out(cutoffs_and_sums(scores, people.weight)[0], most)


def search_on(aim: Aim, scores: Array, people: People) -> tuple[Search, Calibration]:
    """A search that knows each row's groups, and expects of the labels what the scores say."""
    held_out, calibration = HeldOut(people), Calibration.fit(scores, people)
    aim.check_sides(held_out)
    expected = calibration(scores)
    if aim.task == "regression":
        estimate = expected[:, 0] / held_out.people.scale
        beliefs = Beliefs.of_known_groups(held_out.members, np.ones_like(expected), estimate)
    else:
        beliefs = Beliefs.of_known_groups(held_out.members, held_out.label_chances(expected))
    return Search(calibration.applied_to(aim), held_out, beliefs), calibration


def _lots_may_help(search: Search, best: Outcome, scores: Array) -> bool:
    """They do where scores are tied, or where one threshold must match two rates."""
    rates = {
        rate for target in search.targets if target.comparison != "level" for rate in target.rates
    }
    tied = np.unique(scores, return_counts=True)[1].max() > _TIED * len(scores)
    return len(rates) > 1 or tied or best.excess > 0
