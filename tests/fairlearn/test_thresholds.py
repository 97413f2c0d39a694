import pickle
from dataclasses import replace

import numpy as np
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.linear_model import LogisticRegression
from support import fit_chain, fit_method, flags_of

from fairml import runtime as fm
from fairml.catalog import MITIGATIONS
from fairml.errors import FairMLError
from fairml.steps.replicating import RESOLUTION, by_weight

CONSTRAINTS = MITIGATIONS["ThresholdOptimizer"].parameter("constraint").options


def plain(train):
    return LogisticRegression().fit(train.features, train.y)


def direct_chances(train, validation, test, **arguments):
    optimizer = ThresholdOptimizer(estimator=plain(train), prefit=True, **arguments)
    optimizer.fit(validation.features, validation.y, sensitive_features=validation.group)
    return optimizer._pmf_predict(test.features, sensitive_features=test.group)[:, 1]


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("EqualizedOdds", {}, {"constraints": "equalized_odds"}),
        *(("ThresholdOptimizer", {"constraint": c}, {"constraints": c}) for c in CONSTRAINTS),
        (
            "ThresholdOptimizer",
            {"objective": "balanced_accuracy", "tolerance": 0.1, "grid_size": 50, "flip": True},
            {"objective": "balanced_accuracy_score", "tol": 0.1, "grid_size": 50, "flip": True},
        ),
        (
            "ThresholdOptimizer",
            {"objective": "true_positive_rate"},
            {"objective": "true_positive_rate"},
        ),
    ],
)
def test_chances_are_the_librarys(parts, name, ours, theirs):
    train, validation, test = parts
    chance = fit_method("fairlearn", name, train, validation, **ours).predict(test).chance
    np.testing.assert_allclose(chance, direct_chances(*parts, **theirs), atol=1e-9, rtol=0)


def test_rows_without_a_rule_keep_their_decision(mixed_parts):
    train, validation, test = mixed_parts
    # Group "c" is left with one label, which the library refuses.
    validation = validation.take((validation.group != 2) | (validation.y == 1))
    fitted = fit_chain("fairlearn", "EqualizedOdds", train, validation)
    prediction, ruled = fitted.predictor.predict(test), np.isin(test.group, [0, 1])
    before = plain(train).predict(test.features)
    np.testing.assert_array_equal(prediction.decision[~ruled], before[~ruled])
    two_groups = validation.take(np.isin(validation.group, [0, 1]))
    expected = direct_chances(train, two_groups, test, constraints="equalized_odds")
    np.testing.assert_allclose(prediction.chance[ruled], expected[ruled], atol=1e-9)
    assert flags_of(fitted)["groups_left_out"].endswith(": c.")


def test_one_usable_group_is_refused(parts):
    train, validation, _ = parts
    for group in (0, fm.UNKNOWN):
        alone = replace(validation, group=np.full(len(validation), group))
        with pytest.raises(FairMLError, match="two groups with both labels"):
            fit_method("fairlearn", "EqualizedOdds", train, alone)


def test_validation_weights_count_as_repeated_rows(parts):
    train, validation, test = parts
    # Whole weights that sum to 1,000, so that each row is repeated an exact number of times.
    weight = np.random.RandomState(0).multinomial(1000, (p := 1 + 3.0 * validation.y) / p.sum())
    repeated = validation.take(np.repeat(np.arange(len(validation)), weight))
    ours = fit_method("fairlearn", "ThresholdOptimizer", train, validation.with_weights(weight))
    expected = direct_chances(train, repeated, test)
    np.testing.assert_allclose(ours.predict(test).chance, expected, atol=1e-9)
    assert np.abs(expected - direct_chances(*parts)).mean() > 0.05


def test_replicated_rows_keep_every_running_share():
    weight, key = np.random.RandomState(0).lognormal(sigma=3, size=(2, 5000))
    counts, order = np.bincount(by_weight(weight, key), minlength=5000), np.argsort(key)
    error = np.cumsum(counts[order]) / counts.sum() - np.cumsum(weight[order]) / weight.sum()
    assert np.abs(error).max() <= 1 / RESOLUTION


@pytest.mark.heavy
def test_float32_scores_and_single_rows(parts):
    xgboost = pytest.importorskip("xgboost")
    train, validation, test = parts
    estimator = xgboost.XGBClassifier(n_estimators=5, n_jobs=1)
    predictor = fit_method("fairlearn", "EqualizedOdds", train, validation, estimator=estimator)
    saved, together = pickle.loads(pickle.dumps(predictor)), predictor.predict(test)
    undecided = np.flatnonzero((together.chance > 0.02) & (together.chance < 0.98))[:60]
    singly = [saved.predict(test.take(np.array([row]))).decision[0] for row in undecided]
    assert singly == together.decision[undecided].tolist()
    assert set(singly) == {0, 1}
