"""One model that keeps the requirements without knowing anyone's group.

The search finds the best rule for what the features say about the label and the groups. The user's
own classifier is then fitted to that rule's soft decisions, and only that model is kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from fairml.methods._aim import Aim
from fairml.methods._calibration import Calibration
from fairml.methods._criteria import Outcome
from fairml.methods._cutoffs import cutoff_for_rate, cutoffs_and_sums, spread_out
from fairml.methods._group_model import group_chances
from fairml.methods._held_out import HeldOut, People
from fairml.methods._inputs import Array
from fairml.methods._label_model import expected_labels
from fairml.methods._linear_search import LinearSearch
from fairml.methods._multipliers import Beliefs, Solution
from fairml.methods._rates import reads_labels
from fairml.methods._search import Search, Way
from fairml.methods._search_report import SearchReport
from fairml.methods._shifts import cutoffs_to_try
from fairml.methods._trainer import Trainer

# How soft the labels are, in the payoffs' units, and the least weight that a row is repeated for.
# Harder labels waste what lies near the boundary. Softer ones spend the model on rows whose
# decision is clear, which pays only where their order matters.
_FOR_DECIDING, _FOR_RANKING = (0.16, 0.03), (0.3, 0.002)
# What a threshold may cost, and what a margin beyond need may cost before another refit.
_THRESHOLD_COST = 4e-4
_WASTE = 2e-3
# Standard errors by which the rule may miss the bounds, and its refits still be worth trying.
_HOPELESS = 2.0
# The spread of a linear rule's log odds in the labels. A model's penalty would distort a wider one.
_SPREAD = 2.0
# Changes to the logarithm of a class's weight, in the order in which they are tried.
_WEIGHT_STEPS = (1.0, 0.5, 0.25, 0.12, 0.06) * 4
# A model that falls this far short of the rule would not follow the rule's trade-off either.
_UNLIKE_THE_RULE = 0.02


@dataclass(frozen=True, eq=False)
class Refitted:
    model: Any
    # For two classes: a row is favourable when its score is above the cut-off, and the calibration
    # turns that score into the chance of the favourable label.
    cutoff: float | None = None
    calibration: Calibration | None = None
    refits: int = 0
    # For more classes: each probability is multiplied by its class's weight, and the largest wins.
    class_weights: Array | None = None


@dataclass(frozen=True, eq=False)
class _Candidate:
    model: Any
    scores: Array
    cutoff: float | None
    class_weights: Array | None = None


class Refit:
    def __init__(self, aim: Aim, trainer: Trainer, train: People, held: People, seed: int) -> None:
        self.trainer, self.train, self.held, self.seed = trainer, train, held, seed
        self.weight = None if (train.weight == 1).all() else train.weight
        self.refits = 0
        self.plain = trainer.fit(None, train.label, self.weight)
        self.plain_outputs = trainer.outputs(self.plain, held_out=True)
        scores = self.plain_outputs[1]
        calibration = Calibration.fit(scores, held)
        aim = calibration.applied_to(aim)

        held_out = HeldOut(held)
        aim.check_sides(held_out)
        rates = [rate for target in aim.gaps(held_out) for rate in target.rates]
        groups = group_chances(
            trainer.matrices,
            train,
            held,
            by_label=any(map(reads_labels, rates)),
            linear=trainer.is_linear(self.plain),
            seed=seed,
        )
        self._plain_scores = scores = self._after_training_rows(self.plain, scores)
        on_train, on_held = expected_labels(trainer, scores, calibration, train, held, seed)
        self.on_train = self._beliefs(held_out, on_train, groups[0])
        self.search = Search(aim, held_out, self._beliefs(held_out, on_held, groups[1]))

    def run(self, most_refits: int) -> tuple[Refitted, SearchReport]:
        self._solve()
        ways = self._ways(self.plain, self.plain_outputs, self.ideal.rule)
        found = [max((self.search.judge(*way) for way in ways), key=self.search.rank)]
        if not self._follows(found[0], _WASTE / 2):
            linear = most_refits > 1 and self._has_linear_scores()
            found += self._linear_refits(most_refits) if linear else self._refits(most_refits)
        search = self.search
        found = list(map(search.judge_again, found))
        unsafe = not any(map(search.is_safe, found))
        if search.aim.task == "binary" and unsafe:
            found += [self._at_any_threshold(each.rule) for each in found]
        if search.aim.task == "multiclass" and unsafe:
            found = list(map(self._with_class_weights, found))
        best = max(found, key=search.rank)
        search.state = self._settled
        report = SearchReport.of(search, best, self._ideal)
        if self.ideal.worth - best.worth > _UNLIKE_THE_RULE:
            report = replace(report, trade_off=[])
        return self._result(best), report

    def _solve(self) -> None:
        self.ideal = self.search.best(self._ideal, rounds=8)
        self._settled = self.search.state

    def _follows(self, outcome: Outcome, waste: float) -> bool:
        return self.search.is_safe(outcome) and self.ideal.worth - outcome.worth < waste

    def _after_training_rows(self, model: Any, held_scores: Array) -> Array:
        return np.concatenate([self.trainer.outputs(model, held_out=False)[1], held_scores])

    def _has_linear_scores(self) -> bool:
        graded = self.train.classes > 0 and not np.isin(self.plain_outputs[1], (0, 1)).all()
        return graded and self.trainer.is_linear(self.plain)

    def _linear_refits(self, most: int) -> Iterator[Outcome]:
        """Where one refit cannot imitate the best rule, the others aim at the best linear one."""
        first, _ = self.search.refine(self._refitted, 1, _WASTE)
        yield first
        if not self._follows(first, _WASTE):
            refitted = self._after_training_rows(first.rule.model, first.rule.scores)
            self.search = LinearSearch.among(self.search, self._plain_scores, refitted)
            self._solve()
            yield from self._refits(most)

    def _refits(self, most: int) -> Iterator[Outcome]:
        search, ideal = self.search, self.ideal
        # Where even the rule fails, more refits would not help.
        rounds = 1 if ideal.excess > _HOPELESS else most - self.refits
        last, _ = search.refine(self._refitted, rounds, _WASTE)
        yield last
        # The model may fall short of a watched metric that the rule itself met.
        for share in (0.5, 0):
            short = (last.slack < 0)[search.limits.watched].any() and not ideal.excess
            if short and share < search.margin_share and self.refits < most:
                search.margin_share = share
                last, _ = search.refine(self._refitted, 1, _WASTE)
                yield last

    def _at_any_threshold(self, own: _Candidate) -> Outcome:
        """A threshold far from the best costs more, but may be what meets the bounds."""
        search = self.search
        cutoffs = cutoffs_to_try(replace(search.aim, threshold=None), own.scores, self.held, 100)
        ways = ((own.scores > cutoff, replace(own, cutoff=float(cutoff))) for cutoff in cutoffs)
        outcomes = (search.judge(search.coded(way), rule, own.scores) for way, rule in ways)
        return max(outcomes, key=search.rank)

    def _with_class_weights(self, best: Outcome) -> Outcome:
        """Like a threshold for two classes, weights correct a refit. One changes at a time."""
        search, own = self.search, best.rule

        def judged(weights: Array) -> Outcome:
            decisions = search.coded((own.scores * weights).argmax(axis=1))
            return search.judge(decisions, replace(own, class_weights=weights))

        classes = own.scores.shape[1]
        for step in _WEIGHT_STEPS:
            weights = best.rule.class_weights
            start = np.ones(classes) if weights is None else weights
            moves = np.exp(step * np.vstack([np.eye(classes), -np.eye(classes)]))
            best = max([best, *map(judged, start * moves)], key=search.rank)
        return best

    def _result(self, best: Outcome) -> Refitted:
        chosen: _Candidate = best.rule
        if chosen.cutoff is None:
            return Refitted(chosen.model, refits=self.refits, class_weights=chosen.class_weights)
        # A refitted model's scores are chances of the rule's decision, and no longer of the label.
        calibration = Calibration.fit(chosen.scores, self.held)
        return Refitted(chosen.model, chosen.cutoff, calibration, self.refits)

    def _beliefs(self, held_out: HeldOut, expected: Array, groups: Array) -> Beliefs:
        """`groups` is by column of `HeldOut.members`, label (or one for all labels) and row."""
        if not self.held.classes:
            return Beliefs(groups[:, 0], expected[:, 0] / self.held.scale)
        if held_out.unlabelled and groups.shape[1] > 1:
            overall = (groups * expected.T).sum(axis=1, keepdims=True)
            groups = np.concatenate([groups, overall], axis=1)
        joint = groups * held_out.label_chances(expected).T
        return Beliefs(np.ascontiguousarray(joint).reshape(-1, len(expected)))

    def _ideal(self, solution: Solution) -> Iterator[Way]:
        """The rule itself, which reads the estimates of the groups and so is never kept."""
        search, rate = self.search, self.search.aim.rate
        if search.aim.task == "regression":
            yield solution.decisions, solution, None
            return
        gains = self._gains(solution)
        if search.aim.task == "multiclass":
            yield search.coded(gains.argmax(axis=0)), solution, None
            return
        lead = gains[1] - gains[0]
        cutoff = 0 if rate is None else cutoff_for_rate(lead, self.held.weight, rate)
        yield search.coded(lead > cutoff), solution, lead

    def _gains(self, solution: Solution) -> Array:
        if solution.log_odds is None:
            return self.search.beliefs.expected(solution.payoffs)
        return solution.log_odds[:, len(self.train.label) :]

    def _refitted(self, solution: Solution) -> Iterator[Way]:
        softness, least = _FOR_RANKING if self.search.aim.reads_scores else _FOR_DECIDING
        if solution.log_odds is not None:
            logits = solution.log_odds[:, : len(self.train.label)]
            targets, least = special.softmax(logits * _SPREAD / (logits.std() or 1), axis=0), 0
        else:
            # Every rival class takes a share of a soft label, so with more it must be harder.
            softness /= max(self.train.classes - 1, 1)
            targets = self.on_train.respond(solution.payoffs, softness)[0]
        everyone = np.arange(targets.shape[1])
        if not self.train.classes:
            model = self.trainer.fit(everyone, targets[1] * self.held.scale, self.weight)
        elif self.trainer.takes_weights:
            # Every class stays, so that the model knows them all.
            kept = (targets >= least) | (targets == targets.max(axis=1, keepdims=True))
            rows, label = np.nonzero(kept.T)
            weight = targets[label, rows] * self.train.weight[rows]
            model = self.trainer.fit(rows, label, weight)
        else:
            draws = np.random.default_rng(self.seed).random(len(everyone))
            label = (draws > targets.cumsum(axis=0)[:-1]).sum(axis=0)
            label[targets.argmax(axis=1)] = np.arange(len(targets))
            model = self.trainer.fit(everyone, label, self.weight)
        self.refits += 1
        return self._ways(model, self.trainer.outputs(model, held_out=True), solution)

    def _ways(self, model: Any, outputs: tuple[Array, Array], solution: Solution) -> Iterator[Way]:
        """The model's decisions; for two classes, at each threshold that is about the best."""
        search, (decisions, scores) = self.search, outputs
        if search.aim.task != "binary":
            yield search.coded(decisions / search.unit), _Candidate(model, scores, None), None
            return
        if search.aim.rate is not None:
            cutoffs = np.r_[cutoff_for_rate(scores, self.held.weight, search.aim.rate)]
        elif solution.log_odds is not None:
            share = search.held_out.weight @ self._gains(solution).argmax(axis=0)
            cutoffs = np.r_[cutoff_for_rate(scores, self.held.weight, share)]
        else:
            unfavourable, favourable = self._gains(solution)
            lead = (favourable - unfavourable) * search.held_out.weight
            cutoffs, gains = cutoffs_and_sums(scores, lead / search.gain_per_worth)
            cutoffs = spread_out(cutoffs[gains >= gains.max() - _THRESHOLD_COST], 15)
            # A model that imitates the rule poorly may do best by deciding the same for everyone.
            weight = search.held_out.weight
            share = float(weight @ (lead > 0))
            shares = (scores > cutoffs[:, None]) @ weight
            if np.abs(shares - share).min() > min(share, 1 - share) / 2:
                cutoffs = np.r_[cutoff_for_rate(scores, weight, share)]
        for cutoff in cutoffs:
            yield search.coded(scores > cutoff), _Candidate(model, scores, float(cutoff)), scores


def weighted(probabilities: Array, class_weights: Array) -> Array:
    products = probabilities * class_weights
    return products / products.sum(axis=1, keepdims=True)
