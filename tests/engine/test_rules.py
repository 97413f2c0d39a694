"""The design's rules for trustworthy numbers, through whole models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support import (
    BACKENDS,
    planted_model,
    planted_table,
    record,
    records,
    run_model,
    split_positions,
)

from fairml.errors import FairMLError

STUDY = """
    classifier LogisticRegression
    mitigation Reweighing
    mitigation EqualizedOdds
    threshold max balanced_accuracy
    require statistical_parity_difference in -0.3..0.3
"""


def by_hand(table):
    """Scores of the plain logistic regression on validation and test, without FairML."""
    train, validation, test = split_positions(len(table))
    features = pd.get_dummies(table[["merit", "proxy", "region"]]).astype(float)
    for name in ("merit", "proxy"):
        known = features[name].iloc[train]
        features[name] = (features[name] - known.mean()) / known.std(ddof=0)
    label = (table["hired"] == "yes").to_numpy()
    model = LogisticRegression().fit(features.iloc[train], label[train])
    return [
        (model.predict_proba(features.iloc[part])[:, 1], label[part], table["sex"].to_numpy()[part])
        for part in (validation, test)
    ]


def value(results, metric, **where):
    where = {"classifier": "LogisticRegression", "mitigation": None, "split": "test"} | where
    return record(results, "measures", metric=metric, **where)["value"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_plain_classifier_equals_scikit_learn_by_hand(tmp_path, backend):
    results = run_model(planted_model(tmp_path, "classifier LogisticRegression"), tmp_path, backend)
    score, label, sex = by_hand(planted_table())[1]
    chosen = score > 0.5
    assert value(results, "accuracy") == pytest.approx((chosen == label).mean(), abs=1e-9)
    gap = chosen[sex == "female"].mean() - chosen[sex == "male"].mean()
    assert value(results, "statistical_parity_difference") == pytest.approx(gap, abs=1e-9)


@pytest.mark.parametrize("backend", BACKENDS)
def test_nothing_is_learnt_or_selected_from_the_test_rows(tmp_path, backend):
    table = planted_table()
    before = run_model(planted_model(tmp_path, STUDY, table=table), tmp_path, backend)
    test = split_positions(len(table))[2]
    table.loc[test, "hired"] = table.loc[test, "hired"].map({"yes": "no", "no": "yes"})
    after = run_model(planted_model(tmp_path, STUDY, table=table), tmp_path, backend)
    for field in ("fingerprint", "cutoff", "selected"):
        assert [v[field] for v in before["variants"]] == [v[field] for v in after["variants"]]
    assert value(after, "accuracy") == pytest.approx(1 - value(before, "accuracy"))


def test_test_features_change_nothing_on_validation(tmp_path):
    table = planted_table()
    before = run_model(planted_model(tmp_path, STUDY, table=table), tmp_path)
    table.loc[split_positions(len(table))[2], "merit"] += 50
    after = run_model(planted_model(tmp_path, STUDY, table=table), tmp_path)
    assert records(before, "measures", split="validation") == records(
        after, "measures", split="validation"
    )


@pytest.mark.parametrize("backend", BACKENDS)
def test_mitigations_leave_held_out_labels_alone_and_in_sample_is_marked(tmp_path, backend):
    study = """classifier LogisticRegression mitigation Reweighing mitigation LocalMassaging
        mitigation EqualizedOdds metrics base_rate"""
    results = run_model(planted_model(tmp_path, study), tmp_path, backend)
    for split, (_, label, _) in zip(("validation", "test"), by_hand(planted_table()), strict=True):
        found = records(results, "measures", split=split, metric="base_rate", attribute=None)
        assert [r["value"] for r in found] == pytest.approx([label.mean()] * 4)
    marked = {(r["mitigation"], r["split"]) for r in records(results, "measures", in_sample=True)}
    assert marked == {("EqualizedOdds", "validation")}


def test_results_do_not_depend_on_the_number_of_jobs(tmp_path):
    study = """classifier RandomForestClassifier(n_estimators = 5) classifier LogisticRegression
        mitigation EqualizedOdds mitigation ExponentiatedGradient(max_iter = 5)"""
    model = planted_model(tmp_path, study)
    one, two = (run_model(model, tmp_path, jobs=jobs) for jobs in (1, 2))
    assert {variant["status"] for variant in one["variants"]} == {"ok"}
    assert one["variants"] == two["variants"]
    assert one["measures"] == two["measures"]


def test_a_method_that_the_backend_lacks_is_unsupported_and_never_swapped(tmp_path):
    study = "classifier LogisticRegression mitigation RejectOption mitigation Reweighing"
    results = run_model(planted_model(tmp_path, study), tmp_path, "fairlearn")
    assert record(results, "variants", mitigation="RejectOption")["status"] == "unsupported"
    assert not records(results, "measures", mitigation="RejectOption")
    with pytest.raises(FairMLError, match=r"No mitigation.*RejectOption.*aif360"):
        run_model(
            planted_model(tmp_path, study.rpartition(" mitigation")[0]), tmp_path, "fairlearn"
        )


def test_a_failed_variant_leaves_the_others_to_finish(tmp_path):
    study = "classifier KNeighborsClassifier(n_neighbors = sweep [5, 5000])"
    results = run_model(planted_model(tmp_path, study), tmp_path)
    works, fails = records(results, "variants", kind="classifier")
    assert (works["status"], fails["status"]) == ("ok", "failed")
    assert "n_neighbors" in fails["reason"]


def test_a_trivial_variant_is_flagged_and_never_selected(tmp_path):
    study = """classifier LogisticRegression threshold sweep [0.5, 0.9999]
        require demographic_parity_difference <= 0.05"""
    results = run_model(planted_model(tmp_path, study), tmp_path)
    trivial = record(results, "variants", threshold="0.9999")
    assert value(results, "demographic_parity_difference", threshold="0.9999") <= 0.05
    assert [flag["code"] for flag in trivial["flags"]] == ["trivial"]
    assert not records(results, "variants", selected=True)
    assert results["passed"] is False


def test_a_fit_that_did_not_converge_is_flagged_in_every_variant_that_shares_it(tmp_path):
    study = "classifier LogisticRegression(max_iter = 1) mitigation EqualizedOdds"
    results = run_model(planted_model(tmp_path, study), tmp_path)
    for variant in records(results, "variants", kind="classifier"):
        assert "not_converged" in [flag["code"] for flag in variant["flags"]]


def test_weights_never_reach_a_users_class_that_ignores_them(tmp_path):
    study = "classifier sklearn.neighbors.NearestCentroid mitigation Reweighing"
    results = run_model(planted_model(tmp_path, study), tmp_path)
    failed = record(results, "variants", status="failed")
    assert failed["mitigation"] == "Reweighing"
    assert "sample weights" in failed["reason"]


def test_a_dotted_path_that_is_no_estimator_is_never_called(tmp_path):
    target = tmp_path / "made"
    study = f'classifier os.mkdir(path = "{target.as_posix()}")'
    results = run_model(planted_model(tmp_path, study), tmp_path)
    assert "not a scikit-learn estimator" in record(results, "variants", status="failed")["reason"]
    assert not target.exists()


def test_each_swept_threshold_keeps_its_own_rows(tmp_path):
    study = "classifier LogisticRegression threshold sweep [0.3, 0.6] metrics selection_rate"
    results = run_model(planted_model(tmp_path, study), tmp_path)
    score = by_hand(planted_table())[1][0]
    for threshold in (0.3, 0.6):
        found = value(results, "selection_rate", threshold=str(threshold))
        assert found == pytest.approx((score > threshold).mean())


def test_a_rate_is_met_on_validation(tmp_path):
    study = "classifier LogisticRegression threshold rate 70% metrics selection_rate"
    results = run_model(planted_model(tmp_path, study), tmp_path)
    assert value(results, "selection_rate", split="validation") == pytest.approx(0.7)


def test_a_search_takes_the_first_best_threshold_and_can_share_it(tmp_path):
    study = """classifier LogisticRegression mitigation Reweighing mitigation EqualizedOdds
        threshold max accuracy over 0.1..0.9 step 0.1 shared"""
    results = run_model(planted_model(tmp_path, study), tmp_path)
    score, label, _ = by_hand(planted_table())[0]
    grid = np.arange(1, 10) / 10
    best = grid[np.argmax([((score > cutoff) == label).mean() for cutoff in grid])]
    plain, reweighed, randomised = records(results, "variants", kind="classifier")
    assert plain["cutoff"] == reweighed["cutoff"] == best
    assert "no_threshold" in [flag["code"] for flag in randomised["flags"]]


def test_variants_that_need_the_group_can_be_ruled_out(tmp_path):
    study = """classifier LogisticRegression mitigation Reweighing mitigation ThresholdOptimizer
        select min statistical_parity_difference"""
    free = run_model(planted_model(tmp_path, study), tmp_path)
    assert record(free, "variants", selected=True)["mitigation"] == "ThresholdOptimizer"
    bound = run_model(planted_model(tmp_path, f"{study} forbid protected at decision"), tmp_path)
    assert record(bound, "variants", selected=True)["mitigation"] == "Reweighing"
    assert record(bound, "variants", needs_group=True)["mitigation"] == "ThresholdOptimizer"


def test_a_forest_keeps_to_one_thread_and_does_not_seem_to_read_the_group(tmp_path):
    model = planted_model(tmp_path, "classifier RandomForestClassifier(max_depth = 4)")
    one, many = (run_model(model, tmp_path, jobs=jobs)["variants"] for jobs in (1, 4))
    assert one == many
    assert not any(variant["needs_group"] for variant in many)


def test_a_revealed_attribute_is_needed_at_decision_time(tmp_path):
    results = run_model(
        planted_model(tmp_path, "classifier LogisticRegression", "reveal sex"), tmp_path
    )
    assert record(results, "variants", kind="classifier")["needs_group"]


def test_repeats_use_successive_seeds_and_report_mean_and_spread(tmp_path):
    study = "classifier LogisticRegression metrics accuracy select max accuracy"
    repeated = run_model(planted_model(tmp_path, f"{study} seed 4 repeat 3"), tmp_path)
    single = [
        value(run_model(planted_model(tmp_path, f"{study} seed {seed}"), tmp_path), "accuracy")
        for seed in (4, 5, 6)
    ]
    summary = record(repeated, "summaries", split="test", metric="accuracy")
    assert summary["mean"] == pytest.approx(np.mean(single))
    assert summary["spread"] == pytest.approx(np.std(single, ddof=1))
    assert [v["repeat"] for v in records(repeated, "variants", selected=True)] == [0, 1, 2]


def test_folds_test_every_row_once(tmp_path):
    model = planted_model(tmp_path, "classifier LogisticRegression", "split 4 folds")
    results = run_model(model, tmp_path)
    women = records(results, "groups", split="test", group="female")
    assert len(women) == 4
    assert sum(r["rows"] for r in women) == (planted_table()["sex"] == "female").sum()


def test_prepare_runs_in_front_of_the_unmitigated_variant_too(tmp_path):
    prepared = "prepare Reweighing classifier LogisticRegression"
    mitigated = "mitigation Reweighing classifier LogisticRegression"
    first, second = (run_model(planted_model(tmp_path, s), tmp_path) for s in (prepared, mitigated))
    assert value(first, "accuracy") == value(second, "accuracy", mitigation="Reweighing")
    assert record(first, "variants", kind="classifier")["prepare"] == "Reweighing"


def test_further_datasets_are_scored_by_the_same_fit(tmp_path):
    table = planted_table()
    table.iloc[split_positions(len(table))[2], ::-1].to_csv(tmp_path / "later.csv", index=False)
    model = planted_model(tmp_path, "classifier LogisticRegression test on later")
    results = run_model(model + 'dataset later extends people { source "later.csv" }', tmp_path)
    assert value(results, "accuracy", split="test on later") == value(results, "accuracy")
