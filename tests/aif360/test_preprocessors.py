from dataclasses import replace
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from aif360.algorithms.preprocessing import LFR, DisparateImpactRemover
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import fmin_l_bfgs_b
from sklearn.linear_model import LogisticRegression
from support import fit_chain, fit_method, flags_of, planted_rows

from fairml import runtime as fm
from fairml.backends.aif360.distortion import Distortion
from fairml.catalog import MITIGATIONS
from fairml.errors import FairMLError


@pytest.mark.skipif(
    "disp" not in signature(fmin_l_bfgs_b).parameters,
    reason="AIF360's own LFR passes an argument that this SciPy lacks",
)
@pytest.mark.filterwarnings("ignore:.*disp")
def test_lfr_equals_the_library(parts, as_dataset, sides):
    train, validation, test = parts
    fitting, scored = as_dataset(train, hide_side=True), as_dataset(test, hide_side=True)
    direct = LFR(**sides, k=4, Ax=0.1, Ay=1, Az=2, seed=0).fit(fitting, maxiter=500, maxfun=500)
    given = {"prototypes": 4, "reconstruction_weight": 0.1, "fairness_weight": 2, "max_iter": 500}

    own = fit_chain("aif360", "LFR", train, validation, own_predictions=True, **given)
    expected = direct.transform(scored)
    assert_allclose(own.predictor.predict(test).score, expected.scores.ravel(), rtol=0, atol=1e-9)
    assert "not_converged" in flags_of(own)

    classifier = LogisticRegression().fit(direct.transform(fitting).features, train.y)
    ours = fit_method("aif360", "LFR", train, validation, **given).predict(test)
    assert_allclose(ours.score, classifier.predict_proba(expected.features)[:, 1], atol=1e-9)


def test_lfr_that_converges_is_not_flagged(parts):
    given = {"prototypes": 2, "fairness_weight": 0, "max_rows": 100, "max_iter": 50_000}
    assert not flags_of(fit_chain("aif360", "LFR", *parts[:2], **given))


@pytest.mark.heavy
@pytest.mark.parametrize("level", [0, 0.4, 1])
def test_disparate_impact_remover_equals_the_library_on_train(parts, as_dataset, level):
    pytest.importorskip("BlackBoxAuditing")
    train, validation, _ = parts
    features = train.features.copy()
    features[:, 1] = features[:, 1].round()
    features[:, 2] = (features[:, 2] > 0) * train.side
    train = train.with_features(features)
    direct = DisparateImpactRemover(repair_level=level).fit_transform(as_dataset(train))
    ours = fit_chain("aif360", "DisparateImpactRemover", train, validation, repair_level=level)
    assert_allclose(ours.repaired.features, direct.features[:, :-1], rtol=0, atol=1e-9)


@pytest.mark.heavy
def test_disparate_impact_remover_repairs_new_rows_of_either_side(mixed_parts):
    pytest.importorskip("BlackBoxAuditing")
    train, validation, test = mixed_parts
    repaired = fit_method("aif360", "DisparateImpactRemover", train, validation).transform(test)
    before, after = (
        rows.features[test.side == 1, 1].mean() - rows.features[test.side == 0, 1].mean()
        for rows in (test, repaired)
    )
    assert before > 1.3
    assert abs(after) < 0.25
    assert_array_equal(repaired.features[test.side == -1], test.features[test.side == -1])


def with_grade(rows):
    """Rows with two discrete features: the region, and a grade of 1 to 3 that is scaled."""
    grade = np.digitize(rows.features[:, 0], [-0.5, 0.5]) + 1.0
    columns = (fm.Feature("grade", "grade"), *rows.columns[3:])
    features = np.c_[(grade - 2) / 0.8, rows.features[:, 3:]]
    return replace(rows.with_features(features, columns), table=rows.table.assign(grade=grade))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (["grade", 2], [[0, 2, 2], [2, 0, 2], [2, 2, 0]]),
        (["Grade", [1, 2, 3], 1], [[0, 1, 2], [1, 0, 1], [2, 1, 0]]),
        (["grade", [1, 2, 3], [0, 3], [3]], [[0, 0, 3], [3, 0, 0], [3, 3, 0]]),
        (["grade", [3, 1, 2], 1, 5], [[0, 1, 5], [5, 0, 10], [1, 2, 0]]),
        (["region", ["North", "south"], 2, 1], [[0, 1], [2, 0]]),  # South is coded first.
    ],
)
def test_distortion_prices_moves(parts, rule, expected):
    distortion = Distortion.of(with_grade(parts[0]), [rule], 1, 1, "sum")
    codes = range(len(expected))
    costs = [
        [distortion({"x0": old, "label": 0}, {"x0": new, "label": 0}) for new in codes]
        for old in codes
    ]
    assert costs == expected


@pytest.mark.parametrize(("combine", "promoted", "demoted"), [("sum", 3, 6), ("max", 2, 4)])
def test_distortion_combines_a_move_with_a_label_change(parts, combine, promoted, demoted):
    distortion = Distortion.of(with_grade(parts[0]), [["grade", 2]], 1, 4, combine)
    assert distortion({"x0": 0, "label": 0}, {"x0": 1, "label": 1}) == promoted
    assert distortion({"x0": 0, "label": 1}, {"x0": 1, "label": 0}) == demoted


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([["regio", 1]], "The features are: merit, proxy, noise, region"),
        ([["merit", 1]], "the limit is 400"),
        ([["region", 1], ["region", 2]], "twice"),
        ([["region", ["north"], 1]], "must list all of its values"),
    ],
)
def test_distortion_refuses_costs_that_do_not_fit_the_data(parts, rules, message):
    with pytest.raises(FairMLError, match=message):
        Distortion.of(parts[0], rules, 1, 1, "sum")


@pytest.mark.parametrize(
    ("costs", "limits", "fault"),
    [
        ([["a", 1], ["b", ["x", 2], [0, 3], 1]], [[1, 0.1]], None),
        (["a", 1], None, "Entry 1 of costs"),
        ([["a", 1], ["b", -1]], None, "Entry 2 of costs"),
        ([["a", ["x", "y"]]], None, "Entry 1 of costs"),
        (None, [[1, 10]], "Entry 1 of limits"),
    ],
)
def test_the_shape_of_costs_and_limits_is_checked(costs, limits, fault):
    conflict = MITIGATIONS["OptimizedPreprocessing"].conflict
    sentence = conflict({"costs": costs, "limits": limits}, "binary")
    assert sentence is None if fault is None else sentence.startswith(fault)


@pytest.mark.heavy
@pytest.mark.filterwarnings("ignore")
def test_optimized_preprocessing_has_the_librarys_map(parts):
    pytest.importorskip("cvxpy")
    from aif360.algorithms.preprocessing import OptimPreproc
    from aif360.algorithms.preprocessing.optim_preproc_helpers.opt_tools import OptTools
    from aif360.datasets import BinaryLabelDataset

    def cost(old, new):
        moves = abs(new["grade"] - old["grade"]) + 2 * (new["north"] != old["north"])
        return moves + (new["y"] != old["y"])

    train, validation = map(with_grade, parts[:2])
    table = pd.DataFrame({"grade": train.table["grade"], "north": train.features[:, 1]})
    table = table.assign(s=train.side, y=train.y)
    options = {"distortion_fun": cost, "epsilon": 0.05, "clist": [1, 3], "dlist": [0.3, 0]}
    direct = OptimPreproc(OptTools, options).fit(
        BinaryLabelDataset(df=table, label_names=["y"], protected_attribute_names=["s"])
    )
    expected = direct.OpT.dfP.sort_index().sort_index(axis=1)

    given = {"costs": [["grade", [1, 2, 3], 1], ["region", 2]], "limits": [[1, 0.3], [3, 0]]}
    ours = fit_method("aif360", "OptimizedPreprocessing", train, validation, **given)
    # The library too sets chances under 1e-8 to zero before it draws.
    expected = expected.where(expected > 1e-8, 0)
    assert_allclose(ours.transform.chances.reshape(expected.shape), expected, rtol=0, atol=1e-9)


@pytest.mark.heavy
def test_optimized_preprocessing_keeps_to_epsilon_and_the_limits():
    pytest.importorskip("cvxpy")

    train, validation, test = map(with_grade, planted_rows(20_000, neither=0.1))
    given = {"costs": [["grade", [1, 2, 3], 1], ["region", 2]], "limits": [[1, 0.3], [2, 0]]}
    fitted = fit_chain("aif360", "OptimizedPreprocessing", train, validation, **given)
    label = fitted.repaired.y
    assert abs(label[train.side == 1].mean() - label[train.side == 0].mean()) < 0.05 + 0.02
    assert_array_equal(label[train.side == -1], train.y[train.side == -1])

    for old, new in (
        (train, fitted.repaired),
        (test, fitted.predictor.transform(test.with_labels(None))),
    ):
        steps = np.abs(new.features[:, 0] - old.features[:, 0]) * 0.8
        assert 0 < (steps > 0).mean() < 0.3
        assert steps.max() == pytest.approx(1)
        assert not steps[old.side == -1].any()
        assert_array_equal(new.features[:, 1:], old.features[:, 1:])


@pytest.mark.heavy
def test_optimized_preprocessing_says_when_no_repair_exists(parts):
    pytest.importorskip("cvxpy")
    with pytest.raises(FairMLError, match="found no repair"):
        fit_method("aif360", "OptimizedPreprocessing", *parts[:2], limits=[[1, 0.01]])
