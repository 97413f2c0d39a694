import numpy as np
import pytest
from aif360.algorithms.postprocessing import (
    CalibratedEqOddsPostprocessing,
    EqOddsPostprocessing,
    RejectOptionClassification,
)
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.tree import DecisionTreeClassifier
from support import fit_chain, fit_method, flags_of

from fairml.errors import FairMLError

POSTPROCESSORS = ["EqualizedOdds", "RejectOption", "CalibratedEqualizedOdds"]


def plain(train, estimator=None):
    return (estimator or LogisticRegression()).fit(train.features, train.y)


def whole_weights(rows):
    return np.random.RandomState(1).randint(1, 5, len(rows)) + 3 * (rows.features[:, 0] > 0)


def test_equalized_odds_uses_the_librarys_chances(parts, as_dataset, sides):
    train, validation, test = parts
    model = plain(train)
    direct = EqOddsPostprocessing(**sides, seed=0)
    direct.fit(as_dataset(validation), as_dataset(validation, model))
    keep_1, promote_1, keep_0, promote_0 = direct.model_params.x
    before = model.predict(test.features)
    expected = np.where(
        test.side == 1, np.where(before, keep_1, promote_1), np.where(before, keep_0, promote_0)
    )
    chance = fit_method("aif360", "EqualizedOdds", train, validation).predict(test).chance
    assert_allclose(chance, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
def test_equalized_odds_matches_both_rates_on_validation(mixed_parts, weighted):
    train, validation, _ = mixed_parts
    weight = whole_weights(validation) if weighted else np.ones(len(validation))
    validation = validation.with_weights(weight if weighted else None)
    chance = fit_method("aif360", "EqualizedOdds", train, validation).predict(validation).chance
    for label in (0, 1):
        cells = [(validation.side == side) & (validation.y == label) for side in (0, 1)]
        low, high = (np.average(chance[cell], weights=weight[cell]) for cell in cells)
        assert low == pytest.approx(high, abs=2e-4 if weighted else 1e-9)


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        ("statistical_parity_difference", "Statistical parity difference"),
        ("average_odds_difference", "Average odds difference"),
        ("equal_opportunity_difference", "Equal opportunity difference"),
    ],
)
@pytest.mark.parametrize("case", ["smooth", "tied scores", "weighted"])
def test_reject_option_makes_the_librarys_choice(parts, as_dataset, sides, metric, name, case):
    train, validation, test = parts
    tree = DecisionTreeClassifier(max_depth=4, random_state=0)
    model = plain(train, tree if case == "tied scores" else None)
    if case == "weighted":
        validation = validation.with_weights(whole_weights(validation))
    direct = RejectOptionClassification(
        **sides, num_class_thresh=21, num_ROC_margin=12, metric_name=name
    ).fit(as_dataset(validation), as_dataset(validation, model))
    grid = {"thresholds": 21, "margins": 12, "metric": metric}
    ours = fit_method("aif360", "RejectOption", train, validation, estimator=model, **grid)
    assert ours.method.classification_threshold == direct.classification_threshold
    assert ours.method.ROC_margin == direct.ROC_margin
    expected = direct.predict(as_dataset(test, model)).labels.ravel()
    assert_array_equal(ours.predict(test).decision, expected)


def test_reject_option_takes_the_nearest_band_when_none_meets_the_bound(parts):
    train, validation, _ = parts
    grid = {"lowest": 0.4, "highest": 0.6, "thresholds": 3, "margins": 4, "bound": 0}
    fitted = fit_chain("aif360", "RejectOption", train, validation, **grid)
    score = plain(train).predict_proba(validation.features)[:, 1]
    low, high = validation.side == 0, validation.side == 1
    gaps = [
        (score[low] > cut - margin).mean() - (score[high] > cut + margin).mean()
        for cut, widest in ((0.4, 0.4), (0.5, 0.5), (0.6, 0.4))
        for margin in np.linspace(0, widest, 4)
    ]
    decision = fitted.predictor.predict(validation).decision
    assert decision[low].mean() - decision[high].mean() == pytest.approx(min(gaps, key=abs))
    assert "missed_bound" in flags_of(fitted)


@pytest.mark.parametrize(
    ("cost", "name"),
    [("false_negatives", "fnr"), ("false_positives", "fpr"), ("weighted", "weighted")],
)
def test_calibrated_odds_withholds_what_the_library_does(parts, as_dataset, sides, cost, name):
    train, validation, test = parts
    model = plain(train)
    direct = CalibratedEqOddsPostprocessing(**sides, cost_constraint=name, seed=0)
    direct.fit(as_dataset(validation), as_dataset(validation, model))
    shares = np.array([direct.unpriv_mix_rate, direct.priv_mix_rate])
    share = shares.clip(0, 1)[test.side]
    base_rate = np.array([direct.base_rate_unpriv, direct.base_rate_priv])[test.side]
    score = model.predict_proba(test.features)[:, 1]

    fitted = fit_chain("aif360", "CalibratedEqualizedOdds", train, validation, cost=cost)
    ours = fitted.predictor.predict(test)
    expected = share * (base_rate >= 0.5) + (1 - share) * (score >= 0.5)
    assert_allclose(ours.chance, expected, rtol=0, atol=1e-9)
    withheld = ours.score == base_rate
    assert_allclose(ours.score[~withheld], score[~withheld])
    assert withheld.mean() == pytest.approx(share.mean(), abs=0.05)
    assert ("missed_bound" in flags_of(fitted)) == (shares.max() > 1 or shares.min() < 0)


@pytest.mark.parametrize("name", POSTPROCESSORS)
def test_rows_of_neither_side_keep_their_decision(mixed_parts, name):
    train, validation, test = mixed_parts
    before = plain(train).predict(test.features)
    after = fit_method("aif360", name, train, validation).predict(test).decision
    assert_array_equal(after[test.side == -1], before[test.side == -1])
    assert (after != before).any()


@pytest.mark.parametrize("name", POSTPROCESSORS)
def test_a_side_with_one_label_is_refused(parts, name):
    train, validation, _ = parts
    validation = validation.take((validation.side == 1) | (validation.y == 0))
    with pytest.raises(FairMLError, match="no unprivileged row of the validation part has the fav"):
        fit_method("aif360", name, train, validation)


def test_a_margin_serves_as_a_score(parts):
    train, validation, _ = parts
    ours = fit_method("aif360", "RejectOption", train, validation, estimator=RidgeClassifier())
    decision = ours.predict(validation).decision
    assert (
        abs(decision[validation.side == 0].mean() - decision[validation.side == 1].mean()) <= 0.05
    )
