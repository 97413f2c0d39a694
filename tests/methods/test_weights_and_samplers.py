"""Reweighing, Resample and the two local repairs, from plain Python."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from fairml.errors import FairMLError
from fairml.methods import LocalMassaging, LocalPreferentialSampling, Resample, Reweighing

seeded = settings(derandomize=True, deadline=None, max_examples=30, database=None)
BALANCES = ("joint", "group", "label", "group_given_label", "label_given_group")


@st.composite
def cell_counts(draw, *sizes):
    """An array of positive counts, whose axes have lengths within these ranges."""
    shape = [draw(st.integers(*size)) for size in sizes]
    cells = int(np.prod(shape))
    return np.reshape(draw(st.lists(st.integers(1, 40), min_size=cells, max_size=cells)), shape)


def rows_of(counts):
    """Shuffled rows with these counts: a feature matrix, then the index along each axis."""
    counts, random = np.asarray(counts), np.random.RandomState(0)
    cells = random.permutation(np.arange(counts.size).repeat(counts.ravel()))
    return random.normal(size=(len(cells), 2)), *np.unravel_index(cells, counts.shape)


def tabulate(shape, *indices, weight=1.0):
    table = np.zeros(shape)
    np.add.at(table, indices, weight)
    return table


@seeded
@given(cell_counts((2, 5), (2, 4)), st.booleans(), st.booleans())
def test_reweighing_makes_label_and_group_independent(counts, balanced, weighted):
    X, group, y = rows_of(counts)
    incoming = np.exp(X[:, 0]) if weighted else np.ones(len(y))
    weigher = Reweighing(balanced=balanced)
    weight = weigher.fit(X, y, sensitive_features=group, sample_weight=incoming).sample_weight_

    before = tabulate(counts.shape, group, y, weight=incoming)
    group_shares = (
        np.full(len(counts), 1 / len(counts)) if balanced else before.sum(1) / before.sum()
    )
    after = tabulate(counts.shape, group, y, weight=weight)
    assert after == pytest.approx(np.outer(group_shares, before.sum(0)))
    first_cell = (group == 0) & (y == 0)
    assert np.ptp((weight / incoming)[first_cell]) < 1e-9


def test_reweighing_by_hand_leaves_unknown_groups_alone():
    y = ["yes", "yes", "no", "yes", "no", "no", "yes"]
    group = ["a", "a", "a", "b", "b", "b", None]
    weigher = Reweighing().fit(None, y, sensitive_features=group, sample_weight=[1] * 6 + [7])
    assert weigher.sample_weight_.tolist() == [0.75, 0.75, 1.5, 1.5, 0.75, 0.75, 7]
    assert weigher.incomplete_groups_ == []


def test_a_continuous_label_needs_bins():
    y, group = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6], list("aababb")
    weigher = Reweighing(bins=2).fit(None, y, sensitive_features=group)
    assert weigher.sample_weight_.tolist() == [0.75, 0.75, 1.5, 1.5, 0.75, 0.75]
    with pytest.raises(FairMLError, match="continuous"):
        Reweighing().fit(None, y, sensitive_features=group)


def test_a_group_without_a_class_is_named():
    X, group, y = rows_of([[5, 5], [5, 0]])
    assert Reweighing().fit(X, y, sensitive_features=group).incomplete_groups_ == [1]
    sampler = Resample()
    sampler.fit_resample(X, y, sensitive_features=group)
    assert sampler.incomplete_groups_ == [1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sensitive_features": ["a"]}, "one value for each of the 2 rows"),
        ({"sample_weight": [1, -1]}, "never negative"),
        ({"y": [1, None]}, "missing in row 1"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(FairMLError, match=message):
        Reweighing().fit(None, **{"y": [0, 1], "sensitive_features": ["a", "b"], **arguments})


@seeded
@given(
    cell_counts((2, 4), (2, 3)), st.sampled_from(BALANCES), st.floats(0, 1), st.integers(50, 500)
)
def test_resample_hits_its_target_counts(counts, balance, alpha, size):
    X, group, y = rows_of(counts)
    sampler = Resample(balance=balance, alpha=alpha, size=size, random_state=0)
    new_X, new_y = sampler.fit_resample(X, y, sensitive_features=group)
    drawn = sampler.sample_indices_

    p = counts / counts.sum()
    (groups, classes), p_group, p_label = p.shape, p.sum(1, keepdims=True), p.sum(0)
    uniform = {
        "joint": 1 / p.size,
        "group": p / p_group / groups,
        "label": p / p_label / classes,
        "group_given_label": p_label / groups,
        "label_given_group": p_group / classes,
    }[balance]
    reached = tabulate(p.shape, group[drawn], new_y)
    assert abs(reached - size * (alpha * uniform + (1 - alpha) * p)).max() <= 0.5 + 1e-9
    distinct = np.unique(drawn)
    assert (tabulate(p.shape, group[distinct], y[distinct]) == np.minimum(reached, counts)).all()
    assert (new_X == X[drawn]).all()


def test_resample_allows_alpha_past_one_until_a_share_turns_negative():
    X, group, y = rows_of([[10, 10], [20, 60]])
    sampler = Resample(alpha=1.25, size=400)
    _, new_y = sampler.fit_resample(X, y, sensitive_features=group)
    assert tabulate((2, 2), group[sampler.sample_indices_], new_y).tolist() == [
        [115, 115],
        [105, 65],
    ]
    # 0.1 + 0.15 alpha and 0.6 - 0.35 alpha reach zero at -2/3 and 12/7.
    with pytest.raises(FairMLError, match=r"from -0\.666 to 1\.714"):
        Resample(alpha=2).fit_resample(X, y, sensitive_features=group)


def test_resample_meets_the_target_by_weight_and_keeps_unknown_groups():
    X, group, y = rows_of([[10, 30], [20, 60], [3, 4]])
    weight = np.exp(X[:, 0]) * (1 + 5 * y)
    sampler = Resample(size=80, random_state=0)
    frame, labels = sampler.fit_resample(
        pd.DataFrame(X),
        pd.Series(y),
        sensitive_features=np.where(group == 2, np.nan, group),
        sample_weight=weight,
    )
    after = tabulate((3, 2), group[frame.index], labels, weight=sampler.sample_weight_)
    assert after[:2] == pytest.approx(np.full((2, 2), after[0, 0]))
    assert after[2] == pytest.approx(tabulate((3, 2), group, y, weight=weight)[2])
    assert len(frame) == 87


def test_resample_keeps_the_real_target_and_repeats_by_seed():
    X, group, _ = rows_of([[30, 30], [20, 20]])
    y = X[:, 0] + group
    first, again, other = (
        Resample(bins=2, random_state=seed).fit_resample(X, y, sensitive_features=group)[1]
        for seed in (0, 0, 1)
    )
    assert np.isin(first, y).all()
    assert (first > np.median(y)).sum() == 50
    assert (first == again).all() and (first != other).any()


# By programme, side (women first) and decision: the example of Žliobaitė, Kamiran and Calders.
ADMISSIONS = np.array([[[680, 120], [150, 50]], [[130, 70], [440, 360]]])


def repair(method, counts, **options):
    X, stratum, side, y = rows_of(counts)
    new_X, new_y = method.fit_resample(X, y, sensitive_features=side, strata=stratum, **options)
    return X, stratum, side, y, new_X, new_y


def exact_deltas(counts):
    """n(e, g) (P*(e) - P(+ | e, g)), as fractions."""
    rates = np.vectorize(Fraction)(counts[..., 1].astype(object), counts.sum(-1).astype(object))
    return counts.sum(-1) * (rates.sum(1, keepdims=True) / 2 - rates)


def test_massaging_reproduces_the_published_example():
    _, stratum, side, y, _, new_y = repair(LocalMassaging(), ADMISSIONS)
    assert tabulate((2, 2), stratum, side, weight=new_y - y).tolist() == [[40, -10], [10, -40]]


@seeded
@given(cell_counts((1, 3), (2, 2), (2, 2)))
def test_massaging_flips_exactly_delta_labels_and_no_feature(counts):
    method = LocalMassaging()
    _, stratum, side, y, new_X, new_y = repair(method, counts)
    net = tabulate(counts.shape[:2], stratum, side, weight=new_y - y)
    assert abs(net.astype(int) - exact_deltas(counts)).max() <= Fraction(1, 2)
    assert (new_y != y).sum() == abs(net).sum()
    assert method.changes_.index.tolist() == np.flatnonzero(new_y != y).tolist()
    assert (new_X == rows_of(counts)[0]).all()


@seeded
@given(cell_counts((1, 3), (2, 2), (2, 2)))
def test_preferential_sampling_reaches_the_target_and_changes_no_label(counts):
    method = LocalPreferentialSampling()
    X, stratum, side, y, new_X, new_y = repair(method, counts)
    kept = method.sample_indices_
    assert (new_y == y[kept]).all() and (new_X == X[kept]).all()
    after = tabulate(counts.shape, stratum[kept], side[kept], new_y).astype(int)
    assert (after.sum(-1) == counts.sum(-1)).all()
    assert abs(after[..., 1] - counts[..., 1] - exact_deltas(counts)).max() <= Fraction(1, 2)
    listed = method.changes_["action"].map({"deleted": -1, "duplicated": 1}).astype(float)
    change = tabulate(len(y), listed.index.to_numpy(), weight=listed.to_numpy())
    assert (np.bincount(kept, minlength=len(y)) == 1 + change).all()


def test_repairs_take_the_borderline_rows_and_keep_the_users_labels():
    merit = pd.DataFrame({"merit": [1, 2, 3, 4, 5, 6, 7, 8] * 2 + [4]})
    y = pd.Series(list("nnyyyyyy" + "nnnnnnyy" + "n"))
    sex = ["m"] * 8 + ["f"] * 8 + [None]
    options = {"privileged": "m", "pos_label": "y"}
    _, massaged = LocalMassaging(**options).fit_resample(merit, y, sensitive_features=sex)
    assert "".join(massaged) == "nnnnyyyy" + "nnnnyyyy" + "n"

    sampler = LocalPreferentialSampling(**options)
    sampler.fit_resample(merit, y, sensitive_features=sex)
    rows = {action: part.index.tolist() for action, part in sampler.changes_.groupby("action")}
    assert rows == {"deleted": [2, 3, 12, 13], "duplicated": [0, 1, 14, 15]}


@pytest.mark.parametrize("method", [LocalMassaging, LocalPreferentialSampling])
def test_repairs_reach_the_target_by_weight(method):
    X, _, side, y = rows_of(ADMISSIONS[:1])
    weight = 1.0 + y * side
    fitted = method(ranker=DecisionTreeClassifier(max_depth=2, random_state=0))
    _, new_y = fitted.fit_resample(X, y, sensitive_features=side, sample_weight=weight)
    kept = getattr(fitted, "sample_indices_", np.arange(len(y)))
    after = tabulate((2, 2), side[kept], new_y, weight=weight[kept])
    # The weighted rates are 120/800 and 100/250.
    assert after[:, 1] / after.sum(1) == pytest.approx([0.275, 0.275], abs=0.005)


def test_strata_that_cannot_be_repaired_stay_as_they_are():
    one_sided, no_scarce_label = [[0, 0], [5, 5]], [[10, 0], [0, 10]]
    sampler = LocalPreferentialSampling()
    _, _, _, y, _, new_y = repair(sampler, [one_sided, no_scarce_label])
    assert (new_y == y).all()
    assert sampler.incomplete_strata_ == [1]


def test_too_many_strata_are_refused():
    X, _, side, y = rows_of(ADMISSIONS)
    with pytest.raises(FairMLError, match="2,000 values, and the limit is 1,000"):
        LocalMassaging().fit_resample(X, y, sensitive_features=side, strata=X[:, 0])


def test_balanced_weights_of_a_class_with_cells_of_four_and_one():
    weigher = Reweighing(balanced=True).fit(None, [1] * 5, sensitive_features=list("aaaab"))
    assert weigher.sample_weight_.tolist() == pytest.approx([0.625] * 4 + [2.5])


def test_downsampling_finds_its_own_size():
    # The least share of a group in a class is 20 of 100, so each cell keeps a fifth of its class.
    y, group = (
        np.repeat([0, 0, 1, 1], [80, 20, 120, 180]),
        np.repeat([0, 1, 0, 1], [80, 20, 120, 180]),
    )
    sampler = Resample(balance="group_given_label", repeats=False)
    sampler.fit_resample(y[:, None], y, sensitive_features=group)
    drawn = sampler.sample_indices_
    assert np.bincount(2 * y[drawn] + group[drawn]).tolist() == [20, 20, 60, 60]
    assert len(set(drawn)) == len(drawn)
    with pytest.raises(FairMLError, match="allow a size of 160"):
        sampler.set_params(size=200).fit_resample(y[:, None], y, sensitive_features=group)
