"""The debiasing methods that Han and others (2022) compare, each a change to one network.

All take `sensitive_features` in `fit`, and none in `predict`. A row without a group counts in the
ordinary loss only.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from fairml.methods._batches import FairBatches, Shuffled
from fairml.methods._inputs import MISSING, Array
from fairml.methods._network import NeuralNetwork
from fairml.methods._network_rows import NetworkRows
from fairml.methods._nullspace import NullspaceProjection

if TYPE_CHECKING:
    import torch

    from fairml.methods._training import Objective


class _Debiased(NeuralNetwork):
    _needs_groups = True


@dataclass(kw_only=True, eq=False, repr=False)
class Adv(_Debiased):
    """Trains against an adversary that guesses the group from the last hidden layer.

    The loss is the network's own less `strength` times the adversary's (Li, Baldwin and Cohn 2018).
    That aims at equal selection rates. With `by_class` the adversary is told the class, so that
    only what goes beyond it is punished, which aims at equal error rates.
    """

    strength: float = 1.0
    by_class: bool = False

    def _objective(
        self, rows: NetworkRows, random: np.random.Generator, device: "torch.device"
    ) -> "Objective":
        from fairml.methods._objectives import Adversaries

        count, diversity = self._ensemble()
        return Adversaries(
            rows,
            self.hidden_units,
            random,
            device,
            strength=self.strength,
            by_class=self.by_class,
            count=count,
            diversity=diversity,
        )

    def _ensemble(self) -> tuple[int, float]:
        return 1, 0


@dataclass(kw_only=True, eq=False, repr=False)
class DAdv(Adv):
    """`Adv` with several adversaries, which `diversity` keeps from learning the same thing.

    Each pays for the squared cosines between its last hidden layer and the others' (Han, Baldwin
    and Cohn 2021).
    """

    adversaries: int = 3
    diversity: float = 0.1

    def _ensemble(self) -> tuple[int, float]:
        return self.adversaries, self.diversity


@dataclass(kw_only=True, eq=False, repr=False)
class FairBatch(_Debiased):
    """Draws more rows of the group with the highest loss in each class (Roh and others 2021).

    After each epoch, the share of the group whose loss lies furthest from its class's moves by
    `step`.
    """

    step: float = 0.1

    def _batches(self, rows: NetworkRows, size: int, random: np.random.Generator) -> Shuffled:
        return FairBatches(rows, size, random, self.step)


@dataclass(kw_only=True, eq=False, repr=False)
class _EqualOpportunity(_Debiased):
    strength: float = 0.1

    _by_class: ClassVar[bool]

    def _objective(
        self, rows: NetworkRows, random: np.random.Generator, device: "torch.device"
    ) -> "Objective":
        from fairml.methods._objectives import LossGaps

        return LossGaps(rows, device, strength=self.strength, by_class=self._by_class)


class EO_CLA(_EqualOpportunity):
    """Pulls each group's loss in a class towards that class's loss (Shen and others 2022).

    The term is a sum over classes and groups, so more of them call for a smaller `strength`.
    """

    _by_class = True


class EO_GLB(_EqualOpportunity):
    """Pulls each group's loss in a class towards the overall loss (Shen and others 2022).

    The term is a sum over classes and groups, so more of them call for a smaller `strength`.
    """

    _by_class = False


@dataclass(kw_only=True, eq=False, repr=False)
class INLP(_Debiased):
    """`NullspaceProjection` on the trained network's last hidden layer, then a new linear output.

    It removes up to `rounds` directions (Ravfogel and others 2020). Given `validation`, it tries
    1, 2, 4 and so on of them, and keeps the number nearest to the ideal, as `rounds_`.
    """

    rounds: int = 50
    by_class: bool = True

    def _finish(self, rows: NetworkRows, held_out: NetworkRows | None) -> None:
        hidden = self._hidden(rows.X)
        groups = np.where(rows.group == MISSING, np.nan, rows.group)
        projection = NullspaceProjection(rounds=self.rounds, by_class=self.by_class)
        projection.fit(hidden, rows.label, sensitive_features=groups, sample_weight=rows.weight)
        found = len(projection.components_)
        tried = [] if held_out is None else [2**n for n in range(found.bit_length())]
        outputs = {
            count: _linear_output(hidden, projection.components_[:count], rows)
            for count in dict.fromkeys([*tried, found])
        }
        self.rounds_ = found
        if held_out is not None:
            judged = self._hidden(held_out.X)
            verdicts = {n: held_out.judge(judged @ w + b) for n, (w, b) in outputs.items()}
            self.rounds_ = min(verdicts, key=verdicts.__getitem__)
        self.layers_[-1] = outputs[self.rounds_]


def _linear_output(hidden: Array, removed: Array, rows: NetworkRows) -> tuple[Array, Array]:
    """The weights and biases of an output layer that is blind to the removed directions."""
    projected = hidden - hidden @ removed.T @ removed
    if rows.value is not None:
        model = Ridge().fit(projected, rows.value[:, None], sample_weight=rows.weight)
        weights, bias = model.coef_.reshape(-1, 1), model.intercept_
    else:
        model = LogisticRegression(solver="newton-cg")
        model.fit(projected, rows.label, sample_weight=rows.weight)
        weights = np.zeros((hidden.shape[1], rows.classes))
        # A class whose rows all weigh nothing is never predicted.
        bias = np.full(rows.classes, -np.inf)
        bias[model.classes_] = 0
        # Of two classes, only the second has coefficients.
        fitted = model.classes_[-len(model.coef_) :]
        weights[:, fitted], bias[fitted] = model.coef_.T, model.intercept_
    return weights - removed.T @ (removed @ weights), bias
