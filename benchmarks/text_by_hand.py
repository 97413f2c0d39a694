"""The neural methods as plain PyTorch, for two classes and two groups."""

import torch
from torch import nn
from torch.nn.functional import cross_entropy, normalize

CELLS = [(label, group) for label in (0, 1) for group in (0, 1)]


def hidden_layers(inputs, activation):
    return nn.Sequential(nn.Linear(inputs, 300), activation(), nn.Linear(300, 300), activation())


def train(method, X, y, group, epochs, batch_size):
    X, y, group = map(torch.as_tensor, (X, y, group))
    body, head = hidden_layers(X.shape[1], nn.Tanh), nn.Linear(300, 2)
    adam = torch.optim.Adam([*body.parameters(), *head.parameters()], 0.003)
    adversaries = [Adversary() for _ in range({"Adv": 1, "DAdv": 3}.get(method, 0))]
    cells = [torch.nonzero((y == k) & (group == g))[:, 0] for k, g in CELLS]
    shares = torch.tensor([len(cell) / len(y) for cell in cells]).view(2, 2)
    for epoch in range(epochs):
        batches = torch.randperm(len(y)).tensor_split(-(-len(y) // batch_size))
        if method == "FairBatch":
            if epoch:
                with torch.no_grad():
                    move_shares(shares, cells, cross_entropy(head(body(X)), y, reduction="none"))
            batches = [fair_batch(shares, cells, batch_size) for _ in batches]
        for batch in batches:
            hidden = body(X[batch])
            losses = cross_entropy(head(hidden), y[batch], reduction="none")
            loss = losses.mean()
            if adversaries:
                loss = loss - adversaries_loss(adversaries, hidden, group[batch])
            if method.startswith("EO"):
                loss = loss + 0.1 * gaps(losses, y[batch], group[batch], method == "EO_CLA")
            adam.zero_grad()
            loss.backward()
            adam.step()
    return body, head


class Adversary:
    def __init__(self):
        self.body, self.head = hidden_layers(300, nn.ReLU), nn.Linear(300, 2)
        self.adam = torch.optim.Adam([*self.body.parameters(), *self.head.parameters()], 0.001)


def adversaries_loss(adversaries, hidden, group):
    inner = [adversary.body(hidden.detach()) for adversary in adversaries]
    for adversary, own in zip(adversaries, inner, strict=True):
        loss = cross_entropy(adversary.head(own), group)
        for other in inner:
            if other is not own:
                loss = loss + 0.1 * (normalize(own) @ normalize(other.detach()).T).square().mean()
        adversary.adam.zero_grad()
        loss.backward()
        adversary.adam.step()
    return sum(cross_entropy(a.head(a.body(hidden)), group) for a in adversaries) / len(adversaries)


def gaps(losses, y, group, by_class):
    total = 0
    for k, g in CELLS:
        cell = losses[(y == k) & (group == g)].mean()
        usual = losses[y == k].mean() if by_class else losses.mean()
        total = total + (cell - usual).detach().sign() * cell
    return total


def move_shares(shares, cells, losses):
    means = torch.stack([losses[cell].mean() for cell in cells]).view(2, 2)
    totals = shares.sum(dim=1, keepdim=True)
    shares += 0.1 * totals * (means - means.flip(1)).sign()
    shares.clamp_(min=0)
    shares *= totals / shares.sum(dim=1, keepdim=True)


def fair_batch(shares, cells, size):
    counts = (size * shares.flatten()).round().int().tolist()
    pairs = zip(cells, counts, strict=True)
    return torch.cat([cell[torch.randint(len(cell), [count])] for cell, count in pairs])
