"""The networks. Values by hand follow the definitions in the methods' papers."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.linear_model import LogisticRegression
from support import (
    BACKENDS,
    fit_method,
    planted_model,
    planted_rows,
    planted_table,
    records,
    run_model,
)

from fairml import methods
from fairml.errors import FairMLError
from fairml.methods._batches import FairBatches, moved_shares
from fairml.methods._network_rows import NetworkRows

DEBIASED = ("Adv", "DAdv", "FairBatch", "EO_CLA", "EO_GLB", "INLP")
SMALL = {"hidden_units": 16, "epochs": 4, "random_state": 0}
heavy = pytest.mark.heavy


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def rows_of(label, group, weight=None):
    label, group = np.array(label), np.array(group)
    weight = np.ones(len(label)) if weight is None else np.array(weight, float)
    return NetworkRows(None, label, label.max() + 1, group, group.max() + 1, weight)


def fitted(name, rows, validation=None, **settings):
    held_out = validation and (validation.features, validation.y, validation.group)
    network = getattr(methods, name)(**SMALL | settings)
    return network.fit(rows.features, rows.y, sensitive_features=rows.group, validation=held_out)


def test_importing_the_methods_does_not_import_torch():
    code = "import sys, fairml.methods; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("shares", "losses", "expected"),
    [
        ((0.8, 0.2), (0.2, 0.7), (0.7, 0.3)),
        ((0.8, 0.2), (0.7, 0.2), (0.9, 0.1)),
        # (1.05, -0.05) is shifted to (1.1, 0).
        ((0.95, 0.05), (0.7, 0.2), (1, 0)),
        ((0.5, 0.3, 0.2), (0.2, 0.2, 0.7), (0.45, 0.25, 0.3)),
    ],
)
def test_fair_batch_moves_shares_by_one_step(shares, losses, expected):
    shares, losses = np.array(shares), np.array(losses)
    assert moved_shares(shares, losses - shares @ losses, 0.1) == pytest.approx(expected)


def test_fair_batches_follow_the_shares_and_spare_unknown_and_lone_groups():
    # Class 1 has one group only, and ten rows of class 0 have none.
    rows = rows_of([0] * 110 + [1] * 50, [0] * 80 + [1] * 20 + [-1] * 10 + [0] * 50)
    batches = FairBatches(rows, 16, np.random.default_rng(0), 0.1)
    assert sorted(np.concatenate(batches.epoch())) == list(range(160))
    batches.adapt(lambda: np.where(rows.group == 1, 0.7, 0.2))
    for batch in batches.epoch():
        assert np.bincount(rows.cell[batch], minlength=6).tolist() == [7, 3, 1, 5, 0, 0]


def test_an_epoch_is_judged_by_its_error_and_gap():
    rows = rows_of([0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 1, 1, 0, 0, 1, 1])
    # Class 0 has recalls 1 and 0.5 around 0.75, and class 1 has no gap.
    trivial, distance = rows.judge(np.eye(2)[[0, 0, 0, 1, 1, 1, 1, 1]])
    assert (trivial, distance) == (False, pytest.approx(np.sqrt((1 / 8) ** 2 + 0.5**2 / 2)))
    assert rows.judge(np.eye(2)[[0] * 8])[0]


@heavy
@pytest.mark.parametrize(("by_class", "expected"), [(True, 0.4), (False, 1.2)])
def test_the_equal_opportunity_terms(torch, by_class, expected):
    from fairml.methods._objectives import LossGaps

    term = LossGaps(rows_of([0, 0, 1, 1], [0, 1, 0, 1]), "cpu", strength=2, by_class=by_class)
    losses = torch.tensor([0.1, 0.3, 0.7, 0.9])
    loss = term.loss(torch.arange(4), None, losses, torch.full([4], 0.25))
    assert float(loss) == pytest.approx(0.5 + 2 * expected)


@heavy
def test_the_overlap_of_two_adversaries(torch):
    from fairml.methods._objectives import overlap, unit_rows

    eye = torch.eye(2)
    assert float(overlap(eye, eye)) == 0.5
    assert float(overlap(eye[:1], eye[1:])) == 0
    first, second = torch.rand(2, 30, 4)
    cosines = torch.cosine_similarity(first[:, None], second[None], dim=-1)
    found = overlap(unit_rows(first), unit_rows(second))
    assert float(found) == pytest.approx(float(cosines.square().mean()), rel=1e-4)


@heavy
def test_an_adversary_without_weights_guesses_evenly_and_sends_no_gradient(torch):
    from fairml.methods._objectives import Adversaries

    rows, random = rows_of([0, 0, 0, 0], [0, 1, 2, -1]), np.random.default_rng(0)
    adversary = Adversaries(rows, 5, random, "cpu", strength=1, by_class=False)
    for tensor in adversary.layers.parameters:
        tensor.detach().zero_()
    hidden = torch.rand(4, 5, requires_grad=True)
    _, loss = adversary.guess(hidden, adversary.group, torch.tensor([1, 1, 1, 0]) / 3)
    loss.backward()
    assert loss.item() == pytest.approx(np.log(3))
    assert not hidden.grad.any()


@heavy
@pytest.mark.parametrize("name", ["Adv", "DAdv", "EO_CLA", "EO_GLB"])
def test_no_strength_gives_the_plain_network(torch, name):
    train, _, test = planted_rows(1000)
    plain = fitted("NeuralNetwork", train).predict_proba(test.features)
    assert (fitted(name, train, strength=0).predict_proba(test.features) == plain).all()
    assert (fitted(name, train).predict_proba(test.features) != plain).any()


@heavy
def test_the_loop_takes_the_steps_of_a_plain_one(torch):
    train, _, test = planted_rows(300)
    weight = 1 + 2.0 * train.group
    start, end = (
        methods.NeuralNetwork(**SMALL, batch_size=1000, learning_rate=rate).fit(
            train.features, train.y, sample_weight=weight
        )
        for rate in (0.0, 0.01)
    )
    linears = [torch.nn.Linear(*weights.shape) for weights, _ in start.layers_]
    for linear, (weights, bias) in zip(linears, start.layers_, strict=True):
        linear.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(bias)})
    model = torch.nn.Sequential(
        linears[0], torch.nn.Tanh(), linears[1], torch.nn.Tanh(), linears[2]
    )
    adam = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(4):
        output = model(torch.tensor(train.features).float())
        losses = torch.nn.functional.cross_entropy(output, torch.tensor(train.y), reduction="none")
        adam.zero_grad()
        (losses * torch.tensor(weight / weight.sum())).sum().backward()
        adam.step()
    expected = model(torch.tensor(test.features).float()).softmax(dim=1).detach()
    np.testing.assert_allclose(end.predict_proba(test.features), expected, atol=1e-5)


@heavy
def test_an_adversary_hides_the_group_from_a_fresh_probe(torch):
    train, _, test = planted_rows(4000)

    def leakage(name, **settings):
        network = fitted(name, train, epochs=25, **settings)
        probe = LogisticRegression().fit(network.predict_proba(train.features), train.group)
        return probe.score(network.predict_proba(test.features), test.group)

    assert leakage("Adv", strength=3) < leakage("NeuralNetwork") - 0.05


@heavy
def test_it_keeps_the_epoch_nearest_to_the_ideal(torch):
    train, validation, _ = planted_rows(1000)
    network = fitted("NeuralNetwork", train, validation, epochs=50, patience=3)
    assert len(network.distances_) == network.epoch_ + 3
    assert network.epoch_ == 1 + np.argmin(network.distances_)
    right = pd.Series(network.predict(validation.features) == validation.y)
    recalls = right.groupby([validation.y, validation.group]).mean().unstack()
    gap = np.sqrt(((recalls[0] - recalls[1]) ** 2).mean())
    assert min(network.distances_) == pytest.approx(np.hypot(1 - right.mean(), gap))


@heavy
@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("name", ["NeuralNetwork", *DEBIASED])
def test_every_label_with_three_groups_unknown_ones_and_weights(torch, name, task):
    train, validation, test = planted_rows(1500, neither=0.2, task=task)
    train = train.with_weights(np.resize([0, 1, 2.5], len(train)))
    settings = {"hidden_units": 16, "epochs": 12, "learning_rate": 0.01}
    if name.startswith("EO"):
        settings["strength"] = 0.01
    before = torch.get_rng_state()
    first, second = (
        fit_method(backend, name, train, validation, **settings).predict(test).decision
        for backend in BACKENDS
    )
    assert (first == second).all()
    assert torch.equal(torch.get_rng_state(), before)
    if task == "regression":
        assert np.mean((first - test.y) ** 2) < 0.75 * test.y.var()
    else:
        assert np.mean(first == test.y) > np.bincount(test.y).max() / len(test) + 0.1


@heavy
def test_it_is_a_scikit_learn_estimator_of_any_labels_and_sparse_features(torch):
    train, _, test = planted_rows(500)
    words = np.where(train.y, "yes", "no")
    network = clone(methods.DAdv(**SMALL)).fit(
        sparse.csr_array(train.features), words, sensitive_features=train.group
    )
    expected = fitted("DAdv", train).predict(test.features)
    assert network.predict(test.features).tolist() == np.where(expected, "yes", "no").tolist()
    assert is_classifier(network)
    assert is_regressor(methods.DAdv(bins=4))
    assert b"torch" not in pickle.dumps(network)


@heavy
def test_mistakes_are_named(torch):
    X, y = pd.DataFrame({"x": np.arange(6.0)}), pd.Series([0, 1] * 3)
    group = pd.Series(list("aaabbb"))
    with pytest.raises(FairMLError, match="at least two groups"):
        methods.Adv().fit(X, y)
    with pytest.raises(FairMLError, match="index of sensitive_features"):
        methods.Adv().fit(X, y, sensitive_features=group[::-1])
    with pytest.raises(FairMLError, match="index of sensitive_features"):
        methods.Adv().fit(X, y, sensitive_features=group, validation=(X, y, group[::-1]))
    with pytest.raises(FairMLError, match="set `bins`"):
        methods.NeuralNetwork().fit(X, X["x"] / 7)
    if not torch.accelerator.is_available():
        with pytest.raises(FairMLError, match="needs a GPU"):
            methods.NeuralNetwork(device="gpu").fit(X, y)


@heavy
def test_validation_values_of_a_network_are_in_sample(torch, tmp_path):
    study = "classifier NeuralNetwork(epochs = 2) mitigation FairBatch(epochs = 2)"
    results = run_model(planted_model(tmp_path, study), tmp_path)
    found = records(results, "measures", split="validation", metric="accuracy")
    assert [one["in_sample"] for one in found] == [True, True]


@heavy
def test_a_cluster_gives_the_local_results(torch, tmp_path):
    distributed = pytest.importorskip("distributed")
    table = planted_table(600)
    table["note"] = "from the " + table["region"] + np.where(table["merit"] > 0, ", able", "")
    study = "classifier NeuralNetwork(epochs = 3) mitigation LEACE(by_class = true)"
    study += "".join(f" mitigation {name}(epochs = 3)" for name in DEBIASED)
    model = planted_model(tmp_path, study, "text note", table)
    local = run_model(model, tmp_path)
    assert {variant["status"] for variant in local["variants"]} == {"ok"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = run_model(model, tmp_path, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert remote["measures"] == local["measures"]
