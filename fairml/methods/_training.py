"""The one training loop. Only this module and `_objectives` import PyTorch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from fairml.errors import FairMLError
from fairml.methods._batches import Shuffled
from fairml.methods._inputs import Array
from fairml.methods._network_rows import NetworkRows

# Whole parts are scored in runs of at most this many input numbers.
_RUN_CELLS = 4_000_000


class Layers:
    """Dense layers that start as `torch.nn.Linear` does, but leave PyTorch's global seed alone.

    With `copies`, so many independent networks are stacked along a first axis.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        random: np.random.Generator,
        device: torch.device,
        copies: tuple[int, ...] = (),
    ) -> None:
        def drawn(inputs: int, *shape: int) -> Tensor:
            values = random.uniform(-1, 1, (*copies, *shape)) / np.sqrt(inputs)
            return torch.tensor(values, dtype=torch.float32, device=device, requires_grad=True)

        self.pairs = [(drawn(m, m, n), drawn(m, 1, n)) for m, n in pairwise(sizes)]
        self.parameters = [tensor for pair in self.pairs for tensor in pair]

    def optimizer(self, learning_rate: float) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters, lr=learning_rate, fused=True)


class Network(Layers):
    def __call__(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """The last hidden layer, and the output."""
        *hidden, last = self.pairs
        for weights, bias in hidden:
            values = torch.addmm(bias, values, weights).tanh_()
        return values, torch.addmm(last[1], values, last[0])

    def exported(self) -> list[tuple[Array, Array]]:
        return [(_array(weights), _array(bias)[0]) for weights, bias in self.pairs]


class Objective:
    """The weighted mean loss. Each debiasing method adds its own term."""

    def loss(self, batch: Tensor, hidden: Tensor, losses: Tensor, weight: Tensor) -> Tensor:
        """`batch` holds the rows' positions, and `weight` adds up to 1."""
        return losses @ weight


class Tensors:
    """Rows on the device. Sparse features stay sparse, but for the batch at hand."""

    def __init__(self, rows: NetworkRows, device: torch.device) -> None:
        self.rows, self.device = rows, device
        self.dense = None if sparse.issparse(rows.X) else torch.as_tensor(rows.X, device=device)
        target = (
            rows.label.astype(np.int64) if rows.value is None else rows.value.astype(np.float32)
        )
        self.target = torch.as_tensor(target, device=device)

    def features(self, positions: Array, batch: Tensor) -> Tensor:
        if self.dense is not None:
            return self.dense.index_select(0, batch)
        return torch.as_tensor(self.rows.X[positions].toarray(), device=self.device)

    def losses(self, output: Tensor, batch: Tensor | slice) -> Tensor:
        if self.rows.value is None:
            return functional.cross_entropy(output, self.target[batch], reduction="none")
        return (output[:, 0] - self.target[batch]).square()

    def outputs(self, network: Network) -> Tensor:
        runs = np.array_split(
            np.arange(len(self.rows)), 1 + np.prod(self.rows.X.shape) // _RUN_CELLS
        )
        with torch.no_grad():
            return torch.cat([network(self.features(*pair))[1] for pair in self.placed(runs)])

    def placed(self, batches: list[Array]) -> Iterator[tuple[Array, Tensor]]:
        """Each batch's positions, on the host and on the device."""
        together = torch.as_tensor(np.concatenate(batches), device=self.device)
        return zip(batches, together.split([len(batch) for batch in batches]), strict=True)


@dataclass(frozen=True, eq=False)
class Trained:
    layers: list[tuple[Array, Array]]
    # Counted from 1.
    epoch: int
    # From the ideal on the validation rows, after each epoch.
    distances: list[float]


def device_named(name: str) -> torch.device:
    """ "gpu" is whichever accelerator PyTorch finds."""
    if name == "cpu":
        return torch.device(name)
    found = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    if found is None:
        raise FairMLError(
            f"device = {name} needs a GPU and a build of PyTorch for it, and PyTorch "
            f"{torch.__version__} finds none here. Write device = cpu."
        )
    return found if name == "gpu" else torch.device(name)


def train(
    network: Network,
    objective: Objective,
    batches: Shuffled,
    validation: NetworkRows | None,
    *,
    epochs: int,
    patience: int,
    learning_rate: float,
) -> Trained:
    """The epoch nearest to the ideal on the validation rows; without those, the last."""
    device = network.parameters[0].device
    rows = Tensors(batches.rows, device)
    held_out = None if validation is None else Tensors(validation, device)
    weights = torch.as_tensor(batches.weight.astype(np.float32), device=device)
    optimizer = network.optimizer(learning_rate)
    best, kept, distances = (True, np.inf), None, []
    for epoch in range(1, epochs + 1):
        for positions, batch in rows.placed(batches.epoch()):
            hidden, output = network(rows.features(positions, batch))
            weight = weights[batch]
            loss = objective.loss(batch, hidden, rows.losses(output, batch), weight / weight.sum())
            optimizer.zero_grad()
            torch.autograd.backward(loss, inputs=network.parameters)
            optimizer.step()
        if not loss.isfinite():
            break
        if held_out is not None:
            verdict = held_out.rows.judge(_array(held_out.outputs(network)))
            distances.append(verdict[1])
            if verdict < best:
                best, kept = verdict, Trained(network.exported(), epoch, distances)
            # A network that is still trivial has not begun to learn, so it is not given up on.
            elif kept is not None and not best[0] and epoch - kept.epoch >= patience:
                break
        elif epoch == epochs:
            kept = Trained(network.exported(), epoch, distances)
        if epoch < epochs:
            batches.adapt(lambda: _array(rows.losses(rows.outputs(network), slice(None))))
    if kept is None:
        raise FairMLError(
            "The network's loss is no longer a number. Scale the features, or lower learning_rate."
        )
    return kept


def _array(tensor: Tensor) -> Array:
    return np.array(tensor.detach().cpu().numpy())
