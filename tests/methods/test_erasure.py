import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse
from support import fit_method, planted_rows

from fairml.errors import FairMLError
from fairml.methods import LEACE, NullspaceProjection


@pytest.fixture(scope="module")
def mixed():
    """Features that mix the class with three groups, whose base rates differ."""
    random = np.random.RandomState(0)
    group = random.randint(3, size=3000)
    y = (random.uniform(size=3000) < 0.2 + 0.3 * group).astype(int)
    signals = np.column_stack([3 * y, group == 1, group == 2, np.zeros((3000, 7))])
    X = (signals + random.normal(size=(3000, 10))) @ linalg.qr(random.normal(size=(10, 10)))[0]
    return X, y, group


def spread_of_means(X, *keys):
    means = pd.DataFrame(X).groupby(list(keys)).mean()
    return (means.groupby(level=0).std() if len(keys) > 1 else means.std()).max(axis=None)


def test_leace_by_hand():
    X = np.array([[-1, -2], [-1, 0], [1, 0], [1, 2]])
    erased = LEACE().fit_transform(X, sensitive_features=list("aabb"))
    np.testing.assert_allclose(erased, [[0, -1], [0, 1], [0, -1], [0, 1]], atol=1e-12)


def test_leace_is_the_papers_formula(mixed):
    X, _, group = mixed
    centred, indicators = X - X.mean(axis=0), np.eye(3)[group]
    whiten = linalg.inv(linalg.sqrtm(centred.T @ centred))
    basis = linalg.orth(whiten @ centred.T @ indicators, rcond=1e-9)
    expected = X - centred @ (linalg.inv(whiten) @ basis @ basis.T @ whiten).T
    eraser = LEACE().fit(X, sensitive_features=group)
    np.testing.assert_allclose(eraser.transform(X), expected, atol=1e-9)
    assert len(eraser.components_) == 2


def test_leace_takes_copied_constant_and_tiny_columns(mixed):
    X, _, group = mixed
    X = np.column_stack([X, X[:, 0], np.full(len(X), 0.1)]) * np.r_[1e7, 1e-7, np.ones(10)]
    erased = LEACE().fit_transform(X, sensitive_features=group)
    assert spread_of_means(erased[:, :-1] / X[:, :-1].std(axis=0), group) < 1e-9
    assert (erased[:, -1] == 0.1).all()


@pytest.mark.parametrize(("eraser", "left"), [(LEACE, 1e-9), (NullspaceProjection, 0.12)])
def test_by_class_evens_the_groups_within_classes_and_keeps_the_class(mixed, eraser, left):
    X, y, group = mixed
    plain, by_class = (
        eraser(by_class=by_class).fit_transform(X, y, sensitive_features=group)
        for by_class in (False, True)
    )
    assert spread_of_means(by_class, y, group) < left < 0.2 < spread_of_means(X, y, group)
    assert spread_of_means(by_class, y) > 1.3 * spread_of_means(plain, y)


def test_the_nullspace_projection_is_one(mixed):
    X, y, group = mixed
    fitted = NullspaceProjection(by_class=True).fit(X, y, sensitive_features=group)
    projection = fitted.transform(np.eye(10) + fitted.mean_) - fitted.mean_
    np.testing.assert_allclose(projection @ projection, projection, atol=1e-12)
    np.testing.assert_allclose(projection @ fitted.components_.T, 0, atol=1e-12)
    assert len(fitted.components_) >= 2


@pytest.mark.parametrize("by_class", [False, True])
def test_weights_count_as_repeats_and_unknown_groups_not_at_all(mixed, by_class):
    X, y, group = mixed
    times, unknown = np.resize([1, 3, 2], len(X)), np.arange(len(X)) % 7 == 0
    weighted = LEACE(by_class=by_class).fit(
        X, y, sensitive_features=np.where(unknown, np.nan, group), sample_weight=times
    )
    rows = np.repeat(np.arange(len(X)), times * ~unknown)
    repeated = LEACE(by_class=by_class).fit(X[rows], y[rows], sensitive_features=group[rows])
    np.testing.assert_allclose(weighted.transform(X), repeated.transform(X), atol=1e-9)


def test_a_continuous_label_is_cut_into_classes(mixed):
    X, y, group = mixed
    value = y + np.linspace(0, 0.5, len(y))
    erased = LEACE(by_class=True, bins=2).fit_transform(X, value, sensitive_features=group)
    assert spread_of_means(erased, value > np.median(value), group) < 1e-9


def test_mistakes_are_named(mixed):
    X, y, group = mixed
    with pytest.raises(FairMLError, match="needs y"):
        LEACE(by_class=True).fit(X, sensitive_features=group)
    with pytest.raises(FairMLError, match="two groups in one class"):
        LEACE(by_class=True).fit(X, y, sensitive_features=y)
    with pytest.raises(FairMLError, match="index of sensitive_features"):
        LEACE().fit(pd.DataFrame(X), sensitive_features=pd.Series(group)[::-1])
    train = planted_rows(100)[0]
    with pytest.raises(FairMLError, match="Add `embed`"):
        fit_method("fairlearn", "LEACE", train.with_features(sparse.csr_array((60, 5001))), None)
