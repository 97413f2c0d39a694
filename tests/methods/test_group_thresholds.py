from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame, selection_rate, true_positive_rate
from scipy import special
from sklearn.tree import DecisionTreeClassifier
from support import fit_chain, flags_of, planted_rows

from fairml import runtime as fm
from fairml.errors import FairMLError
from fairml.methods import Bound, GroupThresholds
from fairml.steps.learner import Goal


def accuracy(counts):
    return (counts[..., 0, 0] + counts[..., 1, 1]).sum(-1) / counts[0].sum()


def rates(counts):
    return counts[:, :-1, :, 1].sum(-1) / counts[:, :-1].sum((-1, -2))


def largest_gap(counts):
    return np.ptp(rates(counts), axis=1)


def signed_gap(counts):
    return rates(counts) @ [1, -1]


def scored(rows, groups, seed=0):
    """Calibrated scores that rise with the group, their labels and the groups."""
    random = np.random.RandomState(seed)
    group = np.arange(rows) % groups
    scores = special.expit(1.5 * random.normal(size=rows) + 2 * group / (groups - 1) - 1)
    return scores, (random.uniform(size=rows) < scores).astype(int), group


@pytest.mark.parametrize(("groups", "size"), [(2, 60), (3, 30), (4, 14)])
def test_the_search_finds_what_trying_everything_does(groups, size):
    scores, y, group = scored(groups * size, groups)
    # What selecting each group's best rows is worth: an objective that no smoothing alters.
    ideal = np.linspace(0.2, 0.8, groups)

    def objective(counts):
        return -((rates(counts) - ideal) ** 2) @ np.arange(1, groups + 1)

    search = GroupThresholds(
        objective=objective, bounds=[Bound(largest_gap, high=0.15, confidence=0.5)]
    )
    decision = search.fit(scores, y, sensitive_features=group).predict(
        scores, sensitive_features=group
    )
    every = np.array(list(product(range(size + 1), repeat=groups))) / size
    allowed = every[np.ptp(every, axis=1) <= 0.15 + 1e-9]
    best = allowed[((allowed - ideal) ** 2 @ np.arange(1, groups + 1)).argmin()]
    assert np.bincount(group, decision) / size == pytest.approx(best)


def test_it_uses_the_slack_less_a_margin_of_the_textbook_size():
    scores, y, group = scored(8000, 2)
    search = GroupThresholds(
        objective=accuracy, bounds=[Bound(signed_gap, -0.1, 0.1)], random_state=0
    )
    decision = search.fit(scores, y, sensitive_features=group).predict(
        scores, sensitive_features=group
    )
    low, high = np.bincount(group, decision) / 4000
    margin = 1.645 * np.sqrt((low * (1 - low) + high * (1 - high)) / 4000)
    assert search.margins_[0] == pytest.approx(margin, rel=0.1)
    assert high - low == pytest.approx(0.1 - margin, abs=0.005)


def test_the_bound_holds_in_the_population_about_as_often_as_promised():
    population, _, groups = scored(100_000, 2, seed=1000)
    held = []
    for seed in range(30):
        scores, y, group = scored(1000, 2, seed)
        search = GroupThresholds(
            objective=accuracy, bounds=[Bound(signed_gap, -0.1, 0.1)], random_state=0
        )
        search.fit(scores, y, sensitive_features=group)
        decision = search.predict(population, sensitive_features=groups)
        held.append(abs(decision[groups == 0].mean() - decision[groups == 1].mean()) <= 0.1)
    # With no margin it would be half.
    assert np.mean(held) >= 0.85


def test_fixed_unknown_and_unseen_groups_keep_the_plain_threshold():
    scores, y, group = scored(600, 3)
    search = GroupThresholds(objective=lambda counts: rates(counts).sum(1), fixed=["b"])
    search.fit(scores, y, sensitive_features=np.array(["a", "b", None])[group])
    decision = search.predict([0.4] * 4 + [0.6] * 4, sensitive_features=["a", "b", None, "z"] * 2)
    assert decision.tolist() == [1, 0, 0, 0, 1, 1, 1, 1]
    with pytest.raises(FairMLError, match="probability"):
        search.predict([np.nan], sensitive_features=["a"])


def fit(rows, *requirements, select="accuracy"):
    train, validation, _ = rows
    goal = Goal(requirements, fm.Select("max", fm.Metric(select)))
    fitted = fit_chain("fairlearn", "GroupThresholds", train, validation, goal=goal)
    return fitted, fitted.predictor.predict(validation.with_labels(None)).decision


def by_group(metric, rows, decision):
    frame = MetricFrame(
        metrics=metric, y_true=rows.y, y_pred=decision, sensitive_features=rows.group
    )
    return frame.by_group


@pytest.mark.parametrize(
    ("name", "low", "high", "metric", "compare"),
    [
        ("statistical_parity_difference", -0.1, 0.1, selection_rate, np.subtract),
        ("disparate_impact", 0.8, None, selection_rate, np.divide),
        ("equal_opportunity_difference", -0.05, 0.05, true_positive_rate, np.subtract),
        ("demographic_parity_ratio", 0.9, None, selection_rate, np.divide),
    ],
)
def test_a_studys_requirement_is_met(name, low, high, metric, compare):
    rows = planted_rows(6000)
    fitted, decision = fit(rows, fm.Requirement(fm.Metric(name), low, high))
    privileged, unprivileged = by_group(metric, rows[1], decision)
    assert low <= compare(unprivileged, privileged) <= (high or 1.1)
    assert (decision == rows[1].y).mean() > 0.7
    assert not flags_of(fitted)


def test_each_unprivileged_group_is_held_to_the_range():
    def three_groups(rows):
        # Two unprivileged groups, far apart, whose pooled rate says little of either.
        group = np.where((rows.group == 1) & (rows.features[:, 0] > 0.3), 2, rows.group)
        return replace(rows, group=group, group_names=("a", "b", "c"))

    rows = [three_groups(part) for part in planted_rows(6000)]
    _, decision = fit(rows, fm.Requirement(fm.Metric("statistical_parity_difference"), -0.1, 0.1))
    privileged, *others = by_group(selection_rate, rows[1], decision)
    assert abs(np.array(others) - privileged).max() <= 0.1


def test_neither_side_and_ignored_groups_are_left_alone_unless_a_bound_compares_them():
    rows = planted_rows(neither=0.1)
    two_sided = fm.Requirement(fm.Metric("statistical_parity_difference"), -0.05, 0.05)
    all_groups = fm.Requirement(fm.Metric("demographic_parity_difference"), high=0.05)

    def threshold_of_c(requirement, ignored=()):
        parts = [replace(r, groupings=(replace(r.groupings[0], ignored=ignored),)) for r in rows]
        return fit(parts, requirement)[0].predictor.search.thresholds_["threshold"]["c"]

    assert threshold_of_c(two_sided) == 0.5
    assert threshold_of_c(all_groups) != 0.5
    assert threshold_of_c(all_groups, ignored=(2,)) == 0.5


def test_the_objective_is_the_studys_select_and_never_trivial():
    rows = planted_rows()
    parity = fm.Requirement(fm.Metric("statistical_parity_difference"), -0.1, 0.1)
    accurate, generous = (fit(rows, parity, select=name)[1] for name in ("accuracy", "recall"))
    base_rate = rows[1].y.mean()
    assert base_rate < 0.5 and generous.mean() > accurate.mean() + 0.2
    assert fit(rows, parity, select="precision")[1].mean() >= base_rate / 4


def test_a_range_that_cannot_be_reached_is_flagged():
    fitted, _ = fit(planted_rows(), fm.Requirement(fm.Metric("accuracy"), low=0.99))
    assert "missed_bound" in flags_of(fitted)


def test_selecting_the_smallest_gap_does_not_close_it_by_refusing_everyone():
    train, validation, _ = planted_rows(neither=0.3)
    goal = Goal(select=fm.Select("min", fm.Metric("statistical_parity_difference")))
    predictor = fit_chain("fairlearn", "GroupThresholds", train, validation, goal=goal).predictor
    decision = predictor.predict(validation).decision
    selected = by_group(selection_rate, validation, decision)
    assert selected[0] == pytest.approx(selected[1], abs=0.01)
    assert (decision == validation.y).mean() > 0.7


def test_ties_are_split_at_random_only_where_thresholds_fall_short():
    # Thresholds can select 0, 20 or 100% of group 0, and 0, 60 or 100% of group 1.
    group = np.arange(2000) // 1000
    y = (np.arange(2000) % 1000 < np.where(group, 600, 200)).astype(int)
    scores = np.where(y, 0.9, 0.1)

    def search(gap, **options):
        bounds = [Bound(signed_gap, -gap, gap, confidence=0.5)]
        method = GroupThresholds(objective=accuracy, bounds=bounds, random_state=0, **options)
        return method.fit(scores, y, sensitive_features=group)

    assert not search(0.5).randomised_
    assert not search(0.1, split_ties=False).randomised_
    split = search(0.1)
    chances = split.chances(scores, sensitive_features=group)
    # Closing 0.3 of the gap takes 300 wrong decisions, on either side.
    assert abs(chances - y).sum() == pytest.approx(300, abs=3)
    tied = np.flatnonzero(chances % 1)[0]
    alone = [split.predict(scores[[tied]], sensitive_features=group[[tied]]) for _ in range(200)]
    assert np.mean(alone) == pytest.approx(chances[tied], abs=0.1)


def test_a_study_splits_ties_with_one_draw_per_row():
    # Two yes-or-no features, the second a proxy of the group, give four distinct scores.
    train, validation, test = (
        rows.with_features((rows.features[:, :2] > 0) * 1.0) for rows in planted_rows(12_000)
    )
    parity = fm.Requirement(fm.Metric("statistical_parity_difference"), -0.02, 0.02)
    goal = Goal([parity, fm.Requirement(fm.Metric("selection_rate"), 0.3, 0.35)])
    tree = DecisionTreeClassifier(random_state=0)
    fitted = fit_chain("fairlearn", "GroupThresholds", train, validation, tree, goal)
    prediction = fitted.predictor.predict(test)
    chance = fitted.predictor.predict(validation).chance
    assert abs(chance[validation.side == 0].mean() - chance[validation.side == 1].mean()) <= 0.02
    tied = prediction.chance % 1 > 0
    assert 0 < prediction.decision[tied].mean() < 1


def test_copies_of_one_unit_do_not_shrink_the_margin():
    def margin(copies, **options):
        scores, y, group = (part.repeat(copies) for part in scored(400, 2))
        bounds = [Bound(signed_gap, -0.1, 0.1)]
        search = GroupThresholds(objective=accuracy, bounds=bounds, random_state=0)
        return search.fit(scores, y, sensitive_features=group, **options).margins_[0]

    assert margin(4) == pytest.approx(margin(1) / 2, rel=0.1)
    assert margin(4, units=np.arange(400).repeat(4)) == pytest.approx(margin(1), rel=0.1)
