import pickle
from dataclasses import replace

import numpy as np
import pytest
from fairlearn import reductions as library
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from support import fit_chain, fit_method, flags_of, planted_rows

from fairml import runtime as fm
from fairml.catalog import MITIGATIONS
from fairml.errors import FairMLError
from fairml.steps.refitting import Refits

MOMENTS = {
    "demographic_parity": library.DemographicParity,
    "equalized_odds": library.EqualizedOdds,
    "true_positive_rate_parity": library.TruePositiveRateParity,
    "false_positive_rate_parity": library.FalsePositiveRateParity,
    "error_rate_parity": library.ErrorRateParity,
}
REDUCTIONS = ("ExponentiatedGradient", "GridSearch")

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:fairlearn")


def fit_directly(reduction, train):
    reduction.fit(train.features, train.y, sensitive_features=train.group)
    return reduction


def group_means(values, rows):
    return np.array([values[rows.group == code].mean() for code in range(len(rows.group_names))])


@pytest.fixture(scope="module")
def unequal_slopes():
    """A regression in which the plain fit serves the small group far worse."""
    parts = planted_rows(1500, task="regression")
    changed = []
    for rows in parts:
        group = (rows.draws("group") < 0.2).astype(int)
        label = np.where(group, -1, 2) * rows.features[:, 0] + 0.3 * rows.features[:, 2]
        changed.append(replace(rows, group=group, label=label))
    return changed


@pytest.mark.parametrize("constraint", MOMENTS)
def test_exponentiated_gradient_is_the_librarys(parts, constraint):
    train, validation, test = parts
    direct = library.ExponentiatedGradient(LogisticRegression(), MOMENTS[constraint]())
    expected = fit_directly(direct, train)._pmf_predict(test.features)[:, 1]
    ours = fit_method("fairlearn", REDUCTIONS[0], train, validation, constraint=constraint)
    np.testing.assert_allclose(ours.predict(test).chance, expected, atol=1e-9, rtol=0)


def test_exponentiated_gradient_passes_on_its_arguments(parts):
    train, validation, test = parts
    tree = DecisionTreeClassifier(max_depth=4, random_state=0)
    steps = {"eps": 0.05, "max_iter": 8, "eta0": 1.0}
    for bound in ({"ratio_bound": 0.9}, {"difference_bound": 0.05}):
        direct = library.ExponentiatedGradient(tree, library.DemographicParity(**bound), **steps)
        expected = fit_directly(direct, train)._pmf_predict(test.features)[:, 1]
        ours = fit_method(
            "fairlearn", REDUCTIONS[0], train, validation, estimator=tree, **steps, **bound
        )
        np.testing.assert_allclose(ours.predict(test).chance, expected, atol=1e-9, rtol=0)


@pytest.mark.parametrize("constraint", MOMENTS)
def test_grid_search_with_a_limit_is_the_librarys(parts, constraint):
    train, validation, test = parts
    grid = {"grid_size": 9, "grid_limit": 0.4, "constraint_weight": 0.7}
    direct = fit_directly(
        library.GridSearch(LogisticRegression(), MOMENTS[constraint](), **grid), train
    )
    ours = fit_method("fairlearn", "GridSearch", train, validation, constraint=constraint, **grid)
    expected = direct.predict_proba(test.features)[:, 1]
    np.testing.assert_allclose(ours.predict(test).score, expected, atol=1e-9, rtol=0)


def test_the_default_grid_is_the_librarys_search_along_one_line(parts):
    train, validation, test = parts
    moment = library.DemographicParity()
    moment.load_data(train.features, train.y, sensitive_features=train.group)
    # With two groups, a multiplier m on the smaller one, "b", adds m * a / b to its signed weights.
    # Adding 0.25 leaves a gap and adding 0.5 reverses it, so the line ends there.
    a, b = np.bincount(train.group) / len(train)
    end = moment.bound() * 0
    end["-", "all", 1] = 0.5 * b / a
    grid = end.to_frame().dot(np.linspace(0, 1, 21)[np.newaxis])
    direct = library.GridSearch(LogisticRegression(), library.DemographicParity(), grid=grid)
    expected = fit_directly(direct, train).predict_proba(test.features)[:, 1]
    ours = fit_method("fairlearn", "GridSearch", train, validation)
    np.testing.assert_allclose(ours.predict(test).score, expected, atol=1e-9, rtol=0)


@pytest.mark.parametrize("share", [0.04, 0.5, 0.96])
def test_the_default_grid_closes_the_gap_whatever_the_groups_sizes(share):
    rows = planted_rows(12000)[0]
    keep = rows.draws("keep") < np.where(rows.group, share, 1 - share)
    train = rows.take(keep)
    # A feature that tells the group, or a tiny group could hardly be helped.
    train = train.with_features(np.column_stack([train.features, train.group]))
    plain = LogisticRegression().fit(train.features, train.y).predict(train.features)
    decision = fit_method("fairlearn", "GridSearch", train, None).predict(train).decision
    assert np.ptp(group_means(plain, train)) > 0.25
    assert np.ptp(group_means(decision, train)) < 0.03
    assert np.mean(decision == train.y) > 0.68


def test_unknown_groups_are_trained_on_but_not_constrained(mixed_parts):
    train, validation, _ = mixed_parts
    unknown = train.group == fm.UNKNOWN
    features = np.column_stack([train.features, unknown])
    train = train.with_features(features).with_labels(np.where(unknown, 1, train.y))
    fitted = fit_chain("fairlearn", "ExponentiatedGradient", train, validation)
    chance = fitted.predictor.predict(train).chance
    assert np.abs(group_means(chance, train) - chance[~unknown].mean()).max() < 0.0101
    assert chance[unknown].mean() > 0.95
    assert "missed_bound" not in flags_of(fitted)


def test_a_missed_bound_and_an_early_stop_are_flagged(parts):
    train, validation, _ = parts
    fitted = fit_chain("fairlearn", "ExponentiatedGradient", train, validation, max_iter=1)
    assert set(flags_of(fitted)) == {"missed_bound", "not_converged"}
    assert not flags_of(fit_chain("fairlearn", "ExponentiatedGradient", train, validation))


def test_bounded_group_loss_is_the_librarys(unequal_slopes):
    train, validation, test = unequal_slopes
    # With the plain fit's mean loss at 1, the library's unit is ours.
    plain = LinearRegression().fit(train.features, train.y).predict(train.features)
    train = train.with_labels(train.y / np.sqrt(np.mean((plain - train.y) ** 2)))
    loss = library.SquareLoss(-np.inf, np.inf)

    moment = library.BoundedGroupLoss(loss, upper_bound=2.0)
    direct = fit_directly(library.ExponentiatedGradient(LinearRegression(), moment), train)
    expected = direct._pmf_predict(test.features)[direct.weights_.index].dot(direct.weights_)
    ours = fit_method("fairlearn", "ExponentiatedGradient", train, validation, upper_bound=2.0)
    mean = ours.chances @ [member.predict(test).decision for member in ours.members]
    np.testing.assert_allclose(mean, expected, atol=1e-9, rtol=0)

    grid = {"grid_size": 7, "grid_limit": 1.0}
    direct = fit_directly(library.GridSearch(LinearRegression(), moment, **grid), train)
    ours = fit_method("fairlearn", "GridSearch", train, validation, **grid)
    np.testing.assert_allclose(
        ours.predict(test).decision, direct.predict(test.features), atol=1e-9
    )


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize("unit", [1e-3, 1e5])
def test_by_default_the_worst_groups_loss_falls_in_any_unit(unequal_slopes, name, unit):
    train, validation, test = (rows.with_labels(rows.y * unit) for rows in unequal_slopes)
    plain = LinearRegression().fit(train.features, train.y).predict(test.features)
    fitted = fit_chain("fairlearn", name, train, validation)
    before, after = (
        group_means((predicted - test.y) ** 2, test).max()
        for predicted in (plain, fitted.predictor.predict(test).decision)
    )
    assert after < 0.7 * before
    assert "missed_bound" not in flags_of(fitted)


def test_an_infeasible_loss_bound_is_flagged(unequal_slopes):
    train, validation, _ = unequal_slopes
    fitted = fit_chain("fairlearn", REDUCTIONS[0], train, validation, upper_bound=0.01, max_iter=6)
    assert "missed_bound" in flags_of(fitted)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_saved_reduction_holds_no_rows_and_ignores_batches(parts, name):
    train, validation, test = parts
    predictor = fit_method("fairlearn", name, train, validation)
    saved = pickle.dumps(predictor)
    assert len(saved) < 2 * len(train)
    singly = [pickle.loads(saved).predict(test.take(np.array([i]))).decision[0] for i in range(80)]
    assert singly == predictor.predict(test).decision[:80].tolist()


@pytest.mark.parametrize("constraint", ["equalized_odds", "error_rate_parity"])
def test_a_weight_counts_as_that_many_rows_do_in_the_library(parts, constraint):
    train, validation, test = parts
    # Heavy where it changes the gap, so that ignoring the weights would show.
    weight = np.where((train.group == 0) & (train.y == 0), 4, 1)
    copies = train.take(np.arange(len(train)).repeat(weight))
    estimator = LogisticRegression(C=1e9, tol=1e-10)
    grid = {"grid_size": 9, "grid_limit": 0.4}
    direct = fit_directly(library.GridSearch(estimator, MOMENTS[constraint](), **grid), copies)
    options = {"estimator": estimator, "constraint": constraint, **grid}
    weighted = train.with_weights(weight.astype(float))
    ours = fit_method("fairlearn", "GridSearch", weighted, validation, **options)
    # The optimiser's path differs a little, which may move a row on the boundary.
    assert (ours.predict(test).decision != direct.predict(test.features)).sum() <= 1


@pytest.mark.parametrize("backend", ["aif360", "fairlearn"])
def test_exponentiated_gradient_meets_its_bound_on_the_weighted_rows(parts, backend):
    train, validation, _ = parts
    weight = np.where((train.group == 0) & (train.y == 0), 4.0, 1.0)

    def largest_gap(rows):
        chance = fit_method(backend, REDUCTIONS[0], rows, validation).predict(train).chance
        rates = np.bincount(train.group, weight * chance) / np.bincount(train.group, weight)
        return np.abs(rates - np.average(chance, weights=weight)).max()

    assert largest_gap(train.with_weights(weight)) < 0.0111 < largest_gap(train)


def test_a_weight_counts_as_that_many_rows_in_a_regression(unequal_slopes):
    train, validation, test = unequal_slopes
    weight = np.where(train.features[:, 0] > 0, 3, 1)
    copies = train.take(np.arange(len(train)).repeat(weight))
    loss = library.BoundedGroupLoss(library.SquareLoss(-np.inf, np.inf), upper_bound=1)
    grid = {"grid_size": 9, "grid_limit": 2.0}
    direct = fit_directly(library.GridSearch(LinearRegression(), loss, **grid), copies)
    weighted = train.with_weights(weight.astype(float))
    ours = fit_method("fairlearn", "GridSearch", weighted, validation, **grid)
    np.testing.assert_allclose(ours.predict(test).decision, direct.predict(test.features))


@pytest.mark.parametrize("name", REDUCTIONS)
def test_what_a_reduction_cannot_do_is_refused(parts, name):
    train, validation, _ = parts
    with pytest.raises(FairMLError, match="KNeighborsClassifier takes none"):
        fit_method("fairlearn", name, train, validation, estimator=KNeighborsClassifier())
    with pytest.raises(FairMLError, match="two groups, but the train part has 1"):
        fit_method("fairlearn", name, train.take(train.group == 0), validation)


@pytest.mark.parametrize(
    ("name", "task", "arguments", "says"),
    [
        ("GridSearch", "regression", {"constraint": "equalized_odds"}, "bounded_group_loss"),
        ("ExponentiatedGradient", "regression", {"ratio_bound": 0.8}, "not ratio_bound"),
        ("ExponentiatedGradient", "binary", {"upper_bound": 0.2}, "applies only"),
        (
            "ThresholdOptimizer",
            "binary",
            {"constraint": "equalized_odds", "tolerance": 0.1},
            "no tol",
        ),
    ],
)
def test_arguments_that_cannot_go_together(name, task, arguments, says):
    entry = MITIGATIONS[name]
    defaults = {parameter.name: parameter.default for parameter in entry.parameters}
    assert entry.conflict(defaults, task) is None
    assert says in entry.conflict(defaults | arguments, task)


def test_refits_on_wide_one_hot_rows_are_sparse_and_remembered():
    train = planted_rows(4000)[0]
    levels = np.eye(90)[(train.draws("level") * 90).astype(int)]
    train = train.with_features(np.hstack([train.features, levels]))
    learner = fm.Learner([fm.Step("LogisticRegression", lambda seed: LogisticRegression())])
    refits, weight = Refits(learner, train), 0.5 + train.draws("weight")
    refit = refits.fit(train.y, weight)
    matrix = sparse.csr_matrix(train.features)
    assert refit.predictor.sparse_input
    np.testing.assert_array_equal(refit.on_train, refit.predictor.estimator.predict(matrix))
    assert refits.fit(train.y.copy(), weight.copy()) is refit
    assert refits.fit(1 - train.y, weight) is not refit


@pytest.mark.parametrize("wide", ["levels", "numbers"])
@pytest.mark.parametrize("settings", [{}, {"C": 0.01}, {"class_weight": "balanced"}])
def test_a_warm_start_ends_where_a_cold_fit_converges(wide, settings):
    train = planted_rows(4000)[0]
    levels = np.eye(90)[(train.draws("level") * 90).astype(int)]
    more = levels if wide == "levels" else np.random.RandomState(0).normal(size=levels.shape)
    train = train.with_features(np.hstack([train.features, more]))
    step = fm.Step("LogisticRegression", lambda seed: LogisticRegression(tol=1e-6, **settings))
    refits = Refits(fm.Learner([step]), train)
    for shift in (0.0, 0.3, 1.5):
        signed = 2 * train.y - 1 + shift * (train.group - 0.5) * 2
        label, weight = (signed > 0).astype(int), np.abs(signed)
        ours = refits.fit(label, weight).predictor
        exact = LogisticRegression(tol=1e-10, max_iter=5000, **settings)
        exact.fit(train.features, label, sample_weight=weight)
        expected = exact.predict_proba(train.features)[:, 1]
        np.testing.assert_allclose(ours.predict(train).score, expected, atol=2e-3)
        # Another loss than the plain one starts cold.
        assert (ours.estimator.n_iter_[0] < 5) == ("class_weight" not in settings)


def test_tiny_and_ignored_groups_are_not_constrained(parts):
    train, validation, test = parts

    def fitted(rows_in_c, code, ignored=()):
        group = np.where(np.arange(len(train)) < rows_in_c, code, train.group)
        names = ("a", "b", "c")
        grouping = replace(train.groupings[0], codes=group, names=names, ignored=ignored)
        regrouped = replace(train, group=group, group_names=names, groupings=(grouping,))
        chain = fit_chain("fairlearn", "ExponentiatedGradient", regrouped, validation)
        return chain.predictor.predict(test).chance.tolist(), flags_of(chain)

    tiny, flags = fitted(5, 2)
    assert tiny == fitted(5, fm.UNKNOWN)[0]
    assert flags["tiny_groups"].endswith(": c.")
    as_unknown = fitted(60, fm.UNKNOWN)
    assert fitted(60, 2, ignored=(2,)) == as_unknown
    assert fitted(60, 2)[0] != as_unknown[0]


def test_a_grid_that_changes_nothing_is_flagged(parts):
    train, validation, _ = parts
    too_wide = fit_chain("fairlearn", "GridSearch", train, validation, grid_size=3, grid_limit=9)
    assert "no_effect" in flags_of(too_wide)
    assert not flags_of(fit_chain("fairlearn", "GridSearch", train, validation))
