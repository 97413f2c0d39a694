import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.naive_bayes import CategoricalNB

from fairml.errors import FairMLError
from fairml.methods import LatentNaiveBayes, ModifiedNaiveBayes, NaiveBayes, TwoNaiveBayes

FAIR_FORMS = (ModifiedNaiveBayes, TwoNaiveBayes, LatentNaiveBayes)


@pytest.fixture(scope="module")
def biased():
    """Six features of four values each, a label that favours side 1, and the side."""
    random = np.random.RandomState(0)
    side = random.randint(2, size=3000)
    merit = random.normal(size=3000)
    X = np.digitize((merit + 0.4 * side)[:, None] + random.normal(size=(3000, 6)), [-1, 0, 1])
    return X, (merit + side + 0.5 * random.normal(size=3000) > 0.8).astype(int), side


def reference(X, y, weight=None):
    counts = np.bincount(y, weight) + 1
    return CategoricalNB(class_prior=counts / counts.sum()).fit(X, y, sample_weight=weight)


def gap(decision, side):
    return decision[side == 1].mean() - decision[side == 0].mean()


def test_plain_form_is_scikit_learns_with_any_scale_of_weights(biased):
    X, y, side = biased
    classes, weight = y + side, np.resize([0.5, 1.5], len(y))
    model = NaiveBayes().fit(X, classes, sample_weight=weight / 1e6)
    assert model.predict_proba(X) == pytest.approx(reference(X, classes, weight).predict_proba(X))


def test_an_unseen_or_missing_value_is_no_evidence():
    X = pd.DataFrame({"colour": ["red", "red", "blue"], "size": [1.0, 1.0, 2.0]})
    model = NaiveBayes().fit(X, ["yes", "yes", "no"])
    new = pd.DataFrame({"colour": ["green", "red"], "size": np.nan})
    # The prior is 3/5; red then has 3/4 against 1/3.
    assert model.predict_proba(new)[:, 1] == pytest.approx([3 / 5, 27 / 35])


def test_unbalanced_two_models_are_one_per_side_and_the_plain_one_for_the_rest(biased):
    X, y, side = biased
    model = TwoNaiveBayes(balance=False).fit(X, y, sensitive_features=side)
    for value, rows in ((0, side == 0), (1, side == 1), (None, side >= 0)):
        ours = model.predict_proba(X, sensitive_features=[value] * len(X))
        assert ours == pytest.approx(reference(X[rows], y[rows]).predict_proba(X))


def test_modified_form_follows_the_papers_loop(biased):
    X, y, side = biased
    plain = reference(X, y)
    evidence = (plain.predict_joint_log_proba(X) - plain.class_log_prior_) @ [-1, 1]
    counts = pd.crosstab(side, y).to_numpy() + 1.0
    while gap(decision := evidence + np.log(counts[:, 1] / counts[:, 0])[side] > 0, side) > 0:
        if decision.sum() < y.sum():
            counts[0] += 0.01 * counts[1, 0] * np.array([-1, 1])
        else:
            counts[1] += 0.01 * counts[0, 1] * np.array([1, -1])
    model = ModifiedNaiveBayes().fit(X, y, sensitive_features=side)
    assert (model.predict(X, sensitive_features=side) == decision).all()


@pytest.mark.parametrize("form", FAIR_FORMS)
def test_fair_forms_close_the_gap_in_the_users_own_values(form, biased):
    X, y, side = biased
    # The favourable label sorts first, so a mix-up of the classes would show.
    labels, sex = np.where(y, "approved", "denied"), np.where(side, "m", "f")
    model = clone(form(privileged="m", pos_label="approved")).fit(X, labels, sensitive_features=sex)
    approved = model.predict(X, sensitive_features=sex) == "approved"
    assert gap(NaiveBayes().fit(X, y).predict(X), side) > 0.1
    assert abs(gap(approved, side)) < 0.02
    assert model.discrimination_ == pytest.approx(gap(approved, side))
    assert form is LatentNaiveBayes or abs(approved.mean() - y.mean()) < 0.02
    assert model.score(X, labels, sensitive_features=sex) > 0.7


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(
    st.sampled_from(FAIR_FORMS),
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1), st.integers(0, 1)), max_size=30),
)
def test_the_loops_end_on_any_small_table(form, rows):
    x, y, side = np.transpose([(0, 0, 0), (0, 1, 1), *rows])
    model = form().fit(x[:, None], y, sensitive_features=side)
    assert np.isfinite(model.predict_proba(x[:, None], sensitive_features=side)).all()
    assert form is LatentNaiveBayes or model.discrimination_ <= 1e-9


def test_a_privileged_value_that_does_not_occur_is_refused(biased):
    X, y, side = biased
    with pytest.raises(FairMLError, match="No training row is privileged"):
        ModifiedNaiveBayes(privileged="m").fit(X, y, sensitive_features=side)
