import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import support
from support import planted_model, planted_table, record, run_model, split_positions

import fairml
from fairml.engine.spreadsheets import csv_bytes
from fairml.errors import FairMLError

STUDY = """classifier LogisticRegression mitigation EqualizedOdds
    select min equalized_odds_difference metrics accuracy"""
DATASET = "derive strong = merit > 1 where proxy > -100"


@pytest.fixture(scope="module", params=support.BACKENDS)
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    results = run_model(planted_model(folder, STUDY, DATASET), folder, request.param)
    assert record(results, "variants", selected=True)["randomised"]
    table = planted_table()
    return folder / "out", results, table.iloc[split_positions(len(table))[2]]


def test_it_decides_as_it_did_in_the_study_in_the_users_own_labels(saved):
    folder, results, test = saved
    decided = fairml.load(folder).predict(test.drop(columns="hired"))
    measured = record(
        results, "measures", mitigation="EqualizedOdds", split="test", metric="accuracy"
    )
    assert (decided["prediction"] == test["hired"]).mean() == pytest.approx(measured["value"])


def test_one_row_at_a_time_gives_what_a_batch_gives(saved):
    folder, _, test = saved
    rows = test.drop(columns="hired").head(40)
    singly = pd.concat([fairml.load(folder).predict(rows.iloc[[i]]) for i in range(len(rows))])
    assert list(singly["prediction"]) == list(fairml.load(folder).predict(rows)["prediction"])


def test_a_new_process_needs_neither_model_nor_script_nor_data(saved, tmp_path):
    folder, _, test = saved
    (tmp_path / "kept").mkdir()
    for path in (folder / "models" / "hiring").iterdir():
        (tmp_path / "kept" / path.name).write_bytes(path.read_bytes())
    test.drop(columns="hired").to_csv(tmp_path / "new.csv", index=False)
    command = [sys.executable, "-m", "fairml", "predict", "kept", "new.csv", "-o", "out.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert len(done.stderr.splitlines()) == 1
    expected = fairml.load(folder).predict(test)["prediction"]
    assert list(pd.read_csv(tmp_path / "out.csv")["prediction"]) == list(expected)


def test_unseen_categories_and_filtered_rows_are_scored(saved):
    folder, _, test = saved
    rows = test.head(3).assign(region="west", proxy=-500)
    with pytest.warns(UserWarning, match="region"):
        predictions = fairml.load(folder).predict(rows)["prediction"]
    assert set(predictions) <= {"yes", "no"}
    assert len(predictions) == 3


def test_a_variant_that_needs_the_group_refuses_rows_without_it(saved):
    folder, _, test = saved
    with pytest.raises(FairMLError, match="no column sex"):
        fairml.load(folder).predict(test.drop(columns="sex"))


def test_other_library_versions_are_refused_with_the_command_that_refits(tmp_path):
    model = tmp_path / "model.fairml"
    model.write_text(planted_model(tmp_path, "classifier LogisticRegression select max accuracy"))
    support.fairml("run", model, "-o", tmp_path / "out")
    path = tmp_path / "out" / "models" / "hiring" / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["versions"]["scikit-learn"] = "0.1"
    path.write_text(json.dumps(manifest))
    with pytest.raises(FairMLError, match=r"scikit-learn 0\.1.*fairml run .*model\.fairml"):
        fairml.load(tmp_path / "out")


def test_predict_never_replaces_a_file_unasked(saved, tmp_path):
    folder, _, test = saved
    test.to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "mine.csv").write_text("mine")
    result = support.fairml("predict", folder, tmp_path / "new.csv", "-o", tmp_path / "mine.csv")
    assert result.exit_code == 2
    assert (tmp_path / "mine.csv").read_text() == "mine"


def test_identifiers_that_look_like_formulas_stay_text():
    frame = pd.DataFrame({"id": ["A-1", " =1+1", "-5"], "name": ["a=b", "c", None]})
    assert csv_bytes(frame).decode("utf-8-sig").splitlines() == [
        "id,name",
        "A-1,a=b",
        "' =1+1,c",
        "-5,",
    ]


def test_it_decides_the_same_however_often_it_is_asked(saved):
    folder, _, test = saved
    model, rows = fairml.load(folder), test.drop(columns="hired")
    assert model.predict(rows).equals(model.predict(rows))
    as_dicts = model.predict(rows.to_dict("records"))
    assert list(as_dicts["prediction"]) == list(model.predict(rows)["prediction"])


def test_an_empty_row_shifts_no_decision(saved, tmp_path):
    folder, _, test = saved
    rows = test.drop(columns="hired").head(20).reset_index(drop=True)
    rows.reindex([*range(5), -1, *range(5, 20)]).to_csv(tmp_path / "new.csv", index=False)
    with pytest.warns(UserWarning, match="missing"):
        decided = fairml.load(folder).predict(tmp_path / "new.csv")["prediction"]
    assert list(decided.drop(5)) == list(fairml.load(folder).predict(rows)["prediction"])


def copy_with(saved, tmp_path, edit):
    shutil.copytree(saved[0] / "models" / "hiring", tmp_path / "kept")
    path = tmp_path / "kept" / "manifest.json"
    path.write_text(json.dumps(edit(json.loads(path.read_text()))))
    saved[2].to_csv(tmp_path / "new.csv", index=False)
    return tmp_path / "kept"


def test_the_variant_of_a_failed_study_decides_only_when_told_to(saved, tmp_path):
    folder = copy_with(saved, tmp_path, lambda manifest: manifest | {"passed": False})
    model, rows = fairml.load(folder), saved[2]
    for call in (lambda: model.predict(rows), lambda: model.reasons(rows), model.as_sklearn):
        with pytest.raises(FairMLError, match="allow_failed=True"):
            call()
    assert len(model.predict(rows, allow_failed=True)) == len(rows)
    refused = support.fairml("predict", folder, tmp_path / "new.csv")
    assert refused.exit_code == 2
    assert "--allow-failed" in refused.output
    assert support.fairml("predict", folder, tmp_path / "new.csv", "--allow-failed").exit_code == 0


@pytest.mark.parametrize(
    "edit",
    [
        lambda manifest: [manifest],
        lambda manifest: manifest | {"versions": 3},
        lambda manifest: manifest | {"flags": ["trivial"]},
        lambda manifest: manifest | {"passed": "no"},
        lambda manifest: {name: value for name, value in manifest.items() if name != "passed"},
    ],
)
def test_a_damaged_manifest_is_named(saved, tmp_path, edit):
    with pytest.raises(FairMLError, match=r"manifest\.json is damaged"):
        fairml.load(copy_with(saved, tmp_path, edit))


def test_a_variant_from_a_table_holds_none_of_its_rows():
    table = planted_table().assign(applicant_id=[f"PERSON-{row}" for row in range(1500)])
    model = """dataset d { label hired favorable "yes" protected sex }
        experiment e on d { classifier LogisticRegression select max accuracy }"""
    assert b"PERSON-" not in fairml.run(model, data={"d": table}, jobs=1).selected.pickled
