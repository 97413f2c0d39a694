import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import planted_table, run_model

import fairml
from fairml.errors import FairMLError

LINEAR = "classifier LogisticRegression select max accuracy"
NEW = planted_table(400, seed=1)
ROWS = NEW.drop(columns="hired")


def test_scikit_learns_tools_take_it_also_with_derive(fitted):
    model = fitted(LINEAR, "derive strong = merit > 1")
    expected = model.predict(ROWS)
    estimator = pickle.loads(pickle.dumps(model.as_sklearn()))
    assert is_classifier(estimator)
    lowered = FunctionTransformer(lambda table: table.rename(columns=str.lower))
    pipeline = clone(make_pipeline(lowered, estimator)).fit(ROWS, NEW.hired)
    assert list(pipeline.predict(ROWS.rename(columns=str.upper))) == list(expected.prediction)
    importance = permutation_importance(estimator, ROWS, NEW.hired, n_repeats=1, random_state=0)
    assert ROWS.columns[importance.importances_mean.argmax()] == "merit"
    with pytest.raises(FairMLError, match="not an array"):
        estimator.predict(ROWS.to_numpy())


def test_probabilities_follow_the_sorted_classes(tmp_path):
    table = planted_table().replace({"hired": {"yes": "accept", "no": "reject"}})
    table.to_csv(tmp_path / "people.csv", index=False)
    dataset = 'source "people.csv" label hired favorable "accept" protected sex'
    run_model(f"dataset d {{ {dataset} }} experiment e on d {{ {LINEAR} }}", tmp_path)
    model = fairml.load(tmp_path / "out")
    estimator, score = model.as_sklearn(), model.predict(table).score
    assert list(estimator.classes_) == ["accept", "reject"]
    assert estimator.predict_proba(table)[:, 0] == pytest.approx(score.to_numpy())
    expected = roc_auc_score(table.hired == "accept", score)
    assert get_scorer("roc_auc")(estimator, table, table.hired) == pytest.approx(expected)


def test_a_regressor_is_one(tmp_path):
    planted_table().to_csv(tmp_path / "people.csv", index=False)
    dataset = 'source "people.csv" label merit continuous protected sex'
    study = "regressor LinearRegression select max r2"
    run_model(f"dataset d {{ {dataset} }} experiment e on d {{ {study} }}", tmp_path)
    estimator = fairml.load(tmp_path / "out").as_sklearn()
    assert is_regressor(estimator)
    errors = estimator.predict(NEW) - NEW.merit
    assert estimator.score(NEW, NEW.merit) == pytest.approx(
        1 - np.mean(errors**2) / NEW.merit.var(ddof=0)
    )


@pytest.mark.heavy
def test_mlflow_logs_and_loads_it(fitted, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "runs").as_uri())
    mlflow = pytest.importorskip("mlflow")
    model = fitted(LINEAR, "derive strong = merit > 1")
    with mlflow.start_run():
        logged = mlflow.sklearn.log_model(
            model.as_sklearn(), name="model", serialization_format="pickle", pip_requirements=[]
        )
    expected = list(model.predict(ROWS).prediction)
    assert list(mlflow.sklearn.load_model(logged.model_uri).predict(ROWS)) == expected
    assert list(mlflow.pyfunc.load_model(logged.model_uri).predict(ROWS)) == expected
