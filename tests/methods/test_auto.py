"""`mitigation auto` and the named searches, in whole studies."""

import numpy as np
import pandas as pd
import pytest
from support import planted_table, record, records, split_positions

import fairml

ROWS = 5000
VALIDATION = split_positions(ROWS)[1]
LINEAR = "classifier LogisticRegression"
PARITY = "require statistical_parity_difference in -0.12..0.12"
BLIND = "forbid protected at decision"
HIRED = 'label hired favorable "yes"'
SEX = 'protected sex privileged "male"'


@pytest.fixture(scope="module")
def people():
    random = np.random.RandomState(1)
    table = planted_table(ROWS)[["sex", "merit", "proxy", "hired"]]
    return table.assign(noise=random.normal(size=ROWS))


def run(table, study, dataset=f"{HIRED} {SEX}", backend="fairlearn"):
    text = f"dataset d {{ {dataset} }}\nexperiment e on d {{ {study} }}"
    done = fairml.run(text, data={"d": table}, backend=backend, jobs=1, cache=False)
    assert [each["reason"] for each in done.results["variants"] if each["status"] != "ok"] == []
    return done


def selected(done):
    return record(done.results, "variants", selected=True)


def decided(done, table):
    # About one split in ten misses on its test rows, so the decisions themselves are checked.
    return done.selected.predict(table, allow_failed=True)["prediction"]


def spread(values, groups):
    return np.ptp(values.groupby(groups).mean())


@pytest.mark.parametrize(("forbid", "method"), [("", "GroupShifts"), (BLIND, "FairRefit")])
def test_it_meets_two_groupings_and_a_rate_together(people, forbid, method):
    table = people.assign(age=np.where(people["merit"] + 2 * people["noise"] > 0, "old", "young"))
    study = f"protect sex, age {LINEAR} mitigation auto threshold rate 30% {PARITY} {forbid}"
    done = run(table, study, f'{HIRED} {SEX} protected age privileged "old"')
    variant = selected(done)
    assert (variant["mitigation"], variant["safe"]) == (method, True)
    assert variant["needs_group"] == (not forbid) and not variant["randomised"]
    rows = table.iloc[VALIDATION]
    hired = decided(done, rows.drop(columns=["sex", "age"]) if forbid else rows) == "yes"
    assert hired.mean() == pytest.approx(0.3, abs=0.002)
    assert max(spread(hired, rows["sex"]), spread(hired, rows["age"])) < 0.1
    assert len(records(done.results, "trade_offs", variant=variant["variant"])) > 3


@pytest.mark.parametrize("forbid", ["", BLIND])
def test_it_can_be_selected_by_a_score_metric(people, forbid):
    done = run(people, f"{LINEAR} mitigation auto {PARITY} select max roc_auc {forbid}")
    assert selected(done)["mitigation"] and selected(done)["objective"][0] > 0.75


def test_each_swept_rate_is_kept(people):
    done = run(people, f"{LINEAR} mitigation auto threshold rate sweep [20%, 60%] {PARITY}")
    found = records(done.results, "variants", mitigation="GroupShifts")
    assert [variant["qualifies"] for variant in found] == [True, True]


def test_named_group_thresholds_keep_the_rate_too(people):
    done = run(people, f"{LINEAR} mitigation GroupThresholds threshold rate 30% {PARITY}")
    assert (decided(done, people.iloc[VALIDATION]) == "yes").mean() == pytest.approx(0.3, abs=0.021)


def test_a_baseline_bound_that_conflicts_is_named_with_the_nearest_bounds(people):
    study = f"{LINEAR} mitigation auto {PARITY} require roc_auc >= baseline - 0.001"
    done = run(people, study.replace("0.12", "0.02"))
    assert done.passed is False
    gap = record(done.results, "conflicts", metric="statistical_parity_difference")
    assert gap["conflicts_with"] == ["roc_auc >= baseline - 0.001"]
    assert gap["low"] < -0.05 and gap["high"] == 0.02


def test_lots_are_drawn_for_coarse_scores_unless_forbidden(people):
    table = people.assign(band=(people["merit"] + people["proxy"] > 0) * 1)
    study = f"prediction band favorable > 0.5 mitigation auto {PARITY}"
    assert selected(run(table, study))["randomised"]
    done = run(table, f"{study} forbid random decisions")
    assert not any(variant["randomised"] for variant in done.results["variants"])


def test_an_existing_score_gets_one_threshold_where_the_group_is_forbidden(people):
    table = people.assign(points=600 + 50 * people["merit"] + 10 * people["proxy"])
    study = f"prediction points favorable > 640 mitigation auto {BLIND}"
    done = run(table, f"{study} require disparate_impact in 0.8..1.25")
    assert selected(done)["mitigation"] == "OneThreshold"
    hired = decided(done, table) == "yes"
    assert table["points"][~hired].max() < table["points"][hired].min() < 640


def test_applicants_without_a_label_count_in_the_gap(people):
    # Among the labelled alone the gap looks far smaller.
    table = people.assign(hired=people["hired"].where(people["proxy"] > 0.2))
    done = run(table, f"{LINEAR} mitigation auto {PARITY} {BLIND}")
    assert spread(decided(done, table) == "yes", table["sex"]) < 0.12


def test_estimated_groups_get_a_model_that_reads_none(people):
    male = 1 / (1 + np.exp(-2.5 * (people["proxy"] - people["proxy"].mean())))
    male = (0.5 * male + 0.5 * (people["sex"] == "male")).round(3)
    table = people.drop(columns="sex").assign(p_male=male, p_female=1 - male)
    protected = 'protected sex probabilities(male = p_male, female = p_female) privileged "male"'
    done = run(table, f"{LINEAR} mitigation auto {PARITY}", f"{HIRED} {protected}")
    assert selected(done)["mitigation"] == "FairRefit" and not selected(done)["needs_group"]


@pytest.mark.parametrize("forbid", ["", BLIND])
def test_several_classes_and_numbers(people, forbid):
    pay = people["merit"] + people["proxy"] + 0.5 * people["noise"]
    table = people.drop(columns=["hired", "noise"])
    graded = table.assign(y=pd.qcut(pay, 3, ["low", "mid", "high"]).astype(str))
    study = f"{LINEAR} mitigation auto require class_share_gap <= 0.15 {forbid}"
    done = run(graded, study, f"label y multiclass {SEX}", "aif360")
    assert spread(decided(done, graded) == "high", graded["sex"]) < 0.15
    assert (decided(done, graded) == graded["y"]).mean() > 0.55

    paid = table.assign(y=50 + 10 * pay)
    study = f"regressor Ridge mitigation auto require mean_ratio in 0.92..1.08 {forbid}"
    done, rows = run(paid, study, f"label y continuous {SEX}"), paid.iloc[VALIDATION]
    means = decided(done, rows).groupby(rows["sex"]).mean()
    assert 0.93 < means["female"] / means["male"] < 0.97


def test_too_few_rows_for_a_margin_are_flagged(people):
    tight = "require statistical_parity_difference in -0.03..0.03"
    variant = selected(run(people.head(800), f"{LINEAR} mitigation auto {tight}"))
    assert variant["safe"] is False
    assert [flag["code"] for flag in variant["flags"]] == ["thin_margin"]


def test_drop_features_finds_the_proxy_and_lists_what_it_tried(people):
    done = run(people, f"{LINEAR} mitigation DropFeatures(up_to = 2) {PARITY} {BLIND}")
    tried = pd.DataFrame(record(done.results, "details", title="Features dropped")["records"])
    assert len(tried) == 1 + 3 + 2
    assert not tried.set_index("dropped")["within bounds"][["nothing", "noise", "merit"]].any()
    assert decided(done, people).equals(decided(done, people.assign(proxy=0.0)))
    assert not decided(done, people).equals(decided(done, people.assign(merit=0.0)))


@pytest.mark.parametrize("forbid", ["", BLIND])
def test_a_search_is_not_safe_on_the_few_rows_of_the_latest_period(people, forbid):
    # Each row of wave 2 has a twin of the other sex, so its gap is small but its interval wide.
    twins = people.iloc[VALIDATION[:15]]
    table = people.assign(wave=1)
    for place, sex in enumerate(["male", "female"]):
        rows = table.index[VALIDATION[15 * place : 15 * place + 15]]
        table.loc[rows, list(twins)] = twins.assign(sex=sex).set_axis(rows)
        table.loc[rows, "wave"] = 2
    study = f"{LINEAR} mitigation auto {PARITY.replace('0.12', '0.25')} {forbid}"
    dataset = f"{HIRED} {SEX} drop wave"
    method = "FairRefit" if forbid else "GroupShifts"
    by_period, whole = (
        record(run(table, f"{study} {over}", dataset).results, "variants", mitigation=method)
        for over in ("over wave", "")
    )
    assert (by_period["qualifies"], by_period["safe"], whole["safe"]) == (True, False, True)


def test_the_advice_names_the_period_in_which_alone_a_search_misses(people, tmp_path):
    # Wave 2 holds the best men and the worst women.
    ranked = people.iloc[VALIDATION].sort_values("merit")
    men, women = (ranked.index[ranked["sex"] == sex] for sex in ("male", "female"))
    table = people.assign(wave=1 + people.index.isin([*men[-20:], *women[:20]]))
    done = run(table, f"{LINEAR} mitigation auto {PARITY} over wave", f"{HIRED} {SEX} drop wave")
    done.save(tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "as a whole, and misses only in wave 2" in page
    assert "found none either" not in page and "nearest that can be met" not in page
