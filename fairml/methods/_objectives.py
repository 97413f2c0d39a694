"""The terms that the debiasing methods add to a network's loss."""

from itertools import combinations

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fairml.methods._inputs import MISSING
from fairml.methods._network_rows import NetworkRows
from fairml.methods._training import Layers, Objective

_ADVERSARY_RATE = 0.001
# Keeps a division by nothing at zero.
_TINY = 1e-12


class Adversaries(Objective):
    """Less the loss of networks that guess the group from the last hidden layer."""

    def __init__(
        self,
        rows: NetworkRows,
        width: int,
        random: np.random.Generator,
        device: torch.device,
        *,
        strength: float,
        by_class: bool,
        count: int = 1,
        diversity: float = 0,
    ) -> None:
        self.strength, self.count, self.diversity = strength, count, diversity
        self.group = torch.as_tensor(rows.group.astype(np.int64), device=device)
        self.label = torch.as_tensor(rows.label.astype(np.int64), device=device)
        self.classes = torch.eye(rows.classes, device=device) if by_class else None
        inputs = width + (rows.classes if by_class else 0)
        self.layers = Layers([inputs, width, width, rows.groups], random, device, (count,))
        self.optimizer = self.layers.optimizer(_ADVERSARY_RATE)

    def loss(self, batch: Tensor, hidden: Tensor, losses: Tensor, weight: Tensor) -> Tensor:
        group = self.group[batch]
        known = weight * (group != MISSING)
        known = known / known.sum().clamp_min(_TINY)
        if self.classes is not None:
            hidden = torch.cat([hidden, self.classes[self.label[batch]]], dim=1)

        inner, own = self.guess(hidden.detach(), group, known)
        if self.diversity:
            # One term for each pair gives both of its adversaries the gradient of their own.
            pairs = combinations(unit_rows(inner), 2)
            own = own + self.diversity * sum(overlap(*pair) for pair in pairs)
        self.optimizer.zero_grad()
        torch.autograd.backward(own)
        self.optimizer.step()

        return losses @ weight - self.strength / self.count * self.guess(hidden, group, known)[1]

    def guess(self, hidden: Tensor, group: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        """Each adversary's last hidden layer, and the sum of their losses."""
        *inner, last = self.layers.pairs
        values = hidden.expand(self.count, -1, -1)
        for weights, bias in inner:
            values = torch.baddbmm(bias, values, weights).relu_()
        guesses = torch.baddbmm(last[1], values, last[0]).flatten(end_dim=1)
        losses = functional.cross_entropy(
            guesses, group.repeat(self.count), ignore_index=MISSING, reduction="none"
        )
        return values, losses @ weight.repeat(self.count)


def unit_rows(values: Tensor) -> Tensor:
    """The norms count as constants in the gradient."""
    return values / (values.detach().square().sum(dim=-1, keepdim=True).sqrt() + 1e-6)


def overlap(first: Tensor, second: Tensor) -> Tensor:
    """The mean squared cosine over all pairs of a unit row of each."""
    rows, width = first.shape
    if rows <= 2 * width:
        return (first @ second.T).square().mean()
    # The same sum, at a cost that is linear in the number of rows.
    return ((first.T @ first) * (second.T @ second)).sum() / rows**2


class LossGaps(Objective):
    """Plus each cell's loss, signed by whether it exceeds its class's loss, or the overall one."""

    def __init__(
        self, rows: NetworkRows, device: torch.device, *, strength: float, by_class: bool
    ) -> None:
        self.strength, self.by_class = strength, by_class
        self.shape = (rows.classes, rows.groups + 1)
        self.cell = torch.as_tensor(rows.cell.astype(np.int64), device=device)

    def loss(self, batch: Tensor, hidden: Tensor, losses: Tensor, weight: Tensor) -> Tensor:
        cell = self.cell[batch]
        sums = weight.new_zeros(2, self.shape[0] * self.shape[1])
        sums.index_add_(1, cell, torch.stack([weight, weight * losses.detach()]))
        size, total = sums.view(2, *self.shape)
        axes = 1 if self.by_class else (0, 1)
        usual = total.sum(axes, keepdim=True) / size.sum(axes, keepdim=True).clamp_min(_TINY)
        size = size.clamp_min(_TINY)
        signs = (total / size - usual).sign()
        # The last column is the unknown group.
        signs[:, -1] = 0
        return losses @ (weight * (1 + self.strength * (signs / size).view(-1)[cell]))
