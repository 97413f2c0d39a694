import pickle
import subprocess
import sys

import numpy as np
import pytest
from fairlearn.adversarial import AdversarialFairnessClassifier
from support import fit_method, planted_rows

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module", autouse=True)
def keras():
    return pytest.importorskip("keras")


def fit(train, **arguments):
    return fit_method("fairlearn", "AdversarialDebiasing", train, None, **arguments)


def gap(values, rows):
    return values[rows.group == 0].mean() - values[rows.group == 1].mean()


@pytest.mark.parametrize("constraint", ["demographic_parity", "equalized_odds"])
def test_scores_are_the_librarys(keras, parts, constraint):
    train, _, test = parts
    start = keras.initializers.GlorotNormal(keras.random.SeedGenerator(0))
    predictor, adversary = (
        keras.Sequential(
            [
                keras.layers.Dense(units, kind, kernel_initializer=start),
                keras.layers.Dense(1, "sigmoid", kernel_initializer=start),
            ]
        )
        for units, kind in [(8, "relu"), (16, "tanh")]
    )
    fast, slow = (
        keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(rate, 24), beta_1=0.5)
        for rate in (0.01, 0.001)
    )
    steps = {"epochs": 2, "batch_size": 100}
    direct = AdversarialFairnessClassifier(
        backend="tensorflow",
        predictor_model=predictor,
        adversary_model=adversary,
        predictor_optimizer=slow,
        adversary_optimizer=fast,
        constraints=constraint,
        alpha=2.0,
        shuffle=True,
        random_state=0,
        **steps,
    ).fit(train.features, train.y, sensitive_features=train.group)
    ours = fit(train, constraint=constraint, adversary_weight=2.0, hidden_units=8, **steps)
    for layer, expected in zip(ours.layers, predictor.get_weights(), strict=True):
        np.testing.assert_array_equal(layer, expected)
    # The library predicts in float32.
    expected = direct._raw_predict(test.features).ravel()
    np.testing.assert_allclose(ours.predict(test).score, expected, atol=1e-6)


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_the_adversary_shrinks_the_gap_and_keeps_the_signal(task):
    train, _, test = planted_rows(8000, neither=0.2, task=task)
    if task == "regression":
        # Whole numbers, which the library would take for classes.
        train, test = (rows.with_labels(np.round(100 * rows.y + 500)) for rows in (train, test))
    plain = fit(train, debias=False, epochs=6).predict(test).decision
    debiased = fit(train).predict(test).decision
    assert abs(gap(debiased, test)) < 0.4 * gap(plain, test)
    assert np.corrcoef(debiased, test.y)[0, 1] > 0.45
    assert abs(debiased.mean() - test.y.mean()) < 0.2 * test.y.std()


def test_a_saved_network_predicts_in_a_new_process_without_tensorflow(parts):
    train, _, test = parts
    predictor = fit(train, epochs=1)
    code = (
        "import pickle, sys; predictor, rows = pickle.load(sys.stdin.buffer);"
        "answer = predictor.predict(rows).score, 'tensorflow' in sys.modules;"
        "pickle.dump(answer, sys.stdout.buffer)"
    )
    given = pickle.dumps((predictor, test.with_labels(None)))
    ran = subprocess.run(
        [sys.executable, "-P", "-c", code], input=given, capture_output=True, check=True
    )
    score, imported = pickle.loads(ran.stdout)
    np.testing.assert_allclose(score, predictor.predict(test).score, atol=1e-12)
    assert not imported
