"""Clauses that are each right alone, and must stay right together."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.preprocessing import CorrelationRemover
from sklearn.neighbors import NearestNeighbors
from sklearn.tree import DecisionTreeClassifier
from support import fairml, planted_model, planted_table, record, run_model, split_positions

from fairml import load
from fairml.api.comparing import choices_across
from fairml.errors import FairMLError
from fairml.saving.unfamiliar import UnfamiliarValuesWarning

TREE = "classifier DecisionTreeClassifier"
LINEAR = "classifier LogisticRegression"


def test_a_further_dataset_is_not_judged_on_rows_that_were_learnt(tmp_path):
    table = planted_table()
    text = planted_model(tmp_path, f"{TREE} scale none test on north", "features merit")
    results = run_model(text + 'dataset north extends people { where region == "north" }', tmp_path)

    train, _, test = (table.iloc[part] for part in split_positions(len(table)))
    fresh = test[test["region"] == "north"]
    tree = DecisionTreeClassifier().fit(train[["merit"]], train["hired"])
    measured = record(results, "measures", split="test on north", metric="accuracy")
    assert measured["value"] == pytest.approx(tree.score(fresh[["merit"]], fresh["hired"]))
    left_out = (table["region"] == "north").sum() - len(fresh)
    (warning,) = results["studies"][0]["warnings"]
    assert warning.startswith("`test on north` leaves out the rows that are training or validation")
    assert warning.endswith(f": {left_out}.")
    assert results["studies"][0]["splits"][-1]["seen"] == left_out


def test_a_further_dataset_of_training_rows_alone_is_refused(tmp_path):
    text = planted_model(tmp_path, f"{TREE} test on north", "split train 100%")
    with pytest.raises(FairMLError, match="nothing to test on"):
        run_model(text + 'dataset north extends people { where region == "north" }', tmp_path)


def test_other_spellings_and_unlabelled_rows_of_a_further_dataset_are_told(tmp_path):
    later = planted_table(200, seed=1)
    later = later.assign(region=later["region"].str[0], sex=later["sex"].str[0])
    later.loc[:9, "hired"] = None
    later.to_csv(tmp_path / "later.csv", index=False)
    text = planted_model(tmp_path, f"{LINEAR} test on later")
    text += 'dataset later extends people { source "later.csv" protected sex privileged "m" }'
    results = run_model(text, tmp_path)
    category, group = results["studies"][0]["warnings"]
    assert '"region" has a category that was not learnt in 200 of 200 rows' in category
    assert '"sex" has a group that was not learnt in 200 of 200 rows' in group
    accuracy = record(results, "measures", split="test on later", metric="accuracy")
    assert (accuracy["rows"], accuracy["left_out"]) == (190, {"unlabelled": 10})


def test_predict_warns_of_categories_and_groups_that_were_not_learnt(tmp_path):
    study = f"{LINEAR} mitigation GroupThresholds select min statistical_parity_difference"
    run_model(planted_model(tmp_path, study), tmp_path)
    new = planted_table(20, seed=1)
    new.loc[:2, "sex"], new.loc[3, "sex"] = "M", None
    with pytest.warns(UnfamiliarValuesWarning, match='"sex" has a group .* in 3 of 20 rows'):
        load(tmp_path / "out").predict(new)
    new.loc[0, "region"], new.loc[1, "region"] = "west", "NORTH"
    new.loc[:4, "merit"] = None
    new.to_csv(tmp_path / "new.csv", index=False)
    told = fairml("predict", tmp_path / "out", tmp_path / "new.csv").stderr
    assert '"region" has a category that was not learnt in 1 of 20 rows' in told
    assert '"merit" is missing in 5 of 20 rows' in told


def test_consistency_after_a_repair_is_among_the_repaired_neighbours(tmp_path):
    study = "mitigation CorrelationRemover metrics consistency scale none"
    results = run_model(planted_model(tmp_path, study, "features merit, proxy"), tmp_path)

    train = planted_table().iloc[split_positions(1500)[0]]
    columns = np.column_stack([train["sex"] == "male", train["merit"], train["proxy"]])
    repaired = CorrelationRemover(sensitive_feature_ids=[0]).fit_transform(columns)
    nearest = NearestNeighbors(n_neighbors=5).fit(repaired).kneighbors(repaired)[1]
    label = (train["hired"] == "yes").to_numpy(float)
    measured = record(results, "measures", mitigation="CorrelationRemover", metric="consistency")
    assert measured["value"] == pytest.approx(1 - np.abs(label - label[nearest].mean(1)).mean())


def test_a_requirement_needs_a_test_part(tmp_path):
    study, split = f"{LINEAR} require accuracy >= 0.5", "split train 70%, validation 30%"
    with pytest.raises(FairMLError, match="judged on the test part"):
        run_model(planted_model(tmp_path, study, split), tmp_path)


def test_favouring_everyone_is_trivial_where_few_labels_are_favourable(tmp_path):
    assert (planted_table()["hired"] == "yes").mean() < 0.5
    study = f"{LINEAR} threshold sweep [0, 0.5] require statistical_parity_difference in -0.1..0.1"
    results = run_model(planted_model(tmp_path, study), tmp_path)
    assert [f["code"] for f in record(results, "variants", threshold="0")["flags"]] == ["trivial"]
    assert results["passed"] is False


def test_an_audit_keeps_classes_apart_that_some_files_lack(tmp_path):
    table = planted_table().sort_values("region")
    table[:700].to_csv(tmp_path / "part1.csv", index=False)
    table[700:].to_csv(tmp_path / "part2.csv", index=False)
    text = 'dataset d { source "part*.csv" label region multiclass protected sex } audit a on d {}'
    shares = pd.crosstab(table["sex"], table["region"], normalize="index")
    measured = record(run_model(text, tmp_path), "measures", metric="class_share_gap")
    assert measured["value"] == pytest.approx((shares.max() - shares.min()).max())


def test_a_split_in_time_that_units_undo_is_told(tmp_path):
    table = planted_table().assign(day=np.arange(1500), person=np.arange(1500) % 500)
    dataset = "features merit unit person split train 70%, test 30% by day"
    (study,) = run_model(planted_model(tmp_path, LINEAR, dataset, table), tmp_path)["studies"]
    (warning,) = study["warnings"]
    # The first 350 people train, and two of each one's three rows come after day 350.
    assert "700" in warning


def test_closest_across_backends_measures_from_the_optimum_of_all_variants():
    def run(*objectives):
        select = {
            "direction": "closest",
            "metric_name": "accuracy",
            "gap_name": "equal_opportunity_gap",
        }
        common = {"study": "s", "repeat": 0, "qualifies": True}
        return {
            "studies": [{"study": "s", "rounds": 1, "select": select, "requirements": []}],
            "variants": [
                common | {"variant": str(place), "objective": each, "selected": place == 0}
                for place, each in enumerate(objectives)
            ],
        }

    # From (0.9, 0), a lies hypot(1/9, 0.02) = 0.113 away and b hypot(0.08/0.9, 0.05) = 0.102.
    # Between the two alone a would win, by 0.024 against 0.031.
    ends = [0.9, 0.3], [0.6, 0.0]
    (choice,) = choices_across({"a": run([0.80, 0.02], *ends), "b": run([0.82, 0.05], *ends)})
    assert choice["backend"] == "b"
