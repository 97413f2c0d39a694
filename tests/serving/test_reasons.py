import io

import numpy as np
import pandas as pd
import pytest
import support
from scipy import special
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import planted_table, split_positions

import fairml
from fairml.errors import FairMLError
from fairml.explaining import contributions

LINEAR = "classifier LogisticRegression select max accuracy"
NUMBERS = ["merit", "proxy"]
TRAIN = planted_table().iloc[split_positions(1500)[0]]
NEW = planted_table(60, seed=1).drop(columns="hired").set_axis(range(100, 160))
PEOPLE = 'label hired favorable "yes" protected sex privileged "male"'


def by_feature(reasons):
    return reasons.pivot(index="row", columns="feature", values="contribution")


def assert_adds_up(model, rows, score=None):
    reasons = model.reasons(rows, top=None)
    totals = reasons.groupby("row").contribution.sum() + reasons.attrs["reference"]
    expected = model.predict(rows).score if score is None else score
    assert totals.to_numpy() == pytest.approx(np.asarray(expected), abs=1e-6)
    return reasons


def logistic_parts(pipeline, reference):
    """Each column's term in the log odds, scaled so that they add up to the change in score."""
    scaled = pipeline[0].transform(NEW[NUMBERS]) - pipeline[0].transform(reference)
    terms = scaled * pipeline[1].coef_[0]
    start = pipeline.decision_function(reference)[0]
    change = special.expit(start + terms.sum(axis=1)) - special.expit(start)
    return terms * (change / terms.sum(axis=1))[:, None]


def test_they_are_exact_for_a_logistic_regression(fitted):
    model = fitted(LINEAR, "features merit, proxy")
    direct = make_pipeline(StandardScaler(), LogisticRegression()).fit(TRAIN[NUMBERS], TRAIN.hired)
    expected = logistic_parts(direct, TRAIN[NUMBERS].mean().to_frame().T)
    assert by_feature(assert_adds_up(model, NEW)).to_numpy() == pytest.approx(expected, abs=1e-4)


def test_they_are_exact_for_a_linear_regression():
    study = "experiment e on d { regressor LinearRegression select max r2 }"
    model = f"dataset d {{ label merit continuous protected sex features proxy, hired }} {study}"
    reasons = fairml.run(model, data={"d": planted_table()}).selected.reasons(TRAIN[:5])
    inputs = pd.DataFrame({"hired": TRAIN.hired == "yes", "proxy": TRAIN.proxy}).astype(float)
    expected = (inputs - inputs.mean())[:5] * LinearRegression().fit(inputs, TRAIN.merit).coef_
    assert by_feature(reasons).to_numpy() == pytest.approx(expected.sort_index().to_numpy())


def test_a_refusal_starts_with_what_lowers_the_score_most(fitted):
    model = fitted(LINEAR)
    rows = [{"merit": merit, "proxy": 1 - merit / 6, "region": "north"} for merit in (-3, 3)]
    reasons = model.reasons(rows, top=2)
    assert list(reasons.columns) == ["row", "rank", "feature", "value", "contribution"]
    first = reasons[reasons["rank"] == 1]
    assert first[["row", "feature", "value"]].to_numpy().tolist() == [
        [0, "merit", -3],
        [1, "merit", 3],
    ]
    assert list(np.sign(first.contribution)) == [-1, 1]
    refusal = model.reasons({"merit": -3, "proxy": 3, "region": "north"}, top=3)
    assert "proxy" not in list(refusal.feature)


def test_a_users_pipeline_is_explained_by_its_raw_columns():
    direct = make_pipeline(StandardScaler(), LogisticRegression()).fit(TRAIN[NUMBERS], TRAIN.hired)
    study = "experiment e on d { prediction prod favorable > 0.5 select max accuracy }"
    table = planted_table(1501)
    run = fairml.run(
        f"dataset d {{ {PEOPLE} model prod }} {study}", data={"d": table}, models={"prod": direct}
    )
    expected = logistic_parts(direct, table[NUMBERS].median().to_frame().T)
    assert by_feature(assert_adds_up(run.selected, NEW)).to_numpy() == pytest.approx(expected)


def test_a_group_threshold_is_stated_where_it_decides(fitted):
    study = "classifier LogisticRegression mitigation GroupThresholds"
    model = fitted(f"{study} select min statistical_parity_difference")
    rows = planted_table(200, seed=1)
    flipped = rows.assign(sex=rows.sex.map({"male": "female", "female": "male"}))
    decides = model.predict(rows).prediction != model.predict(flipped).prediction
    stated = model.reasons(rows).query("feature == '(threshold of the group)'")
    assert decides.any()
    assert list(stated.row) == list(rows.index[decides])
    assert list(stated.value) == list(rows.sex[decides])


def test_a_random_draw_is_stated(fitted):
    study = (
        "classifier LogisticRegression mitigation ThresholdOptimizer(constraint = equalized_odds)"
    )
    model = fitted(f"{study} select min equalized_odds_difference")
    rows = planted_table(300, seed=1)
    chance = model.as_sklearn().predict_proba(rows)[:, 1]
    drawn = model.reasons(rows).query("feature == '(random draw)'")
    assert list(drawn.row) == list(np.flatnonzero((chance > 1e-9) & (chance < 1 - 1e-9))) != []
    assert set(drawn["rank"]) == {1}


def test_text_is_explained_by_word(fitted):
    table = planted_table()
    random = np.random.default_rng(0)
    tone = np.where((table.hired == "yes") ^ (random.random(1500) < 0.2), "excellent", "weak")
    table["letter"] = [f"{word} candidate {random.choice(['today', 'overall'])}" for word in tone]
    model = fitted(LINEAR, "text letter", table)
    row = {"merit": 0, "proxy": 0.8, "region": "north", "letter": "A weak candidate"}
    reasons = assert_adds_up(model, row)
    assert reasons.loc[0, ["feature", "value"]].tolist() == ["letter", "weak"]


def test_the_command_adds_them_beside_each_decision(fitted, tmp_path):
    expected = fitted(LINEAR).reasons(NEW, top=2).query("rank == 2")
    NEW.to_csv(tmp_path / "new.csv", index=False)
    done = support.fairml("predict", tmp_path / "out", tmp_path / "new.csv", "--reasons", "2")
    table = pd.read_csv(io.StringIO(done.stdout))
    assert list(table.columns[2:5]) == ["reason_1", "value_1", "contribution_1"]
    assert list(table.reason_2.dropna()) == list(expected.feature)


def test_other_models_name_the_extra_that_they_need(fitted, monkeypatch):
    monkeypatch.setattr(contributions, "find_spec", lambda name: None)
    model = fitted("classifier DecisionTreeClassifier(max_depth = 5) select max accuracy")
    with pytest.raises(FairMLError, match=r"\[shap\]"):
        model.reasons(NEW)


@pytest.mark.heavy
def test_other_models_get_shapley_values(fitted):
    pytest.importorskip("shap")
    study = "classifier RandomForestClassifier(n_estimators = 20) select max accuracy"
    model = fitted(study, "features merit, proxy")
    means = TRAIN[NUMBERS].mean()

    def score(**average):
        return model.predict(NEW.assign(**average)).score

    gains = score() - score(merit=means.merit) + score(proxy=means.proxy) - score(**means)
    found = by_feature(assert_adds_up(model, NEW)).merit
    assert found.to_numpy() == pytest.approx(gains.to_numpy() / 2, abs=1e-6)
