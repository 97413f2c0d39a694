"""Each metric against a row-by-row call of a library, or a calculation by hand."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from measure.cases import audit_of, counted, dataset_of, measured, random_table
from sklearn import metrics as sklearn
from support import record, records

from fairml import runtime as fm
from fairml.backends.aif360.datasets import SIDES, binary_dataset
from fairml.catalog import METRICS
from fairml.data import load
from fairml.measure import at_thresholds, of_counts


def values_of(result):
    return {found["metric"]: found["value"] for found in result.tables["measures"]}


def assert_values(table, dataset, expected, **options):
    got = values_of(measured(table, audit_of(dataset, *expected), **options))
    assert got == pytest.approx(expected, abs=1e-12)


def aif360_metric(table, weight=None):
    from aif360.metrics import ClassificationMetric

    side = (table["g"] == "a").to_numpy(int)
    truth = binary_dataset(side, table["y"], weight)
    decided = binary_dataset(side, table["p"], weight, table["s"])
    return ClassificationMetric(truth, decided, **SIDES)


@pytest.mark.parametrize("weight", [None, "w"])
def test_rates_and_two_sided_metrics_equal_aif360_row_by_row(tmp_path, weight):
    table = random_table()
    metric = aif360_metric(table, weight and table[weight])
    expected = {
        name: getattr(metric, name)()
        for name, entry in METRICS.items()
        if entry.family in ("performance", "two-sided") and hasattr(metric, name)
    }
    assert len(expected) == 26
    expected |= {
        "accuracy_difference": metric.difference(metric.accuracy),
        "accuracy_ratio": metric.ratio(metric.accuracy),
    }
    for name in ("generalized_false_positive_rate", "generalized_false_negative_rate"):
        expected[f"{name}_difference"] = metric.difference(getattr(metric, name))
    assert_values(table, dataset_of(table, tmp_path, weight=weight), expected)


@pytest.mark.parametrize("weight", [None, "w"])
def test_all_group_and_performance_metrics_equal_fairlearn_and_sklearn(tmp_path, weight):
    table = random_table()
    rows = {"y_true": table.y, "y_pred": table.p, "sample_weight": weight and table[weight]}
    groups = rows | {"sensitive_features": table.g}
    expected = {
        "demographic_parity_difference": fairlearn.demographic_parity_difference(**groups),
        "demographic_parity_ratio": fairlearn.demographic_parity_ratio(**groups),
        "equal_opportunity_gap": fairlearn.equal_opportunity_difference(**groups),
        "equalized_odds_difference": fairlearn.equalized_odds_difference(**groups),
        "balanced_accuracy": sklearn.balanced_accuracy_score(**rows),
        "f1": sklearn.f1_score(**rows),
        "roc_auc": sklearn.roc_auc_score(table.y, table.s, sample_weight=rows["sample_weight"]),
    }
    assert_values(table, dataset_of(table, tmp_path, weight=weight), expected)


def test_entropy_indices_count_a_weight_as_that_many_rows(tmp_path):
    table = random_table().assign(w=lambda t: np.ceil(t.w))
    repeated = aif360_metric(table.loc[table.index.repeat(table.w)].reset_index())
    half = fm.Metric("generalized_entropy_index", {"alpha": 0.5})
    study = audit_of(dataset_of(table, tmp_path, weight="w"), "theil_index", half.name, half)
    assert list(values_of(measured(table, study)).values()) == pytest.approx(
        [repeated.generalized_entropy_index(alpha) for alpha in (1, 2, 0.5)], abs=1e-12
    )


def test_calibration_by_hand(tmp_path):
    table = counted(
        ["g", "y", "s", "p"],
        {("a", 1, 0.8, 1): 3, ("a", 0, 0.8, 1): 1, ("b", 1, 0.25, 0): 2, ("b", 0, 0.3, 0): 2},
    )
    result = measured(table, audit_of(dataset_of(table, tmp_path), "calibration_difference"))
    assert result.value(fm.Metric("calibration_difference")) == pytest.approx(-0.225 - 0.05)
    bands = [list(band.values())[1:] for band in result.tables["calibration"]]
    assert bands == [
        ["a", "0.7-0.8", 4, pytest.approx(0.8), 0.75],
        ["b", "0.2-0.3", 4, pytest.approx(0.275), 0.5],
    ]


def test_each_groups_columns_are_those_of_its_own_rows(tmp_path):
    table = random_table()
    result = measured(table, audit_of(dataset_of(table, tmp_path, weight="w"), "roc_auc"))
    for name, rows in table.groupby("g"):
        found = record(result.tables, "groups", group=name)
        assert (found["rows"], found["favorable"]) == (len(rows), rows.p.sum())
        for column, function, judged in [
            ("roc_auc", sklearn.roc_auc_score, rows.s),
            ("precision", sklearn.precision_score, rows.p),
            ("selection_rate", fairlearn.selection_rate, rows.p),
        ]:
            assert found[column] == pytest.approx(function(rows.y, judged, sample_weight=rows.w))


ADMISSIONS = counted(
    ["g", "program", "y"],
    {
        **{("f", "medicine", 1): 120, ("f", "medicine", 0): 680},
        **{("m", "medicine", 1): 50, ("m", "medicine", 0): 150},
        **{("f", "computing", 1): 70, ("f", "computing", 0): 130},
        **{("m", "computing", 1): 360, ("m", "computing", 0): 440},
    },
)


def test_conditional_metrics_match_the_admissions_example_of_zliobaite_et_al(tmp_path):
    names = ("explainable_discrimination", "illegal_discrimination")
    metrics = [fm.Metric(name, {"within": "program"}) for name in names]
    study = audit_of(dataset_of(ADMISSIONS, tmp_path, privileged="m"), *metrics)
    result = measured(ADMISSIONS, study)
    assert list(values_of(result).values()) == pytest.approx([0.12, 0.10])
    medicine = record(result.tables, "strata", stratum="medicine", group="f")
    assert (medicine["rows"], medicine["selection_rate"], medicine["reversed"]) == (
        800,
        0.15,
        False,
    )


@pytest.mark.parametrize("privileged", ["a", None])
@pytest.mark.parametrize("times", [1, 20])
def test_a_stratum_that_contradicts_the_whole_beyond_noise_is_marked(tmp_path, privileged, times):
    table = counted(
        ["g", "job", "y"],
        {
            **{
                ("a", "easy", 1): 80,
                ("a", "easy", 0): 20,
                ("b", "easy", 1): 9,
                ("b", "easy", 0): 1,
            },
            **{
                ("a", "hard", 1): 3,
                ("a", "hard", 0): 7,
                ("b", "hard", 1): 25,
                ("b", "hard", 0): 75,
            },
        },
    )
    metric = fm.Metric("demographic_parity_difference", {"within": "job"})
    table = pd.concat([table] * times)
    result = measured(table, audit_of(dataset_of(table, tmp_path, privileged=privileged), metric))
    turned = {found["stratum"]: found["reversed"] for found in result.tables["strata"]}
    assert turned == {"easy": times > 1, "hard": False}
    assert result.value(metric) == pytest.approx(0.1)


def test_within_gives_the_worst_stratum(tmp_path):
    table = random_table()
    jobs = dict(list(table.groupby("job")))
    by_job = {
        "accuracy": {job: sklearn.accuracy_score(t.y, t.p) for job, t in jobs.items()},
        "roc_auc": {job: sklearn.roc_auc_score(t.y, t.s) for job, t in jobs.items()},
        "disparate_impact": {
            job: t.p[t.g != "a"].mean() / t.p[t.g == "a"].mean() for job, t in jobs.items()
        },
    }
    metrics = [fm.Metric(name, {"within": "job"}) for name in by_job]
    result = measured(table, audit_of(dataset_of(table, tmp_path), *metrics))
    for found, values in zip(result.tables["measures"], by_job.values(), strict=True):
        lowest = min(values, key=values.get)
        assert (found["stratum"], found["value"]) == (lowest, pytest.approx(values[lowest]))


def test_multiclass_metrics(tmp_path):
    random = np.random.RandomState(1)
    table = random_table().drop(columns="s").assign(y=random.randint(3, size=400))
    table["p"] = np.where(random.uniform(size=400) < 0.5, table.y, random.randint(3, size=400))
    recall = {"average": None}
    overall = sklearn.recall_score(table.y, table.p, **recall)
    gaps = sum(
        abs(sklearn.recall_score(t.y, t.p, **recall) - overall) for _, t in table.groupby("g")
    )
    expected = {
        "accuracy": sklearn.accuracy_score(table.y, table.p),
        "balanced_accuracy": sklearn.balanced_accuracy_score(table.y, table.p),
        "macro_f1": sklearn.f1_score(table.y, table.p, average="macro"),
        "class_share_gap": np.ptp(pd.crosstab(table.g, table.p, normalize="index"), axis=0).max(),
        "rms_tpr_gap": np.sqrt(np.mean(gaps**2)),
    }
    assert_values(table, dataset_of(table, tmp_path, task="multiclass"), expected)


def test_regression_metrics_hold_far_from_zero(tmp_path):
    random = np.random.RandomState(2)
    table = random_table().drop(columns="s").assign(y=1e7 + random.randint(50, size=400))
    table["p"] = table.y + random.normal(size=400) * np.where(table.g == "a", 2, 5)

    def error(function, rows):
        return function(rows.y, rows.p, sample_weight=rows.w)

    high, low = table[table.g == "a"], table[table.g != "a"]
    expected = {
        "mean_squared_error": error(sklearn.mean_squared_error, table),
        "mean_absolute_error": error(sklearn.mean_absolute_error, table),
        "r2": error(sklearn.r2_score, table),
        "mean_prediction_difference": np.average(low.p, weights=low.w)
        - np.average(high.p, weights=high.w),
        "mean_squared_error_difference": error(sklearn.mean_squared_error, low)
        - error(sklearn.mean_squared_error, high),
    }
    study = audit_of(dataset_of(table, tmp_path, task="regression", weight="w"), *expected)
    result = measured(table, study)
    assert values_of(result) == pytest.approx(expected, abs=1e-7)
    group = record(result.tables, "groups", group="a")
    assert group["mean_label"] == pytest.approx(np.average(high.y, weights=high.w), abs=1e-7)
    assert group["mean_prediction_low"] < group["mean_prediction"] < group["mean_prediction_high"]


def test_consistency_and_distances_equal_aif360(tmp_path):
    from aif360.metrics import BinaryLabelDatasetMetric, SampleDistortionMetric

    table = random_table(120).drop(columns=["p", "s"])
    random = np.random.RandomState(3)
    features = random.normal(size=(120, 3))
    repaired = features + random.normal(size=(120, 3)) * (table.g == "a").to_numpy()[:, None] + 0.1
    side = (table.g == "a").to_numpy(int)
    before, after = (binary_dataset(side, table.y, features=x) for x in (features, repaired))
    distortion = SampleDistortionMetric(before, after, **SIDES)
    expected = {"consistency": BinaryLabelDatasetMetric(after).consistency()[0]}
    for kind in ("euclidean", "manhattan", "mahalanobis"):
        average = getattr(distortion, f"average_{kind}_distance")
        expected[f"mean_{kind}_distance"] = average()
        expected[f"mean_{kind}_distance_difference"] = distortion.difference(average)
    assert_values(
        table, dataset_of(table, tmp_path), expected, features=features, repaired=repaired
    )


def test_consistency_shares_ties_between_identical_rows(tmp_path):
    # Of a row's 9 twins, 5 agree for the 6 favourable rows and 3 for the 4 others.
    table = pd.DataFrame({"g": list("ab") * 5, "y": [1] * 6 + [0] * 4})
    expected = {"consistency": 0.6 * (1 + 4 * 5 / 9) / 5 + 0.4 * (1 + 4 * 3 / 9) / 5}
    assert_values(table, dataset_of(table, tmp_path), expected, features=np.zeros((10, 1)))


def test_repaired_labels_and_weights_replace_the_datas(tmp_path):
    table = counted(["g", "y"], {("a", 1): 2, ("b", 0): 2})
    label, weight = np.array([1, 0, 1, 0]), np.array([3.0, 1, 1, 1])
    expected = {"statistical_parity_difference": 1 / 2 - 3 / 4}
    assert_values(table, dataset_of(table, tmp_path), expected, label=label, weight=weight)


def test_thresholds_in_any_order_match_one_call_each(tmp_path):
    table = random_table()
    table.loc[:20, "g"] = None
    study = audit_of(dataset_of(table, tmp_path, weight="w"), "demographic_parity_difference")
    cutoffs = [0.7, 0.3, 0.5, 0.3, 0.45]
    known = table.dropna()
    expected = [
        fairlearn.demographic_parity_difference(
            known.y, known.s > cutoff, sensitive_features=known.g, sample_weight=known.w
        )
        for cutoff in cutoffs
    ]
    data, everyone = load(study.dataset), np.arange(len(table))
    got = at_thresholds(study.metrics[0], data, everyone, table.s.to_numpy(), cutoffs, study)
    assert got == pytest.approx(expected)
    curves = measured(table, study).tables
    assert [records(curves, "curves", cutoff=c)[0]["value"] for c in cutoffs] == pytest.approx(
        expected
    )


def test_a_metric_of_bare_counts_keeps_leading_axes():
    one = np.array([[[3, 1], [1, 3]], [[4, 0], [3, 1]]])
    got = of_counts(fm.Metric("disparate_impact"), np.stack([one, one[::-1]]), np.array([1, 0]))
    assert got == pytest.approx([0.25, 4])
