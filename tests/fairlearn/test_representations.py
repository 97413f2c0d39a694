import numpy as np
import pytest
from fairlearn.preprocessing import CorrelationRemover, PrototypeRepresentationLearner
from sklearn.linear_model import LogisticRegression
from support import fit_chain, fit_method, flags_of

from fairml import runtime as fm
from fairml.errors import FairMLError


def test_correlation_remover_is_the_librarys(parts):
    train, validation, test = parts
    fitting, scoring = (np.column_stack([rows.group, rows.features]) for rows in (train, test))
    remover = CorrelationRemover(sensitive_feature_ids=[0], alpha=0.8).fit(fitting)
    direct = LogisticRegression().fit(remover.transform(fitting), train.y)
    expected = direct.predict_proba(remover.transform(scoring))[:, 1]
    ours = fit_method("fairlearn", "CorrelationRemover", train, validation, alpha=0.8)
    np.testing.assert_allclose(ours.predict(test).score, expected, atol=1e-9, rtol=0)


@pytest.mark.parametrize("weighted", [False, True])
def test_every_known_group_gets_the_same_mean(mixed_parts, weighted):
    train, validation, _ = mixed_parts
    weight = np.exp(train.features[:, 0] * train.group) if weighted else np.ones(len(train))
    given = train.with_weights(weight) if weighted else train
    repaired = fit_chain("fairlearn", "CorrelationRemover", given, validation).repaired.features
    known = train.group != fm.UNKNOWN
    overall = np.average(train.features[known], axis=0, weights=weight[known])
    for group in range(3):
        own = train.group == group
        np.testing.assert_allclose(np.average(repaired[own], 0, weight[own]), overall, atol=1e-9)
    np.testing.assert_array_equal(repaired[~known], train.features[~known])


def test_a_group_unseen_in_train_keeps_its_features(mixed_parts):
    train, validation, test = mixed_parts
    predictor = fit_method(
        "fairlearn", "CorrelationRemover", train.take(train.group != 2), validation
    )
    unseen = test.take(test.group == 2)
    np.testing.assert_array_equal(predictor.transform(unseen).features, unseen.features)


def test_lfr_is_the_librarys_and_says_when_it_stops_early(parts):
    train, validation, test = parts
    direct = PrototypeRepresentationLearner(
        n_prototypes=3, reconstruct_weight=0.01 / 5, fairness_weight=2.0, max_iter=4, random_state=0
    ).fit(train.features, train.y, sensitive_features=train.group)
    classifier = LogisticRegression().fit(direct.transform(train.features), train.y)
    expected = {
        False: classifier.predict_proba(direct.transform(test.features))[:, 1],
        True: direct.predict_proba(test.features)[:, 1],
    }
    for own, score in expected.items():
        fitted = fit_chain(
            "fairlearn", "LFR", train, validation, prototypes=3, max_iter=4, own_predictions=own
        )
        np.testing.assert_allclose(fitted.predictor.predict(test).score, score, atol=1e-9, rtol=0)
        assert "raise max_iter" in flags_of(fitted)["not_converged"]


def test_lfr_fits_on_a_sample_of_known_groups_and_counts_evaluations(mixed_parts):
    from fairml.backends.fairlearn.representation import sample

    train, validation, _ = mixed_parts
    drawn = sample(train, 200)
    assert len(drawn) == 200 and set(drawn.group) == {0, 1, 2}
    options = {"prototypes": 2, "max_iter": 1, "max_rows": 200, "own_predictions": True}
    # One iteration takes two gradients, each of 2 * 5 + 2 + 5 differences and the loss itself.
    assert fit_method("fairlearn", "LFR", train, validation, **options).method.evaluations >= 36


def test_lfr_refuses_weights(parts):
    train, validation, _ = parts
    with pytest.raises(FairMLError, match="no sample weights"):
        fit_method("fairlearn", "LFR", train.with_weights(np.ones(len(train))), validation)
