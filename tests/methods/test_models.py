"""The methods in whole models."""

import json
import runpy

import pandas as pd
import pytest
from support import SAMPLES, fairml, planted_model, planted_table, record, records, run_model


@pytest.mark.parametrize("forbid", ["", "forbid protected at decision"])
def test_auto_selects_a_variant_that_meets_the_requirement(tmp_path, forbid):
    study = f"""
        classifier LogisticRegression
        mitigation auto
        require statistical_parity_difference in -0.12..0.12
        select max accuracy
        {forbid}
    """
    results = run_model(planted_model(tmp_path, study, table=planted_table(6000)), tmp_path)
    assert {variant["status"] for variant in results["variants"]} == {"ok"}
    selected = record(results, "variants", selected=True)
    assert selected["mitigation"] and selected["qualifies"]
    assert not (forbid and selected["needs_group"])
    assert forbid or results["passed"]


def test_repairs_close_the_unexplained_gap_as_the_metric_counts_it(tmp_path):
    table = planted_table(3000)
    table["grade"] = pd.array((table["proxy"] > 0.7) * 1.0, "Float64")
    table.loc[::5, "grade"] = None
    study = """
        mitigation LocalMassaging(within = grade)
        mitigation LocalPreferentialSampling(within = grade)
        metrics illegal_discrimination(within = grade)
    """
    results = run_model(planted_model(tmp_path, study, "drop grade", table), tmp_path)
    before, *after = (found["value"] for found in records(results, "measures", split="train"))
    assert before > 0.15
    assert after == pytest.approx([0, 0], abs=0.004)
    (listing,) = (tmp_path / "out").rglob("flipped.csv")
    assert set(pd.read_csv(listing, dtype=str)["stratum"]) == {"0", "1", "(unknown)"}


@pytest.mark.slow
def test_naive_bayes_sample_reaches_the_published_figures(tmp_path, public_data, capsys):
    assert fairml("run", SAMPLES / "naive_bayes.fairml", "-o", tmp_path).exit_code == 0
    results = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))

    def mean(classifier, metric, attribute=None):
        where = {"classifier": classifier, "metric": metric, "attribute": attribute}
        return record(results, "summaries", split="test", **where)["mean"]

    published = {"ModifiedNaiveBayes": 0.813, "TwoNaiveBayes": 0.812, "LatentNaiveBayes": 0.801}
    for name, accuracy in published.items():
        assert mean(name, "accuracy") == pytest.approx(accuracy, abs=0.005)
        assert abs(mean(name, "statistical_parity_difference", "sex")) <= 0.02
    for name in ("ModifiedNaiveBayes", "TwoNaiveBayes"):
        assert mean(name, "selection_rate") == pytest.approx(mean(name, "base_rate"), abs=0.01)

    runpy.run_path(SAMPLES / "naive_bayes_table.py")["main"](tmp_path / "results.json")
    assert f"| Modified | {mean('ModifiedNaiveBayes', 'accuracy'):.3f} /" in capsys.readouterr().out


def test_the_margin_counts_units_and_not_rows(tmp_path):
    table = planted_table(1000).reset_index(names="person")
    study = "classifier LogisticRegression mitigation GroupThresholds"

    def margin(copies):
        model = planted_model(tmp_path, study, "unit person", pd.concat([table] * copies))
        details = record(run_model(model, tmp_path), "details", title="Margins for sampling error")
        return details["records"][0]["margin"]

    assert margin(4) == pytest.approx(margin(1), rel=0.15)
