from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from aif360.detectors import bias_scan
from sklearn.linear_model import LogisticRegression
from support import BACKENDS, method_function, planted_rows

from fairml import runtime as fm
from fairml.errors import FairMLError


def analyse(name, subject, backend="aif360", **arguments):
    return method_function(backend, name)(subject, **arguments)


def slighted(rows):
    """A model that knows every label's chance, but marks down group b in the south."""
    harmed = ((rows.table["g"] == "b") & (rows.table["region"] == "south")).to_numpy()
    chance = 0.3 + 0.4 * (rows.features[:, 0] > 0)
    label = (np.random.RandomState(5).uniform(size=len(rows)) < chance).astype(int)
    return rows.with_labels(label), fm.Prediction.from_scores(chance - 0.25 * harmed), harmed


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_scan_equals_the_library_and_finds_the_planted_subgroup(parts, backend):
    rows, prediction, harmed = slighted(parts[0])
    np.random.seed(7)
    (table,) = analyse("SubgroupScan", fm.Subject(rows, prediction), backend, over=["G", "region"])
    assert np.random.random() == np.random.RandomState(7).random()
    _, score = bias_scan(
        rows.table[["g", "region"]].astype(object),
        pd.Series(rows.y),
        pd.Series(prediction.score),
        overpredicted=False,
        penalty=0.5,
    )
    assert table.frame.iloc[0].to_dict() == {
        "subgroup": "g: b; region: south",
        "rows": harmed.sum(),
        "observed rate": pytest.approx(rows.y[harmed].mean()),
        "expected rate": pytest.approx(prediction.score[harmed].mean()),
        "score": pytest.approx(score, abs=1e-9),
    }


@pytest.mark.parametrize("case", ["decisions and labels", "decisions", "labels"])
def test_the_scan_works_without_scores(parts, case):
    rows, prediction, _ = slighted(parts[0])
    labels = {"decisions and labels": rows.y, "decisions": None, "labels": prediction.decision}
    subject = fm.Subject(rows.with_labels(labels[case]), fm.Prediction(prediction.decision))
    (table,) = analyse("SubgroupScan", subject, over=["g", "region"], restarts=2)
    assert table.frame.loc[0, "subgroup"] == "g: b; region: south"
    assert table.frame.loc[0, "observed rate"] == 0


def test_the_scan_cuts_numbers_at_quartiles_and_keeps_missing_values(parts):
    rows = parts[0].take(np.arange(440))
    amount = np.r_[np.arange(1.0, 401), np.full(40, np.nan)]
    rows = replace(rows, table=rows.table.assign(amount=amount), label=None)
    subject = fm.Subject(rows, fm.Prediction((amount <= 200).astype(int)))
    (table,) = analyse("SubgroupScan", subject, over="amount", restarts=1)
    assert table.frame.loc[0, "subgroup"] == "amount: 201 to 400 or (missing)"


def test_the_scan_finds_nothing_when_everyone_gets_the_same(parts):
    rows = parts[0]
    (table,) = analyse("SubgroupScan", fm.Subject(rows, fm.Prediction(np.ones(len(rows), int))))
    assert table.frame.empty


@pytest.mark.parametrize(("over", "message"), [(["town"], "cannot scan"), (["name"], "at most 50")])
def test_the_scan_refuses_unknown_and_identifying_columns(parts, over, message):
    rows, prediction, _ = slighted(parts[0])
    rows = replace(rows, table=rows.table.assign(name=[f"n{i}" for i in range(len(rows))]))
    with pytest.raises(FairMLError, match=message):
        analyse("SubgroupScan", fm.Subject(rows, prediction), over=over)


def test_the_audit_finds_the_worst_union_of_groups(parts):
    # True positive rates of 4/4, 1/4 and 2/4, so 7/12 overall. Twelve of fifteen rows count.
    group = np.repeat([0, 1, 2], 5)
    label = np.tile([1, 1, 1, 1, 0], 3)
    decision = np.array([1, 1, 1, 1, 0, 1, 0, 0, 0, 1, 1, 1, 0, 0, 0])
    rows = replace(
        parts[0].take(np.arange(15)), group=group, group_names=("a", "b", "c"), label=label
    )
    (table,) = analyse("SubgroupAudit", fm.Subject(rows, fm.Prediction(decision)))
    assert table.frame.iloc[0].to_dict() == {
        "groups": "b, c",
        "rows": 8,
        "true positive rate": pytest.approx(3 / 8),
        "overall": pytest.approx(7 / 12),
        "violation": pytest.approx((7 / 12 - 3 / 8) * 8 / 15),
    }
    for decided, text in ((label, "No decision differs"), (np.ones(15, int), "the same true pos")):
        (table,) = analyse("SubgroupAudit", fm.Subject(rows, fm.Prediction(decided)))
        assert table.frame.empty
        assert text in table.text


@pytest.fixture
def explained():
    pytest.importorskip("lime")
    train, _, test = planted_rows(1500)
    model = LogisticRegression().fit(train.features, train.y)

    def encode(table):
        north = (table["region"] == "north").to_numpy()
        features = np.c_[table[["merit", "proxy", "noise"]], north, ~north]
        return test.take(np.zeros(len(table), int)).with_features(features)

    predictor = fm.FittedEstimator(model)
    return fm.Subject(test, predictor.predict(test), train, predictor, encode)


@pytest.mark.heavy
@pytest.mark.parametrize("backend", BACKENDS)
def test_explanations_equal_limes(explained, backend):
    from lime.lime_tabular import LimeTabularExplainer

    train, model = explained.train, explained.predictor.estimator
    # LIME draws categories in the order of their codes, so number them as they first occur.
    regions = list(train.table["region"].unique())

    def folded(rows):
        return np.c_[rows.features[:, :3], rows.table["region"].map(regions.index)]

    def chances(matrix):
        north = matrix[:, 3] == regions.index("north")
        return model.predict_proba(np.c_[matrix[:, :3], north, ~north])

    tables = analyse("Explain", explained, backend, rows=[1, 100], features=3)
    for position, table in zip([1, 100], tables, strict=True):
        direct = LimeTabularExplainer(
            folded(train),
            feature_names=["merit", "proxy", "noise", "region"],
            categorical_features=[3],
            categorical_names={3: regions},
            kernel_width=3,
            random_state=0,
        ).explain_instance(folded(explained.rows)[position], chances, num_features=3)
        conditions, effects = zip(*direct.as_list(), strict=True)
        assert tuple(table.frame["condition"]) == conditions
        assert tuple(table.frame["effect"]) == pytest.approx(effects, abs=1e-9)
        assert f"{explained.prediction.score[position]:.3f}" in table.text


@pytest.mark.heavy
def test_a_row_past_the_end_is_refused(explained):
    with pytest.raises(FairMLError, match="from 0 to 299 of this part, not 300"):
        analyse("Explain", explained, rows=[300])
