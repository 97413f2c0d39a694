"""The methods whose arguments and results must survive the way from a model and back."""

import pickle
import subprocess
import sys

import pytest
from numpy.testing import assert_array_equal
from support import fairml, fit_method, planted_model, record, records, run_model


def test_analyses_reach_the_results(tmp_path):
    study = """
        classifier LogisticRegression
        analyze SubgroupScan(over = [sex, region], restarts = 2)
        analyze SubgroupAudit
    """
    results = run_model(planted_model(tmp_path, study, "reveal sex"), tmp_path, "aif360")
    scan, audit = records(results, "details", split="test")
    assert scan["title"].startswith("Subgroup whose scores")
    (found,) = audit["records"]
    assert found["groups"] == "female"
    recall = record(results, "groups", split="test", group="female")["recall"]
    assert found["true positive rate"] == pytest.approx(recall)


@pytest.mark.parametrize(
    ("mitigation", "message"),
    [
        ("RejectOption(lowest = 0.7, highest = 0.3)", "lowest must lie below highest"),
        ("OptimizedPreprocessing(costs = [region, 1])", "Entry 1 of costs"),
    ],
)
def test_conflicting_arguments_fail_the_check(tmp_path, mitigation, message):
    model = tmp_path / "model.fairml"
    study = f"classifier LogisticRegression mitigation {mitigation}"
    model.write_text(planted_model(tmp_path, study))
    checked = fairml("check", model)
    assert checked.exit_code == 2
    assert message in checked.output


@pytest.mark.heavy
def test_costs_in_a_model_and_explanations_run(tmp_path):
    pytest.importorskip("cvxpy")
    pytest.importorskip("lime")
    study = """
        classifier LogisticRegression
        mitigation OptimizedPreprocessing(costs = [[region, ["south", "east", "north"], [1, 3], 2]])
        analyze Explain(rows = 3, features = 1, samples = 1000)
    """
    results = run_model(planted_model(tmp_path, study), tmp_path, "aif360")
    gaps = records(results, "measures", split="train", metric="statistical_parity_difference")
    before, after = (abs(gap["value"]) for gap in gaps)
    assert after < 0.1 < 0.2 < before
    explanations = records(results, "details", title="What drives row 3")
    assert ["merit" in each["records"][0]["condition"] for each in explanations] == [True, True]


@pytest.mark.heavy
def test_a_saved_network_predicts_where_tensorflow_is_absent(parts):
    pytest.importorskip("tensorflow")
    train, validation, test = parts
    network = fit_method("aif360", "AdversarialDebiasing", train, validation, epochs=3)
    code = (
        "import pickle, sys\n"
        "sys.modules['tensorflow'] = None\n"
        "network, rows = pickle.load(sys.stdin.buffer)\n"
        "pickle.dump(network.predict(rows).score, sys.stdout.buffer)\n"
    )
    saved = pickle.dumps((network, test.with_labels(None)))
    done = subprocess.run(
        [sys.executable, "-c", code], input=saved, capture_output=True, check=True
    )
    assert_array_equal(pickle.loads(done.stdout), network.predict(test).score)
