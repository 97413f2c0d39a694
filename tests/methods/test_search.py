"""GroupShifts and FairRefit on plain arrays, against direct computations."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse, special, stats
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from fairml.errors import FairMLError
from fairml.methods import FairRefit, GroupShifts, Membership

PARITY = "demographic_parity_difference"


def people(n, seed=0, groups=2, base=0.0):
    """Features, the true log odds, labels and two groupings, of which the first decides most."""
    random = np.random.default_rng(seed)
    first, second = random.integers(groups, size=n), random.integers(2, size=n)
    X = random.normal(size=(n, 3))
    X[:, 1] += np.linspace(1, -1, groups)[first]
    X[:, 2] += 1.5 * (second - 0.5)
    log_odds = X @ [1.8, 0.9, 0.6] + base
    y = (random.random(n) < special.expit(log_odds)).astype(int)
    return X, log_odds, y, pd.DataFrame({"first": first, "second": second})


def rates(values, group, weight=None):
    weight = np.ones(len(values)) if weight is None else weight
    return np.bincount(group, weight * values) / np.bincount(group, weight)


def gap(values, group, weight=None):
    return np.ptp(rates(values, np.asarray(group), weight))


def shifted(scores, y, groups, sample_weight=None, units=None, **settings):
    search = GroupShifts(**settings, random_state=0)
    search.fit(scores, y, sensitive_features=groups, sample_weight=sample_weight, units=units)
    return search.predict(scores, sensitive_features=groups), search.report_


def test_shifts_reach_the_optimum_of_the_linear_program():
    _, log_odds, y, groups = people(3000, groups=3)
    chance = special.expit(log_odds)
    decided, _ = shifted(chance, y, groups, require={PARITY: (None, 0.1)}, confidence=0.5)
    rows, ends = [], []
    for column in groups:
        reached = gap(decided, groups[column])
        assert reached <= 0.1
        means = pd.get_dummies(groups[column], dtype=float).pipe(lambda t: t / t.sum()).T.to_numpy()
        rows += [a - b for a in means for b in means]
        ends += [reached] * len(means) ** 2
    best = optimize.linprog(1 - 2 * chance, rows, ends, bounds=(0, 1))
    assert (2 * chance - 1) @ decided / len(y) == pytest.approx(-best.fun / len(y), abs=0.002)
    assert gap(decided, groups["first"]) > 0.06


def test_the_margin_is_that_of_two_samples():
    _, log_odds, y, groups = people(8000)
    decided, _ = shifted(log_odds, y, groups["first"], require={PARITY: (None, 0.1)})
    shares, sizes = rates(decided, groups["first"]), np.bincount(groups["first"])
    margin = stats.norm.ppf(0.9) * np.sqrt(2 * (shares * (1 - shares) / sizes).sum())
    assert 0.1 - np.ptp(shares) == pytest.approx(margin, rel=0.2)


def test_the_margin_follows_the_error_of_the_shifted_decisions():
    # The plain model refuses almost nobody, so its rates hardly err. Those of a usable rule do.
    chances = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        group = random.choice(3, 4000, p=[0.9, 0.06, 0.04])
        log_odds = 2.6 + 0.7 * random.normal(size=4000) - np.array([0, 1.2, 0.4])[group]
        y = (random.random(4000) < special.expit(log_odds)).astype(int)
        report = shifted(log_odds, y, group, require={PARITY: (None, 0.12)}, select="accuracy")[1]
        chances.append(report.chance)
    assert min(chances) > 0.86


def test_copies_of_a_unit_do_not_shrink_the_margin():
    _, log_odds, y, groups = people(1500)
    rows = np.arange(len(y)).repeat(6)
    given = log_odds[rows], y[rows], groups["first"].to_numpy()[rows]
    require = {PARITY: (None, 0.1)}
    once = gap(shifted(log_odds, y, groups["first"], require=require)[0], groups["first"])
    assert gap(shifted(*given, units=rows, require=require)[0], given[2]) == pytest.approx(
        once, abs=0.008
    )
    assert gap(shifted(*given, require=require)[0], given[2]) > once + 0.015


def test_the_bound_is_on_the_weighted_rates():
    X, log_odds, y, groups = people(4000)
    weight = np.where((groups["first"] == 1) & (X[:, 0] < 0), 4.0, 1.0)
    decided, _ = shifted(log_odds, y, groups["first"], weight, require={PARITY: (None, 0.08)})
    assert gap(decided, groups["first"], weight) <= 0.08 < gap(decided, groups["first"])


def test_each_unprivileged_group_is_held_to_a_two_sided_bound():
    _, log_odds, y, groups = people(6000, groups=4)
    require = {"disparate_impact": (0.8, 1.25)}
    decided, _ = shifted(log_odds, y, groups["first"], require=require, privileged=0)
    shares = rates(decided, groups["first"])
    assert 0.8 < (shares / shares[0]).min() < 0.95


def test_groups_are_not_treated_differently_where_no_gap_needs_it():
    X, _, y, groups = people(3000)
    # The score misses what the group says about the label, so a shift would raise accuracy.
    decided, _ = shifted(X[:, 0], y, groups["first"], require={PARITY: (None, 0.3)})
    assert X[decided == 0, 0].max() < X[decided == 1, 0].min()


def test_a_rate_is_kept_exactly():
    _, log_odds, y, groups = people(3000)
    decided, _ = shifted(log_odds, y, groups["first"], require={PARITY: (None, 0.08)}, rate=0.2)
    assert decided.sum() == 600
    assert gap(decided, groups["first"]) <= 0.08


@pytest.mark.parametrize(
    ("select", "score"), [("f1", f1_score), ("balanced_accuracy", balanced_accuracy_score)]
)
def test_the_objective_is_the_selected_metric(select, score):
    _, log_odds, y, groups = people(6000, base=-3)
    decided, _ = shifted(log_odds, y, groups["first"], require={PARITY: (None, 0.9)}, select=select)
    best = max(score(y, log_odds > cut) for cut in np.linspace(-3, 0, 16))
    assert score(y, decided) > max(best - 0.01, score(y, log_odds > 0) + 0.02)


def test_a_rare_outcome_gets_a_usable_threshold():
    random = np.random.default_rng(0)
    risk, group = random.normal(size=8000), random.integers(2, size=8000)
    repaid = (random.random(8000) > special.expit(risk - 4)).astype(int)
    settings = {"require": {PARITY: (None, 0.05)}, "select": "accuracy"}
    decided, _ = shifted(special.expit(4 - risk), repaid, group, **settings)
    assert 0.5 < (1 - decided).sum() / (1 - repaid).sum() < 1.1


def test_lots_are_drawn_only_if_allowed_and_needed():
    _, log_odds, y, groups = people(4000)
    coarse, group = (log_odds > 0) * 1.0, groups["first"]
    settings = {"require": {PARITY: (None, 0.06)}, "random_state": 0}

    def fitted(scores, randomise):
        return GroupShifts(**settings, randomise=randomise).fit(scores, y, sensitive_features=group)

    assert not fitted(coarse, False).report_.within_bounds
    drawn = fitted(coarse, True)
    assert drawn.rule_.randomised and drawn.report_.within_bounds
    assert not fitted(log_odds, True).rule_.randomised


def test_the_trade_off_is_what_each_bound_gives():
    _, log_odds, y, groups = people(6000)
    given = log_odds, y, groups["first"]
    decided, report = shifted(*given, require={PARITY: (None, 0.06)})
    curve = pd.DataFrame(report.trade_off)
    assert curve["high"].is_monotonic_increasing and (curve["value"] <= curve["high"]).all()
    assert curve.query("chosen")["objective"].item() == pytest.approx((decided == y).mean())
    assert curve["objective"].iloc[-1] == pytest.approx(((log_odds > 0) == y).mean(), abs=0.004)
    other = curve.iloc[-3]
    decided, _ = shifted(*given, require={PARITY: (None, other["high"])})
    assert other["objective"] == pytest.approx((decided == y).mean(), abs=0.004)


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
def test_conflicts_come_with_the_nearest_bounds_that_can_be_met(metric):
    _, log_odds, y, groups = people(4000)
    plain = {"accuracy": ((log_odds > 0) == y).mean(), "roc_auc": roc_auc_score(y, log_odds)}
    require = {PARITY: (None, 0.03), metric: (plain[metric] - 0.008, None), "recall": (0.2, None)}

    def report(**changed):
        return shifted(log_odds, y, groups["first"], require=require | changed)[1]

    found = {each["metric"]: each for each in report().conflicts}
    assert set(found) == {PARITY, metric}
    assert found[PARITY]["conflicts_with"] == [found[metric]["requirement"]]
    high, low = found[PARITY]["high"], found[metric]["low"]
    assert report(**{PARITY: (None, high + 0.01)}).within_bounds
    assert not report(**{PARITY: (None, high - 0.04)}).within_bounds
    assert report(**{metric: (low - 0.002, None)}).within_bounds
    assert not report(**{metric: (low + 0.008, None)}).within_bounds


def test_a_regression_is_shifted_by_no_more_than_the_gap_needs():
    _, truth, _, groups = people(6000)
    y, group = truth + np.random.default_rng(1).normal(size=6000), groups["first"]
    require = {"mean_prediction_difference": (-0.5, 0.5)}
    moved, _ = shifted(truth, y, group, require=require, privileged=0, continuous=True)
    closed = gap(truth, group) - gap(moved, group)
    assert 0.3 < gap(moved, group) < 0.5
    # Moving two equal groups by half of that each costs its square.
    cost = np.mean((moved - y) ** 2) - np.mean((truth - y) ** 2)
    assert cost == pytest.approx((closed / 2) ** 2, abs=0.04)


@pytest.fixture(scope="module")
def refitted():
    X, _, y, groups = people(8000)
    labels = np.where(y, "approved", "declined")
    model = FairRefit(
        LogisticRegression(), require={PARITY: (None, 0.1)}, pos_label="approved", random_state=0
    )
    return clone(model).fit(X, labels, sensitive_features=groups)


def test_a_refit_closes_both_groupings_gaps_at_nearly_the_best_accuracy(refitted):
    X, _, y, groups = people(40_000, seed=1)
    decided = refitted.predict(X) == "approved"
    reached = max(gap(decided, groups[column]) for column in groups)
    # One sample may be unlucky by a standard error, 0.02. How often it is has a test of its own.
    assert refitted.report_.requirements["value"].item() < 0.07
    assert 0.03 < reached < 0.12
    # The best linear rules give less weight to the two proxies. Chance leaves the two gaps
    # unequal, so a rival may have each only as wide as ours.
    widths = {column: gap(decided, groups[column]) + 0.005 for column in groups}
    weights = np.linspace(0, 0.4, 17)
    rivals = (X @ [1.8, a, b] > 0 for a in weights for b in weights)
    allowed = (d for d in rivals if all(gap(d, groups[c]) <= widths[c] for c in groups))
    assert (decided == y).mean() > max((d == y).mean() for d in allowed) - 0.005


def test_a_refit_is_one_model_with_probabilities_and_no_trace_of_the_groups(refitted):
    X, _, y, _ = people(20_000, seed=1)
    score = refitted.estimator_.predict_proba(X)[:, 1]
    np.testing.assert_array_equal(refitted.predict(X) == "approved", score > refitted.threshold_)
    chance = refitted.predict_proba(X)[:, list(refitted.classes_).index("approved")]
    assert abs(y[chance > 0.7].mean() - chance[chance > 0.7].mean()) < 0.03
    saved = pickle.dumps(refitted)
    assert saved.count(b"coef_") == 1 and b"Boosting" not in saved and len(saved) < 8000


@pytest.mark.parametrize("kind", ["sparse", "no weights", "classes", "numbers"])
def test_a_refit_takes(kind):
    X, truth, y, groups = people(12_000)
    estimator, require = LogisticRegression(), {PARITY: (None, 0.12)}
    if kind == "sparse":
        X = sparse.csr_array(X)
    elif kind == "no weights":
        estimator = KNeighborsClassifier(30)
    elif kind == "classes":
        y, require = np.digitize(truth + X[::-1, 0], [-1, 1]), {"class_share_gap": (None, 0.12)}
    else:
        estimator, y = LinearRegression(), (truth + X[::-1, 0]) / 4
        require = {"mean_prediction_difference": (-0.12, 0.12)}
    model = FairRefit(estimator, require=require, privileged=0, random_state=0)
    group = groups["first"].to_numpy()
    decided = model.fit(X[:6000], y[:6000], sensitive_features=group[:6000]).predict(X[6000:])
    outcomes = [decided == k for k in range(3)] if kind == "classes" else [decided]
    assert 0.01 < max(gap(each, group[6000:]) for each in outcomes) < 0.12
    assert np.corrcoef(decided, y[6000:])[0, 1] > 0.45


def test_a_linear_refit_of_ordered_classes_matches_the_best_cuts_on_a_line():
    X, truth, _, groups = people(60_000)
    y, group = np.digitize(truth + X[::-1, 0], [-1, 1]), groups["first"].to_numpy()
    model = FairRefit(
        LogisticRegression(), require={"class_share_gap": (None, 0.08)}, random_state=0
    )
    model.fit(X[:20_000], y[:20_000], sensitive_features=group[:20_000])
    X, y, group = X[20_000:], y[20_000:], group[20_000:]

    def widest(decided):
        return max(gap(decided == k, group) for k in range(3))

    decided = model.predict(X)
    assert widest(decided) < 0.08
    lines = (X @ [1.8, proxy, 0.6] for proxy in np.linspace(0, 0.3, 16))
    rivals = (np.digitize(line, [-cut, cut]) for line in lines for cut in np.linspace(0, 1.5, 7))
    best = max((d == y).mean() for d in rivals if widest(d) <= widest(decided))
    assert (decided == y).mean() > best - 0.003


def test_an_overfitting_classifier_is_refitted_to_a_rule_that_does_not_overfit():
    shortfalls = []
    for seed in range(3):
        X, _, y, groups = people(41_500, seed)
        group, past, new = groups["first"].to_numpy(), slice(1500), slice(1500, None)
        tree = DecisionTreeClassifier(min_samples_leaf=5, random_state=0)
        model = FairRefit(tree, require={PARITY: (None, 0.2)}, random_state=0)
        decided = model.fit(X[past], y[past], sensitive_features=group[past]).predict(X[new])
        rivals = (X[new] @ [1.8, proxy, 0.6] > 0 for proxy in np.linspace(-0.3, 0.9, 49))
        allowed = (d for d in rivals if gap(d, group[new]) <= gap(decided, group[new]))
        shortfalls.append(max((d == y[new]).mean() for d in allowed) - (decided == y[new]).mean())
    assert np.mean(shortfalls) < 0.015


def test_class_weights_decide_and_score_alike():
    X, truth, _, groups = people(4000)
    y = np.digitize(truth + X[::-1, 0], [-1, 1])
    # So shallow a tree cannot follow the rule, and needs the weights.
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    model = FairRefit(tree, require={"class_share_gap": (None, 0.03)}, random_state=0)
    model.fit(X, y, sensitive_features=groups["first"].to_numpy())
    products = model.estimator_.predict_proba(X) * model.class_weights_
    assert model.predict_proba(X) == pytest.approx(products / products.sum(axis=1, keepdims=True))
    assert list(model.predict(X)) == list(products.argmax(axis=1))


def test_estimated_groups_bound_the_true_gap_that_weighting_understates():
    random = np.random.default_rng(0)
    share = random.beta(0.6, 0.6, 30_000)
    group = (random.random(30_000) < share).astype(int)
    X = random.normal(size=(30_000, 2)) + np.outer(group, [0, -2])
    y = (X @ [1.8, 0.9] + 0.9 + random.logistic(size=30_000) > 0).astype(int)
    estimated = Membership.from_probabilities(pd.DataFrame({"a": 1 - share, "b": share}))
    model = FairRefit(LogisticRegression(), require={PARITY: (None, 0.1)}, random_state=0)
    assert 0.03 < gap(model.fit(X, y, sensitive_features=estimated).predict(X), group) < 0.1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"require": {"parity": (0, 1)}}, "no metric 'parity'"),
        ({"require": {"r2": (0, 1)}}, "r2 does not apply"),
        ({"require": {"disparate_impact": (0.8, 1.25)}}, "Name the privileged group"),
        ({"privileged": "men"}, "none of the groups"),
        ({"confidence": 1}, "confidence must"),
        ({"rate": 30}, "between 0 and 1"),
    ],
)
def test_mistakes_are_named(settings, message):
    _, log_odds, y, groups = people(100)
    with pytest.raises(FairMLError, match=message):
        shifted(log_odds, y, groups["first"], **settings)


@pytest.mark.slow
@pytest.mark.parametrize("blind", [False, True])
def test_what_is_met_on_held_out_rows_holds_on_as_many_new_ones(blind):
    require, held = {PARITY: (None, 0.12)}, []
    for seed in range(200):
        X, log_odds, y, groups = people(7500, seed, groups=3)
        past, new = slice(6000), slice(6000, None)
        if blind:
            model = FairRefit(LogisticRegression(), require=require, random_state=seed)
            decided = model.fit(X[past], y[past], sensitive_features=groups[past]).predict(X[new])
        else:
            model = GroupShifts(require=require)
            model.fit(log_odds[:1500], y[:1500], sensitive_features=groups[:1500])
            decided = model.predict(log_odds[new], sensitive_features=groups[new])
        held.append(all(gap(decided, groups[column][new]) <= 0.12 for column in groups))
    assert 0.85 <= np.mean(held) < 0.99
