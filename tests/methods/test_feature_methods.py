"""FairFeatureSelection and NullspaceProjection, from plain Python."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mutual_info_score

from fairml.errors import FairMLError
from fairml.methods import FairFeatureSelection, NullspaceProjection
from fairml.methods._binning import quantile_edges
from fairml.methods._information import shared_information


def information(first, second):
    """Mutual information in bits, of two lists of columns."""
    codes = [
        np.unique(np.transpose(part), axis=0, return_inverse=True)[1] for part in (first, second)
    ]
    return mutual_info_score(*codes) / np.log(2)


@pytest.fixture(scope="module")
def table():
    random = np.random.RandomState(0)
    group, merit, noise = random.randint(2, size=(3, 1500))
    proxy = group ^ (random.uniform(size=1500) < 0.15)
    y = (random.uniform(size=1500) < 0.1 + 0.5 * merit + 0.2 * group + 0.1 * proxy).astype(int)
    return pd.DataFrame({"merit": merit, "proxy": proxy, "noise": noise}), y, group


@pytest.mark.parametrize(
    ("values", "edges"),
    [
        ([1, 2, 3, 4, 5, 6, 7, 8], [2.5, 4.5, 6.5]),
        ([0] * 96 + [1, 2, 3, 4], [0.5]),
        ([1, 2, 3, 4] + [5] * 96, [4.5]),
        ([0] + [1] * 99, [0.5]),
        ([3, 3, np.nan], []),
    ],
)
def test_quartile_cuts_merge_ties_without_losing_the_column(values, edges):
    assert quantile_edges(np.array(values, float), np.ones(len(values)), 4).tolist() == edges


def test_simple_scores_are_mutual_information(table):
    X, y, group = table
    selector = FairFeatureSelection(keep=2, penalty=0.5).fit(X, y, sensitive_features=group)
    expected = [information([X[c]], [y]) - 0.5 * information([X[c]], [group]) for c in X]
    assert selector.scores_["score"].tolist() == pytest.approx(expected)
    assert selector.get_feature_names_out().tolist() == ["merit", "noise"]
    assert (selector.transform(X) == X[["merit", "noise"]].to_numpy()).all()


def test_shapley_scores_match_an_average_over_orders(table):
    X, y, group = table

    def values(subset):
        if not subset:
            return np.zeros(2)
        inside, outside = [X[c] for c in subset], [X[c] for c in X if c not in subset]
        relevance = information([y], [*inside, *outside, group]) - information(
            [y], [*outside, group]
        )
        tables = (pd.crosstab(part, y).to_numpy(float) for part in (inside, group))
        given_label = information([*inside, y], [group]) - information([y], [group])
        return np.array(
            [relevance, shared_information(*tables) * information(inside, [group]) * given_label]
        )

    expected = {column: np.zeros(2) for column in X}
    for order in permutations(X):
        for place, column in enumerate(order):
            expected[column] += (values(order[: place + 1]) - values(order[:place])) / 6
    selector = FairFeatureSelection(method="shapley").fit(X, y, sensitive_features=group)
    scores = selector.scores_[["relevance", "discrimination"]].to_numpy()
    assert scores == pytest.approx(np.array(list(expected.values())))
    assert selector.scores_["kept"][["merit", "proxy"]].tolist() == [True, False]


@pytest.mark.parametrize(
    ("gate", "bits"),
    # The usual examples of this measure: AND, XOR and the sum of two fair bits.
    [
        (lambda a, b: a & b, 0.75 * np.log2(4 / 3)),
        (lambda a, b: a ^ b, 0),
        (lambda a, b: a + b, 0.5),
    ],
)
def test_shared_information_of_logic_gates(gate, bits):
    a, b = np.transpose(list(product([0, 1], repeat=2)))
    tables = (pd.crosstab(inputs, gate(a, b)).to_numpy(float) for inputs in (a, b))
    assert shared_information(*tables) == pytest.approx(bits, abs=1e-4)


@pytest.mark.parametrize(("classes", "seed"), list(product([2, 3], range(3))))
def test_shared_information_matches_a_general_optimiser(classes, seed):
    joint = np.random.RandomState(seed).dirichlet(np.ones(6 * classes)).reshape(3, 2, classes)

    def about_label(table):
        table = table.reshape(-1, classes)
        return (table * np.log2(table / np.outer(table.sum(1), table.sum(0)))).sum()

    def margins(flat):
        gap = flat.reshape(joint.shape) - joint
        return np.concatenate([gap.sum(1).ravel(), gap.sum(0)[0]])

    least = optimize.minimize(
        about_label,
        joint.ravel(),
        bounds=[(1e-10, 1)] * joint.size,
        constraints={"type": "eq", "fun": margins},
        tol=1e-12,
    ).fun
    first, second = joint.sum(1), joint.sum(0)
    expected = about_label(first) + about_label(second) - least
    assert shared_information(first, second) == pytest.approx(expected, abs=1e-4)


def test_selection_takes_weights_as_repeats(table):
    X, y, group = table
    times = 1 + (y == group)
    rows = np.arange(len(y)).repeat(times)
    selector = FairFeatureSelection(method="shapley")
    weighted = selector.fit(X, y, sensitive_features=group, sample_weight=times).scores_
    repeated = selector.fit(X.iloc[rows], y[rows], sensitive_features=group[rows]).scores_
    pd.testing.assert_frame_equal(weighted, repeated)


def test_selection_refuses_what_is_past_its_limits(table):
    X, y, group = table
    with pytest.raises(FairMLError, match=r"at most 12 columns.*there are 15"):
        FairFeatureSelection(method="shapley").fit(np.tile(X, 5), y, sensitive_features=group)
    with pytest.raises(FairMLError, match="cannot keep 4 of 3"):
        FairFeatureSelection(keep=4).fit(X, y, sensitive_features=group)


def test_compas_ranking_is_the_published_one(public_data):
    rows = pd.read_csv(public_data / "compas-scores-two-years.csv").query(
        "-30 <= days_b_screening_arrest <= 30 and race in ['Caucasian', 'African-American']"
    )
    stay = (pd.to_datetime(rows["c_jail_out"]) - pd.to_datetime(rows["c_jail_in"])).dt.days
    X = rows[["age_cat", "c_charge_degree", "sex"]].assign(
        priors=np.digitize(rows["priors_count"], [1, 4]), stay=np.digitize(stay, [8, 91])
    )
    selector = FairFeatureSelection(method="shapley")
    scores = selector.fit(X, rows["two_year_recid"], sensitive_features=rows["race"]).scores_
    by_discrimination = scores["discrimination"].sort_values(ascending=False).index.tolist()
    assert by_discrimination == ["age_cat", "priors", "stay", "sex", "c_charge_degree"]
    # Khodadadian et al. have age and stay nearly tied in relevance.
    by_relevance = scores["relevance"].sort_values(ascending=False).index.tolist()
    assert by_relevance[:1] + by_relevance[3:] == ["priors", "sex", "c_charge_degree"]


@pytest.mark.parametrize("groups", [2, 4])
def test_projection_hides_the_group_and_keeps_the_rest(groups):
    random = np.random.RandomState(0)
    group = random.randint(groups, size=4000)
    merit = random.normal(size=4000)
    X = random.normal(size=(4000, 30)) + np.outer(merit, random.normal(size=30))
    X += random.normal(size=(groups, 30))[group]
    projection = NullspaceProjection().fit(X[:3000], sensitive_features=group[:3000])
    projected = projection.transform(X)

    def explained(features, target):
        model = LinearRegression().fit(features[:3000], target[:3000])
        return model.score(features[3000:], target[3000:])

    assert explained(X, np.eye(groups)[group]) > 0.7
    assert explained(projected, np.eye(groups)[group]) < 0.03
    assert explained(projected, merit) > 0.85
    assert projection.converged_
    removed = projection.components_
    assert removed @ removed.T == pytest.approx(np.eye(len(removed)))
    assert projection.transform(projected) == pytest.approx(projected)


def test_projection_keeps_the_last_direction_and_says_so():
    group = np.arange(200) % 2
    X = np.random.RandomState(0).normal(size=(200, 1)) + 3 * group[:, None]
    projection = NullspaceProjection().fit(X, sensitive_features=group)
    assert not projection.converged_
    assert projection.explained_ == pytest.approx([np.corrcoef(X[:, 0], group)[0, 1] ** 2])
    assert (projection.transform(X) == X).all()
