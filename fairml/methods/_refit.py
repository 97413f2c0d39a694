"""One model that keeps the requirements without knowing anyone's group.

The search finds the best rule for what the features say about the label and the groups. The user's
own classifier is then fitted to that rule's soft decisions, and only that model is kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from scipy import special

from fairml.methods._aim import Aim
from fairml.methods._calibration import Calibration
from fairml.methods._criteria import Outcome
from fairml.methods._cutoffs import cutoff_for_rate, cutoffs_and_sums, spread_out
from fairml.methods._group_model import group_chances
from fairml.methods._held_out import HeldOut, People
from fairml.methods._inputs import Array
from fairml.methods._multipliers import Beliefs
from fairml.methods._rates import reads_labels
from fairml.methods._search import Search, Way
from fairml.methods._search_report import SearchReport
from fairml.methods._shifts import cutoffs_to_try

# How soft the labels are, in the payoffs' units, and the least weight that a row is repeated for.
# Harder labels waste what lies near the boundary. Softer ones spend the model on rows whose
# decision is clear, which pays only where their order matters.
_FOR_DECIDING, _FOR_RANKING = (0.16, 0.03), (0.3, 0.002)
# What a threshold may cost, and what a margin beyond need may cost before another refit.
_THRESHOLD_COST = 4e-4
_WASTE = 2e-3
# A model whose error on its training rows is under this share of that on others has learnt them.
_MEMORISED = 0.6
_FOLDS = 3
# Standard errors by which the rule may miss the bounds, and its refits still be worth trying.
_HOPELESS = 2.0
# The training labels' own share in the rule. They hold what the plain model has not learnt.
_OWN_LABELS = 0.3
# Changes to the logarithm of a class's weight, in the order in which they are tried.
_WEIGHT_STEPS = (1.0, 0.5, 0.25, 0.12, 0.06) * 4
# A model that falls this far short of the rule would not follow the rule's trade-off either.
_UNLIKE_THE_RULE = 0.02


class Trainer(Protocol):
    """Fits and runs the user's model on two fixed sets of rows, the training and the held-out."""

    @property
    def matrices(self) -> tuple[Any, Any]: ...

    @property
    def takes_weights(self) -> bool: ...

    def fit(self, positions: Array | None, label: Array, weight: Array | None) -> Any:
        """Fit to these training rows, or as it is to all of them. `weight` is None for none."""

    def is_linear(self, model: Any) -> bool: ...

    def outputs(self, model: Any, held_out: bool) -> tuple[Array, Array]:
        """Decisions and scores. Scores are as `Calibration` takes them."""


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
        self.calibration = Calibration.fit(scores, held)
        aim = self.calibration.applied_to(aim)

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
        expected = self.calibration(self._training_scores())
        own = train.label[:, None]
        own = own == np.arange(train.classes) if train.classes else own
        expected += _OWN_LABELS * (own - expected)
        self.on_train = self._beliefs(held_out, expected, groups[0])
        beliefs = self._beliefs(held_out, self.calibration(scores), groups[1])
        self.search = Search(aim, held_out, beliefs)

    def run(self, most_refits: int) -> tuple[Refitted, SearchReport]:
        search = self.search
        ideal = search.best(self._ideal, rounds=8)
        settled = search.state
        ways = self._ways(self.plain, self.plain_outputs, ideal.rule)
        plain = max((search.judge(*way) for way in ways), key=search.rank)
        found = [plain]
        if not (search.is_safe(plain) and ideal.worth - plain.worth < _WASTE / 2):
            found += self._refits(ideal, most_refits)
        found = list(map(search.judge_again, found))
        if search.aim.task == "binary" and not any(map(search.is_safe, found)):
            found += [self._at_any_threshold(each.rule) for each in found]
        if search.aim.task == "multiclass" and len(found) > 1:
            found = list(map(self._with_class_weights, found))
        best = max(found, key=search.rank)
        search.state = settled
        report = SearchReport.of(search, best, self._ideal)
        if ideal.worth - best.worth > _UNLIKE_THE_RULE:
            report = replace(report, trade_off=[])
        return self._result(best), report

    def _refits(self, ideal: Outcome, most: int) -> Iterator[Outcome]:
        search = self.search
        # Where even the rule fails, more refits would not help.
        last, _ = search.refine(self._refitted, 1 if ideal.excess > _HOPELESS else most, _WASTE)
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

    def _training_scores(self) -> Array:
        """Scores for the training rows that are like those of new rows."""
        train, scores = self.train, self.trainer.outputs(self.plain, held_out=False)[1]
        if _error(scores, train) > _MEMORISED * _error(self.plain_outputs[1], self.held):
            return scores
        unit = np.arange(len(scores)) if train.unit is None else train.unit
        fold = np.random.default_rng(self.seed).integers(_FOLDS, size=unit.max() + 1)[unit]
        crossed = scores.copy()
        for index in range(_FOLDS):
            rest = np.flatnonzero(fold != index)
            if len(np.unique(train.label[rest])) < max(train.classes, 2):
                return scores
            weight = None if self.weight is None else self.weight[rest]
            model = self.trainer.fit(rest, train.label[rest], weight)
            crossed[fold == index] = self.trainer.outputs(model, held_out=False)[1][fold == index]
        return crossed

    def _ideal(self, payoffs: Array) -> Iterator[Way]:
        """The rule itself, which reads the estimates of the groups and so is never kept."""
        search, rate = self.search, self.search.aim.rate
        if search.aim.task != "binary":
            yield search.decide(payoffs), payoffs, None
            return
        lead = _lead(search.beliefs, payoffs)
        cutoff = 0 if rate is None else cutoff_for_rate(lead, self.held.weight, rate)
        yield search.coded(lead > cutoff), payoffs, lead

    def _refitted(self, payoffs: Array) -> Iterator[Way]:
        softness, least = _FOR_RANKING if self.search.aim.reads_scores else _FOR_DECIDING
        # Every rival class takes a share of a soft label, so with more of them it must be harder.
        targets = self.on_train.respond(payoffs, softness / max(self.train.classes - 1, 1))[0]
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
        return self._ways(model, self.trainer.outputs(model, held_out=True), payoffs)

    def _ways(self, model: Any, outputs: tuple[Array, Array], payoffs: Array) -> Iterator[Way]:
        """The model's decisions; for two classes, at each threshold that is about the best."""
        search, (decisions, scores) = self.search, outputs
        if search.aim.task != "binary":
            yield search.coded(decisions / search.unit), _Candidate(model, scores, None), None
            return
        if search.aim.rate is not None:
            cutoffs = np.r_[cutoff_for_rate(scores, self.held.weight, search.aim.rate)]
        else:
            lead = _lead(search.beliefs, payoffs) * search.held_out.weight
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


def _lead(beliefs: Beliefs, payoffs: Array) -> Array:
    gains = beliefs.expected(payoffs)
    return gains[1] - gains[0]


def _error(scores: Array, people: People) -> float:
    """The mean squared error of probabilities or numbers."""
    known = people.labelled
    scores, label = scores[known], people.label[known]
    if scores.ndim == 2:
        return float(((scores - (label[:, None] == np.arange(people.classes))) ** 2).mean())
    if people.classes and not ((scores >= 0) & (scores <= 1)).all():
        scores = special.expit(scores)
    return float(((scores - label) ** 2).mean())
