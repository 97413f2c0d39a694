import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

from fairml.errors import FairMLError
from fairml.models import open_model
from fairml.spec import Label, Model, OneOf

APPROVED, REPAID = Label("decision", OneOf("approved")), Label("default", OneOf(0))
NUMBERS = ["debt", "income"]
INPUTS = [*NUMBERS, "housing"]


def given(fitted, label=APPROVED, features=None):
    return open_model(Model("prod", fitted=fitted), label, features)


def stored(path, label=APPROVED, features=None):
    return open_model(Model("prod", path), label, features)


def pipeline():
    encode = make_column_transformer((OneHotEncoder(), ["housing"]), ("passthrough", NUMBERS))
    return make_pipeline(encode, LogisticRegression(max_iter=500))


@pytest.mark.parametrize(("favourable", "place"), [("approved", 0), ("Declined", 1)])
def test_the_favourable_class_is_found_by_its_label(loans, tmp_path, favourable, place):
    fitted = pipeline().fit(loans[INPUTS], loans.decision)
    joblib.dump(fitted, tmp_path / "prod.joblib")
    output = stored(tmp_path / "prod.joblib", Label("decision", OneOf(favourable))).output(loans)
    assert output.index.equals(loans.index)
    assert output.to_numpy() == pytest.approx(fitted.predict_proba(loans[INPUTS])[:, place])


@pytest.mark.parametrize(
    ("estimator", "target", "label"),
    [
        (LinearSVC(), "decision", APPROVED),
        (LogisticRegression(), "decision", None),
        (LogisticRegression(), "housing", Label("housing", task="multiclass")),
        (LinearRegression(), "default", Label("default", task="regression")),
    ],
)
def test_otherwise_it_gives_its_class_or_number(loans, estimator, target, label):
    fitted = estimator.fit(loans[NUMBERS], loans[target])
    assert list(given(fitted, label).output(loans)) == list(fitted.predict(loans[NUMBERS]))


def test_a_model_in_another_coding_is_refused(loans):
    fitted = LogisticRegression().fit(loans[NUMBERS], loans.default)
    with pytest.raises(FairMLError, match=r'Its classes are "0", "1".*derive outcome'):
        given(fitted).output(loans)
    with pytest.raises(FairMLError, match='holds "1", "2"'):
        given(fitted, Label("rating", OneOf(1))).check_labels([1.0, 2.0])


def test_columns_without_names_are_the_features_in_their_order(loans):
    fitted = LogisticRegression().fit(loans[NUMBERS].to_numpy(), loans.decision)
    with pytest.raises(FairMLError, match="takes 2 columns"):
        given(fitted)
    expected = fitted.predict_proba(loans[NUMBERS].to_numpy())[:, 0]
    assert given(fitted, features=NUMBERS).output(loans).to_numpy() == pytest.approx(expected)


def test_a_function_that_sorts_its_rows_is_put_back_in_order(loans):
    assert given(lambda t: t.income.sort_values()).output(loans).tolist() == loans.income.tolist()


def test_only_the_columns_that_it_reads_are_needed(loans):
    assert given(lambda t: t.income - t.get("debt", 0)).narrowed(loans).columns == (
        "income",
        "debt",
    )
    whole = pipeline().fit(loans, loans.decision)
    assert set(given(whole).narrowed(loans).columns) == set(INPUTS)


@pytest.mark.parametrize(
    ("fitted", "message"),
    [
        (lambda t: np.zeros((len(t), 2)), r"shape \(600, 2\)"),
        (lambda t: [0.5], r"shape \(1,\)"),
        (lambda t: t.income * np.nan, "gives no value for"),
        (lambda t: t["age"], "failed with KeyError: 'age'"),
        (LogisticRegression(), "NotFittedError"),
        ({"model": 1}, "It is a dict"),
        (LinearRegression().fit(pd.DataFrame({"age": [1, 2]}), [1, 2]), 'fitted on "age"'),
    ],
)
def test_a_model_that_cannot_serve_is_explained(loans, fitted, message):
    with pytest.raises(FairMLError, match=message):
        given(fitted).output(loans)


def test_files_that_cannot_serve_are_explained(loans, tmp_path, monkeypatch):
    with pytest.raises(FairMLError, match="no such file"):
        stored(tmp_path / "prod.pkl")
    (tmp_path / "prod.pkl").write_text("income,debt\n1,2\n")
    with pytest.raises(FairMLError, match="cannot be opened"):
        stored(tmp_path / "prod.pkl")
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "1.2.0")
        (tmp_path / "prod.pkl").write_bytes(pickle.dumps(LogisticRegression()))
    with pytest.raises(FairMLError, match=r"saved with scikit-learn 1\.2\.0"):
        stored(tmp_path / "prod.pkl")


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["prod.json", "prod.ubj", "prod.txt"])
def test_a_booster_opens_from_its_own_file(loans, tmp_path, name):
    table = loans[INPUTS].astype({"housing": "category"})
    if name.endswith("txt"):
        fitted = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=9, verbose=-1)
        fitted.fit(table, loans.default).booster_.save_model(tmp_path / name)
    else:
        fitted = pytest.importorskip("xgboost").XGBClassifier(
            n_estimators=9, enable_categorical=True
        )
        fitted.fit(table, loans.default).save_model(tmp_path / name)
    # Without its first category, codes by position would all be off by one.
    some = loans.housing != "other"
    expected = fitted.predict_proba(table[some])[:, 0]
    for model in (stored(tmp_path / name, REPAID), given(fitted, REPAID)):
        model = pickle.loads(pickle.dumps(model))
        assert model.output(loans[some]).to_numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.heavy
@pytest.mark.parametrize("zipmap", [True, False])
def test_a_pipeline_opens_from_onnx(loans, tmp_path, zipmap):
    skl2onnx = pytest.importorskip("skl2onnx")
    table = loans[INPUTS].astype({"debt": "float32", "income": "float32", "housing": object})
    fitted = pipeline().fit(table, loans.decision)
    exported = skl2onnx.to_onnx(fitted, table, options={"zipmap": zipmap})
    (tmp_path / "prod.onnx").write_bytes(exported.SerializeToString())
    model = pickle.loads(pickle.dumps(stored(tmp_path / "prod.onnx")))
    expected = fitted.predict_proba(table)[:, 0]
    assert model.output(loans).to_numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.heavy
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_network_opens_from_onnx(loans, tmp_path):
    torch = pytest.importorskip("torch")
    rows = torch.tensor(loans[NUMBERS].to_numpy(np.float32))
    network = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Softmax(dim=1))
    torch.onnx.export(network, (rows[:1],), tmp_path / "prod.onnx", dynamo=False)
    output = stored(tmp_path / "prod.onnx", REPAID, NUMBERS).output(loans)
    assert output.to_numpy() == pytest.approx(network(rows)[:, 0].detach().numpy(), abs=1e-5)
    torch.onnx.export(network[0], (rows[:1],), tmp_path / "logits.onnx", dynamo=False)
    with pytest.raises(FairMLError, match="softmax"):
        stored(tmp_path / "logits.onnx", REPAID, NUMBERS).output(loans)
