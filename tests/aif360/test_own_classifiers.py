import os
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from aif360.algorithms.inprocessing import (
    AdversarialDebiasing,
    GerryFairClassifier,
    MetaFairClassifier,
    PrejudiceRemover,
)
from aif360.algorithms.inprocessing.gerryfair.auditor import Auditor
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from support import fit_chain, fit_method, flags_of, planted_rows

from fairml.errors import FairMLError

TPR, FPR = "true_positive_rate_parity", "false_positive_rate_parity"


@pytest.mark.skipif(
    "penalty" not in LogisticRegression().get_params(),
    reason="AIF360's own PrejudiceRemover passes an argument that this scikit-learn lacks",
)
def test_prejudice_remover_equals_the_library(as_dataset, monkeypatch, tmp_path):
    train, validation, test = planted_rows(600)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    direct = PrejudiceRemover(eta=25).fit(as_dataset(train)).predict(as_dataset(test))
    fitted = fit_chain("aif360", "PrejudiceRemover", train, validation, exact_gradient=False)
    assert_allclose(fitted.predictor.predict(test).score, direct.scores.ravel(), rtol=0, atol=1e-9)
    assert "not_converged" in flags_of(fitted)


def test_prejudice_remover_reaches_the_optimum_of_the_librarys_loss():
    train, validation, _ = planted_rows(300)
    library = import_module("aif360.algorithms.inprocessing.kamfadm-2012ecmlpkdd.fadm.lr.pr")
    model = library.LRwPRType4(eta=25)
    model.fit(np.c_[train.features, train.side], train.y, maxiter=0)
    data = (np.c_[train.features, np.ones(len(train))], train.y, train.side)
    best = minimize(model.loss, model.coef_, args=data)  # By finite differences.
    fitted = fit_chain("aif360", "PrejudiceRemover", train, validation)
    ours = model.loss(fitted.predictor.coefficients[:2].ravel(), *data)
    assert ours == pytest.approx(best.fun, rel=1e-6)
    assert not flags_of(fitted)


def test_prejudice_remover_counts_a_weight_as_repeated_rows(parts):
    train, validation, test = parts
    weight = 1 + 2 * (train.features[:, 2] > 0) * train.y
    repeated = train.take(np.repeat(np.arange(len(train)), weight))
    weighted, expected, unweighted = (
        fit_method("aif360", "PrejudiceRemover", rows, validation).predict(test).score
        for rows in (train.with_weights(weight.astype(float)), repeated, train)
    )
    assert_allclose(weighted, expected, rtol=0, atol=1e-6)
    assert np.abs(weighted - unweighted).max() > 0.05


def test_prejudice_remover_gives_neither_side_a_plain_logistic_fit(mixed_parts):
    train, validation, test = mixed_parts
    test = test.take(test.side == -1)
    fitting, scored = (np.c_[rows.features, np.ones(len(rows))] for rows in (train, test))
    plain = LogisticRegression(fit_intercept=False).fit(fitting, train.y)
    ours = fit_method("aif360", "PrejudiceRemover", train, validation).predict(test)
    assert_allclose(ours.score, plain.predict_proba(scored)[:, 1], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("constraint", "kind"), [("demographic_parity", "sr"), ("false_discovery_rate_parity", "fdr")]
)
def test_meta_fair_equals_the_library(parts, as_dataset, constraint, kind):
    train, validation, test = parts
    direct = MetaFairClassifier(tau=0.3, type=kind, seed=0).fit(as_dataset(train, hide_side=True))
    expected = direct.predict(as_dataset(test, hide_side=True))
    ours = fit_method(
        "aif360", "MetaFairClassifier", train, validation, tau=0.3, constraint=constraint
    ).predict(test)
    assert_allclose(ours.score, expected.scores.ravel().clip(0, 1), rtol=0, atol=1e-9)
    assert_array_equal(ours.decision, expected.labels.ravel())


def test_meta_fair_judges_a_row_with_an_unseen_category_on_its_merit(parts):
    train, validation, test = parts
    predictor = fit_method("aif360", "MetaFairClassifier", train, validation, tau=0)
    unseen = test.with_features(test.features * [1, 1, 1, 0, 0])
    assert (predictor.predict(unseen).decision == test.y).mean() > 0.7


def test_meta_fair_works_with_the_side_revealed(parts):
    train, validation, test = (
        rows.with_features(np.c_[rows.features, rows.side]) for rows in parts
    )
    ours = fit_method("aif360", "MetaFairClassifier", train, validation, tau=0.2).predict(test)
    assert (ours.decision == test.y).mean() > 0.7


def test_meta_fair_flags_a_ratio_short_of_tau(parts):
    train, validation, _ = parts
    fitted = fit_chain("aif360", "MetaFairClassifier", train, validation, tau=1)
    decision = fitted.predictor.predict(train).decision
    low, high = sorted(decision[train.side == side].mean() for side in (0, 1))
    assert f"{low / high:.3f}" in flags_of(fitted)["missed_bound"]


def revealed(rows):
    """The library always shows the protected column to GerryFair's learner."""
    return rows.with_features(np.c_[rows.features, rows.side])


@pytest.mark.parametrize(("constraint", "kind"), [(TPR, "FN"), (FPR, "FP")])
def test_gerryfair_opens_as_the_library_does(parts, as_dataset, constraint, kind):
    train, validation, test = parts
    direct = GerryFairClassifier(max_iters=2, fairness_def=kind).fit(as_dataset(train))
    expected = direct.predict(as_dataset(test), threshold=None).labels.ravel()
    fitted = fit_chain(
        "aif360", "GerryFair", revealed(train), validation, max_iter=1, constraint=constraint
    )
    assert_array_equal(fitted.predictor.predict(revealed(test)).chance, expected)
    assert f"{direct.fairness_violations[0]:.4f}" in flags_of(fitted)["missed_bound"]


@pytest.mark.parametrize(
    ("constraint", "kind", "oracle"),
    [(TPR, "FN", "linear"), (FPR, "FP", "linear"), (TPR, "FN", "tree"), (FPR, "FP", "svr")],
)
def test_gerryfair_passes_the_librarys_audit(parts, as_dataset, constraint, kind, oracle):
    train, validation, _ = parts
    fitted = fit_chain(
        "aif360", "GerryFair", train, validation, constraint=constraint, oracle=oracle
    )
    chance = fitted.predictor.predict(train).chance
    _, violation = Auditor(as_dataset(train), kind).audit(tuple(chance))
    assert violation <= 0.001
    assert np.abs(chance - train.y).mean() < 0.3
    assert not flags_of(fitted)


def test_gerryfair_does_not_follow_the_order_of_rows(parts):
    train, validation, test = parts
    negatives = [np.flatnonzero((train.y == 0) & (train.side == side))[0] for side in (0, 1)]
    first, second = (
        fit_method("aif360", "GerryFair", rows, validation, constraint=FPR, max_iter=15)
        .predict(test)
        .chance
        for rows in (train.take(np.roll(np.arange(len(train)), -start)) for start in negatives)
    )
    assert_allclose(first, second, rtol=0, atol=1e-9)


def test_gerryfair_refuses_a_kernel_on_many_rows():
    train, validation, _ = planted_rows(9000)
    with pytest.raises(FairMLError, match="at most 5,000 training rows"):
        fit_method("aif360", "GerryFair", train, validation, oracle="kernel")


@pytest.mark.parametrize("name", ["PrejudiceRemover", "MetaFairClassifier", "GerryFair", "LFR"])
def test_a_missing_side_is_refused(parts, name):
    train, validation, _ = parts
    with pytest.raises(FairMLError, match=r"unprivileged|two groups"):
        fit_method("aif360", name, train.take(train.side == 1), validation)


@pytest.mark.heavy
@pytest.mark.parametrize("debias", [True, False])
def test_adversarial_debiasing_equals_the_library(parts, as_dataset, sides, debias):
    tf = pytest.importorskip("tensorflow.compat.v1")
    train, validation, test = (replace(rows, seed=3) for rows in parts)
    with tf.Graph().as_default(), tf.Session() as session:
        direct = AdversarialDebiasing(
            **sides, scope_name="direct", sess=session, seed=3, num_epochs=10, debias=debias
        ).fit(as_dataset(train, hide_side=True))
        expected = direct.predict(as_dataset(test, hide_side=True)).scores.ravel()
    given = {"epochs": 10, "adversary_weight": 0.1, "debias": debias}
    ours = fit_method("aif360", "AdversarialDebiasing", train, validation, **given).predict(test)
    # The library computes in single precision.
    assert_allclose(ours.score, expected, rtol=0, atol=1e-6)
    assert tf.executing_eagerly()


@pytest.mark.heavy
def test_adversarial_debiasing_learns_from_fewer_rows_than_a_batch(parts):
    pytest.importorskip("tensorflow")
    train, validation, test = parts
    few = train.take(np.arange(100))
    ours = fit_method("aif360", "AdversarialDebiasing", few, validation, debias=False, epochs=200)
    assert (ours.predict(test).decision == test.y).mean() > 0.7
