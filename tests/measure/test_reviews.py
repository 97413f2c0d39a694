"""What a reviewer asks after the raw gap, against pandas, statsmodels and Fairlearn."""

import runpy

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from fairlearn.metrics import equalized_odds_ratio
from measure.cases import audit, counted, random_table, selections, value
from sklearn.metrics import recall_score
from support import BACKENDS, SAMPLES, record, records, run_model

from fairml.errors import FairMLError

SIDES = 'protected g privileged "a"'
MADE = runpy.run_path(SAMPLES / "data" / "make_reviews.py")


def sample(name, folder):
    text = (SAMPLES / f"{name}.fairml").read_text(encoding="utf-8")
    return run_model(text.replace('"data/', f'"{SAMPLES.as_posix()}/data/'), folder)


def assert_same_tables(first, second, *names):
    for name in names:
        got, expected = pd.DataFrame(first[name]), pd.DataFrame(second[name])
        assert len(got)
        pd.testing.assert_frame_equal(got, expected[got.columns], atol=1e-7, rtol=1e-7)


@pytest.mark.parametrize("name", ["mortgages", "salaries", "funnel"])
def test_the_sample_data_is_what_its_script_writes(name):
    stored = pd.read_csv(SAMPLES / "data" / f"{name}.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(MADE[name](), stored)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_ratios_and_the_standardised_difference_of_decisions(tmp_path, backend):
    table = random_table(groups=["a", "b"])
    clauses = """prediction s favorable > 0.5 metrics odds_ratio, true_positive_rate_ratio,
        equalized_odds_ratio, standardized_mean_difference"""
    results = audit(tmp_path, table, f"label y favorable 1 {SIDES}", clauses, backend)
    rate, recall = table.groupby("g").p.mean(), table[table.y == 1].groupby("g").p.mean()
    odds, scores = rate / (1 - rate), table.groupby("g").s
    pooled = np.sqrt(((scores.size() - 1) * scores.var()).sum() / (len(table) - 2))
    assert [found["value"] for found in results["measures"]] == pytest.approx(
        [
            odds.b / odds.a,
            recall.b / recall.a,
            equalized_odds_ratio(table.y, table.p, sensitive_features=table.g),
            (scores.mean().b - scores.mean().a) / pooled,
        ]
    )


def test_numeric_predictions_and_their_recall_in_quantile_bins(tmp_path):
    table = random_table(groups=["a", "b"]).assign(y=lambda t: t.w + t.s, guess=lambda t: t.w * 1.2)
    clauses = "prediction guess metrics mean_squared_error_ratio, median_ratio, rms_tpr_gap"
    results = audit(tmp_path, table, f"label y continuous {SIDES}", clauses)
    errors = ((table.guess - table.y) ** 2).groupby(table.g).mean()
    medians = table.groupby("g").guess.median()
    edges = [-np.inf, *table.y.quantile([0.25, 0.5, 0.75]), np.inf]
    label, guess = (pd.cut(table[name], edges, labels=False) for name in ("y", "guess"))
    right = label == guess
    gaps = right.groupby([label, table.g]).mean().unstack().sub(right.groupby(label).mean(), axis=0)
    assert [found["value"] for found in results["measures"]] == pytest.approx(
        [errors.b / errors.a, medians.b / medians.a, np.sqrt((gaps.abs().sum(axis=1) ** 2).mean())]
    )


def test_predicted_classes_give_each_groups_recall_and_shares(tmp_path):
    random, names = np.random.default_rng(0), ["high", "low", "mid"]
    table = pd.DataFrame({"g": random.choice(list("ab"), 300), "y": random.choice(names, 300)})
    table["guess"] = table.y.where(random.random(300) < 0.6, random.choice(names, 300)).str.upper()
    results = audit(tmp_path, table, f"label y multiclass {SIDES}", "prediction guess")
    for group, rows in table.groupby("g"):
        found = pd.DataFrame(records(results, "classes", group=group)).set_index("label").loc[names]
        guess = rows.guess.str.lower()
        assert list(found.recall) == pytest.approx(recall_score(rows.y, guess, average=None))
        assert list(found.share) == pytest.approx(list(guess.value_counts(normalize=True)[names]))
        assert list(found.rows) == list(rows.y.value_counts()[names])
    table.loc[7, "guess"] = "top"
    with pytest.raises(FairMLError, match=r'line 9.*"top" is no class'):
        audit(tmp_path, table, f"label y multiclass {SIDES}", "prediction guess")


@pytest.mark.parametrize(
    ("test", "selected"),
    [
        ("top 3", [8, 9]),
        ("bottom 2", [1, 2]),
        ("bottom 30%", [1, 2, 3]),
        ("top 1", []),
        ("top 99", range(10)),
    ],
)
def test_the_top_or_bottom_by_number_or_share(tmp_path, test, selected):
    table = pd.DataFrame({"g": list("aaabbbbbbb"), "s": [1, 2, 3, 4, 5, 6, 7, 8, 9, 9]})
    results = audit(tmp_path, table, "protected g", f"prediction s favorable {test}")
    expected = table.s.isin(selected).groupby(table.g).sum()
    assert [group["favorable"] for group in results["groups"]] == list(expected)


@pytest.mark.parametrize(
    "clauses",
    [
        "prediction s favorable > 0.5 metrics disparate_impact, accuracy_ratio(within = job)",
        "prediction s favorable above median metrics disparate_impact",
        "prediction s favorable top 301 metrics disparate_impact controls job",
        "prediction s favorable > 0.5 metrics disparate_impact over job",
    ],
)
def test_a_table_of_counts_gives_what_one_person_per_line_does(tmp_path, clauses):
    people = random_table(900).assign(s=lambda t: t.s.round(1), w=lambda t: np.ceil(t.w))
    counts = people.value_counts().rename("n").reset_index()
    dataset = f"label y favorable 1 {SIDES} weight w"
    listed, tallied = (
        audit(tmp_path, table, f"{dataset} {more}", clauses)
        for table, more in ((people, ""), (counts, "frequency n"))
    )
    extra = [name for name in ("strata", "adjustments", "controls", "periods") if listed[name]]
    assert_same_tables(tallied, listed, "measures", "groups", "calibration", *extra)


def test_the_fair_lending_sample_against_statsmodels(tmp_path):
    results, table = sample("fair_lending", tmp_path), MADE["mortgages"]()
    table["approved"] = (table.decision == "approved").astype(int)
    for group in ("Black", "Hispanic"):
        rows = table[table.race.isin(["White", group])].assign(member=lambda t: t.race != "White")
        formula = "approved ~ member + debt_to_income + loan_to_value + history"
        fit = smf.logit(formula, rows).fit(disp=0)
        found = record(results, "adjustments", group=group)
        assert found["odds_ratio"]["value"] == pytest.approx(np.exp(fit.params["member[T.True]"]))
        walk = [step["explained"] for step in records(results, "controls", group=group)]
        assert found["raw"] == pytest.approx(rows.groupby("member").approved.mean().diff()[True])
        assert found["raw"] - sum(walk) == pytest.approx(found["value"])
        assert (found["p_adjusted"] < 0.05) == (group == "Black")


def test_the_pay_sample_finds_the_planted_gap_and_a_control_can_be_a_proxy(tmp_path):
    results = sample("pay_equity", tmp_path)
    found = record(results, "measures", metric="adjusted_difference")
    assert found["low"] < -1500 < found["high"] < 0
    assert (found["harmed"], [step["proxy"] for step in results["controls"]]) == (
        ["female"],
        [0] * 3,
    )
    table = MADE["salaries"]().assign(g=lambda t: t.sex.map({"male": "a", "female": "b"}))
    table["part_time"] = (table.g == "b") ^ (np.arange(len(table)) % 8 == 0)
    results = audit(
        tmp_path, table, f"label salary continuous {SIDES}", "controls part_time, years"
    )
    assert [step["control"] for step in records(results, "controls", proxy=True)] == ["part_time"]


def test_the_funnel_sample_passes_as_a_whole_and_fails_in_its_latest_month(tmp_path):
    results, table = sample("monitored_funnel", tmp_path), MADE["funnel"]()
    reached = table[table.interviewed == "yes"]
    rates = (reached.offered == "yes").groupby([reached.applied.str[:7], reached.sex]).mean()
    expected = (rates[:, "female"] / rates[:, "male"]).to_dict()
    found = records(results, "periods", classifier="offered")
    assert {each["period"]: each["value"] for each in found} == pytest.approx(expected)
    assert [each["latest"] for each in found] == [False] * 5 + [True]
    checks = records(results, "requirements", classifier="offered")
    assert [(each["period"], each["met"]) for each in checks] == [(None, True), ("2026-06", False)]
    assert results["passed"] is False


def test_periods_and_stages_stream_across_files(tmp_path):
    table = MADE["funnel"]().sample(900, random_state=0).sort_values("interviewed")
    table.iloc[::50, 0] = ""
    for index, rows in enumerate(np.split(np.arange(900), [100, 600])):
        table.iloc[rows].to_csv(tmp_path / f"part{index}.csv", index=False)
    model = """dataset d { source "part*.csv" protected sex privileged "male" }
        audit a on d { prediction offered favorable "yes" among interviewed == "yes"
          over quarter(applied) require disparate_impact >= 0.8 metrics disparate_impact %s }"""
    streamed = run_model(model % "", tmp_path)
    whole = run_model(model % ", standardized_mean_difference", tmp_path)
    whole["periods"] = records(whole, "periods", metric="disparate_impact")
    assert_same_tables(streamed, whole, "periods", "requirements", "groups")
    assert [(each["period"], each["latest"]) for each in streamed["periods"]] == [
        ("2026-Q1", False),
        ("2026-Q2", True),
        ("(unknown)", False),
    ]


@pytest.mark.parametrize(
    "names", [(9, 10), ("wave 9", "wave 10"), ("2025-Q4", "2026-Q1"), ("March", "April")]
)
def test_the_latest_value_of_a_plain_column_is_never_a_guess(tmp_path, names):
    even, uneven = selections(a=(500, 1000), b=(500, 1000)), selections(a=(50, 100), b=(20, 100))
    table = pd.concat([even.assign(batch=names[0]), uneven.assign(batch=names[1])])
    clauses = "prediction p favorable 1 over batch require disparate_impact >= 0.8"
    if "March" in names:
        with pytest.raises(FairMLError, match="have no order"):
            audit(tmp_path, table, SIDES, clauses)
    else:
        found = record(audit(tmp_path, table, SIDES, clauses), "requirements", met=False)
        assert (found["period"], found["value"]) == (str(names[1]), 0.4)


def test_a_few_rows_of_a_new_period_do_not_hide_the_one_before(tmp_path):
    months = [((1500, 3000), (1500, 3000)), ((150, 300), (75, 300)), ((2, 3), (2, 3))]
    table = pd.concat(selections(a=a, b=b).assign(batch=n) for n, (a, b) in enumerate(months))
    clauses = "prediction p favorable 1 over batch require disparate_impact >= 0.8"
    checks = audit(tmp_path, table, SIDES, clauses)["requirements"]
    assert {each["period"]: each["met"] for each in checks} == {None: True, "2": True, "1": False}


def test_a_stage_that_nobody_reaches_is_an_error(tmp_path):
    with pytest.raises(FairMLError, match="No row meets `among p > 3`"):
        audit(
            tmp_path, selections(a=(1, 2), b=(1, 2)), SIDES, "prediction p favorable 1 among p > 3"
        )


@pytest.mark.parametrize("weight", ["", "weight w"])
def test_estimated_groups_get_both_estimates_and_the_worse_one_decides(tmp_path, weight):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.dirichlet([0.5, 0.4, 0.3], 6000), columns=list("abc"))
    group = (random.random(6000)[:, None] > table.cumsum(axis=1).to_numpy()).sum(axis=1)
    table["p"] = (random.random(6000) < np.array([0.7, 0.5, 0.68])[group]).astype(int)
    table["w"] = random.uniform(0.5, 2, 6000) if weight else 1.0
    dataset = f'protected g probabilities(a = a, b = b, c = c) privileged "a" {weight}'
    clauses = "prediction p favorable 1 require disparate_impact in 0.8..1.25"
    results = audit(tmp_path, table, dataset, clauses)
    linear = smf.wls("p ~ 0 + a + b + c", table, weights=table.w).fit().params
    weighted = {name: np.average(table.p, weights=table[name] * table.w) for name in "abc"}
    found = record(results, "requirements", group="b")
    assert found["weighted"]["value"] == pytest.approx(weighted["b"] / weighted["a"])
    assert found["weighted"]["value"] > 0.8
    assert found["value"] == found["least_squares"]["value"] == pytest.approx(linear.b / linear.a)
    assert (found["low"], found["high"]) == (
        found["least_squares"]["low"],
        found["weighted"]["high"],
    )
    assert not found["met"]
    for name in "abc":
        shown = record(results, "groups", group=name)
        assert shown["rows"] == round(table[name].sum())
        assert shown["selection_rate"] == pytest.approx(linear[name])


def test_labels_do_not_change_an_estimated_selection_rate(tmp_path):
    table = random_table(60).assign(a=lambda t: t.w / 3, b=lambda t: 1 - t.w / 3).drop(columns="g")
    table["y"] = (table.a > 0.5).astype(int)
    dataset = 'label y favorable 1 protected g probabilities(a = a, b = b) privileged "a"'
    results = audit(tmp_path, table, dataset, "prediction p favorable 1 metrics disparate_impact")
    linear = smf.ols("p ~ 0 + a + b", table).fit().params
    found = record(results, "measures")["least_squares"]["value"]
    assert found == pytest.approx(linear.b / linear.a)


def test_probabilities_that_are_the_same_for_all_show_no_parity(tmp_path):
    table = selections(x=(30, 100)).assign(a=0.6, b=0.4).drop(columns="g")
    dataset = 'protected g probabilities(a = a, b = b) privileged "a"'
    results = audit(
        tmp_path, table, dataset, "prediction p favorable 1 require disparate_impact >= 0.8"
    )
    assert "too little" in record(results, "requirements")["reason"]
    assert results["passed"] is False
    assert "within" not in [group["verdict"] for group in results["groups"]]


def test_agreement_on_a_few_rows_does_not_show_that_two_models_are_equal(tmp_path):
    table = random_table(40).assign(same=lambda t: t.p)
    clauses = """prediction p favorable 1 prediction same favorable 1
        require accuracy >= baseline - 0.01 with confidence"""
    results = audit(tmp_path, table, f"label y favorable 1 {SIDES}", clauses)
    assert [each["verdict"] for each in results["requirements"]] == ["within", "inconclusive"]


def test_a_bound_follows_the_first_prediction_and_is_judged_on_the_paired_change(tmp_path):
    # The two differ on 16 of 4,000 rows, so their own intervals are far wider than the change's.
    same = {(g, y, p, p): n for g in "ab" for y in (0, 1) for p, n in ((y, 696), (1 - y, 300))}
    table = counted(["g", "y", "old", "new"], same | {("a", 1, 1, 0): 10, ("b", 1, 0, 1): 6})
    table["poor"] = np.where(np.arange(len(table)) % 10, table.old, 1 - table.old)
    clauses = """prediction old favorable 1 prediction new favorable 1 prediction poor favorable 1
        require accuracy >= baseline - 0.005 with confidence"""
    results = audit(tmp_path, table, f"label y favorable 1 {SIDES}", clauses)
    assert [variant["passed"] for variant in results["variants"]] == [True, True, False]
    found, before = record(results, "requirements", classifier="new"), (table.old == table.y).mean()
    assert (found["baseline"], found["range"]) == (before, [pytest.approx(before - 0.005), None])
    assert found["low"] < before - 0.005
    change = (table.new == table.y).astype(int) - (table.old == table.y)
    ends = [change.mean() + z * change.sem() for z in (0, -1.96, 1.96)]
    assert list(found["change"].values()) == pytest.approx(ends, abs=3e-4)
    assert value(results, "accuracy", classifier="old") == before
