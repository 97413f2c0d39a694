from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from aif360.algorithms.inprocessing import ExponentiatedGradientReduction, GridSearchReduction
from aif360.algorithms.preprocessing import Reweighing
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from support import fit_chain, fit_method, planted_rows


@pytest.mark.parametrize("weighted", [False, True])
def test_reweighing_equals_the_library(mixed_parts, as_dataset, sides, weighted):
    train, validation, test = mixed_parts
    if weighted:
        train = train.with_weights(np.random.RandomState(0).uniform(0.5, 3, len(train)))
    weights = Reweighing(**sides).fit_transform(as_dataset(train)).instance_weights
    direct = LogisticRegression().fit(train.features, train.y, sample_weight=weights)
    ours = fit_method("aif360", "Reweighing", train, validation).predict(test)
    assert_allclose(ours.score, direct.predict_proba(test.features)[:, 1], rtol=0, atol=1e-9)


def test_reweighing_leaves_the_weight_of_neither_side(mixed_parts):
    train, validation, _ = mixed_parts
    weight = fit_chain("aif360", "Reweighing", train, validation).repaired.weight
    assert set(weight[train.side == -1]) == {1.0}


@pytest.mark.parametrize("case", ["no sides", "multiclass", "balanced"])
def test_reweighing_beyond_two_by_two_makes_label_and_group_independent(case):
    train, validation, _ = planted_rows(900, task=case if case == "multiclass" else "binary")
    if case == "no sides":
        train = replace(train, side=np.full(len(train), -1))
    fitted = fit_chain("aif360", "Reweighing", train, validation, balanced=case == "balanced")
    mass = pd.crosstab(train.group, train.y, fitted.repaired.weight, aggfunc="sum").to_numpy()
    assert_allclose(mass, np.outer(mass.sum(1), mass.sum(0)) / mass.sum())
    assert np.isclose(*mass.sum(1)) == (case == "balanced")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("demographic_parity", "DemographicParity"), ("equalized_odds", "EqualizedOdds")],
)
def test_exponentiated_gradient_equals_the_library(parts, as_dataset, ours, theirs):
    train, validation, test = parts
    direct = ExponentiatedGradientReduction(LogisticRegression(), theirs).fit(as_dataset(train))
    predictor = fit_method("aif360", "ExponentiatedGradient", train, validation, constraint=ours)
    expected = direct.predict(as_dataset(test)).scores.ravel()
    assert_allclose(predictor.predict(test).chance, expected, rtol=0, atol=1e-9)


@pytest.mark.filterwarnings("ignore")
def test_grid_search_equals_the_library(parts, as_dataset):
    train, validation, test = parts
    grid = {"grid_size": 11, "grid_limit": 0.5}
    direct = GridSearchReduction(LogisticRegression(), "DemographicParity", **grid)
    expected = direct.fit(as_dataset(train)).predict(as_dataset(test)).scores.ravel()
    predictor = fit_method("aif360", "GridSearch", train, validation, **grid)
    assert_allclose(predictor.predict(test).score, expected, rtol=0, atol=1e-9)


def test_grid_search_on_a_continuous_label_equals_fairlearns():
    train, validation, test = planted_rows(600, task="regression")
    ours, theirs = (
        fit_method(backend, "GridSearch", train, validation, grid_size=5).predict(test).decision
        for backend in ("aif360", "fairlearn")
    )
    assert_allclose(ours, theirs, rtol=0, atol=1e-9)
