"""Each combination of clauses agrees with pandas, or is refused before any row is read."""

import numpy as np
import pandas as pd
import pytest
from random_models import a_year_later, random_case, written
from scipy import special
from sklearn.linear_model import LinearRegression, LogisticRegression

import fairml


def mean(rows, values):
    known = values.notna()
    return np.average(values[known].astype(float), weights=rows.weight[known])


def rate(rows):
    return mean(rows, rows.outcome)


def odds(rows):
    return rate(rows) / (1 - rate(rows))


def recall(rows):
    return rate(rows[rows.label == 1])


def adjusted_difference(worse, better):
    rows = pd.concat([worse.assign(worse=1.0), better.assign(worse=0.0)])
    terms = pd.get_dummies(rows[["worse", "debt", "job"]].fillna(""), drop_first=True).to_numpy(
        float
    )
    outcome = rows.outcome.astype(float)
    if outcome.nunique() > 2:
        return LinearRegression().fit(terms, outcome, rows.weight).coef_[0]
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    slope = model.fit(terms, outcome, rows.weight).coef_[0, 0]
    others = model.decision_function(terms) - slope * rows.worse
    return mean(rows, special.expit(others + slope) - special.expit(others))


def class_share_gap(groups):
    return max(np.ptp([mean(t, t.outcome == name) for t in groups]) for name in "abc")


OVERALL = {
    "selection_rate": rate,
    "mean_prediction": rate,
    "accuracy": lambda t: mean(t, (t.outcome == t.label).where(t.label.notna())),
    "mean_squared_error": lambda t: mean(t, (t.outcome - t.label) ** 2),
}
TWO_SIDED = {
    "disparate_impact": lambda worse, better: rate(worse) / rate(better),
    "mean_ratio": lambda worse, better: rate(worse) / rate(better),
    "mean_prediction_difference": lambda worse, better: rate(worse) - rate(better),
    "adjusted_difference": adjusted_difference,
    "odds_ratio": lambda worse, better: odds(worse) / odds(better),
    "equal_opportunity_difference": lambda worse, better: recall(worse) - recall(better),
}


ESTIMATED = {("race", "disparate_impact"), ("race", "mean_ratio")}


def estimated_ratio(rows):
    """By weighting and by least squares, whichever lies further from parity."""
    shares, outcome = rows[["p_black", "p_white"]].to_numpy(), rows.outcome.to_numpy(float)
    weighted = shares * rows[["weight"]].to_numpy()
    means = (
        outcome @ weighted / weighted.sum(axis=0),
        np.linalg.solve(weighted.T @ shares, outcome @ weighted),
    )
    return max((black / white for black, white in means), key=lambda ratio: abs(np.log(ratio)))


def expected(case, rows, metric, attribute):
    """None where this oracle has no formula."""
    if attribute is None:
        return OVERALL[metric](rows) if metric in OVERALL else None
    names = attribute.split(" * ")
    if "race" in names:
        return estimated_ratio(rows) if (attribute, metric) in ESTIMATED else None
    columns = [f"group {name}" for name in names]
    everyone = case.people if case.prediction or case.kind == "experiment" else labelled(case)
    sizes = {key: len(some) for key, some in everyone.groupby(columns)}
    groups = {key: some for key, some in rows.groupby(columns) if sizes[key] >= case.ignore_below}
    if metric == "demographic_parity_difference":
        return np.ptp([rate(some) for some in groups.values()])
    if metric == "class_share_gap":
        return class_share_gap(groups.values())
    if metric in TWO_SIDED:
        better = groups.pop(tuple(case.privileged[name] for name in names))
        return TWO_SIDED[metric](pd.concat(groups.values()), better)
    return None


def labelled(case):
    return case.people[case.people.label.notna()]


def held_out(case):
    """The last 30% of the labelled people, and all who come after the first of them."""
    rows = case.among(case.people) if case.among else case.people
    known = rows.label.dropna().index
    return rows.loc[known[len(known) * 70 // 100] :]


def judged_rows(case, run):
    """For each variant whose outcomes pandas knows: its name, its part and its rows."""
    among = case.among or (lambda rows: rows)
    if case.kind == "audit":
        rows = among(case.people) if case.prediction else labelled(case)
        outcome = case.outcome(rows) if case.prediction else rows.label
        yield run.results["variants"][0]["variant"], "all", rows.assign(outcome=outcome)
        return
    parts = {"test": held_out(case)} if case.in_order else {}
    # Pandas does not know which units were trained on, and so are left out.
    if case.test_on and "unit who" not in case.dataset:
        parts["test on later"] = a_year_later(among(case.people))
    ranked = any("top" in clause or "bottom" in clause for clause in case.study)
    for part, rows in parts.items():
        for variant in (v for v in run.results["variants"] if v["repeat"] == 0):
            if variant["selected"] and not variant["randomised"]:
                decided = run.selected.predict(rows[case.table.columns], allow_failed=True)
                outcome = decided.prediction
                if case.task == "binary":
                    outcome = outcome.isin(["good", "wins"])
                yield variant["variant"], part, rows.assign(outcome=outcome)
            if variant["variant"] == case.prediction and not ranked:
                yield variant["variant"], part, rows.assign(outcome=case.outcome(rows))


@pytest.mark.filterwarnings("ignore::fairml.FairMLWarning")
@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(n, marks=pytest.mark.slow) for n in range(8, 300))]
)
def test_a_random_model_is_right_or_refused(seed, tmp_path):
    case = random_case(seed)
    path, data = written(case, tmp_path)
    backend = case.random.choice(["fairlearn", "aif360"])
    print(backend, path.read_text())
    try:
        fairml.check(path, data=data, models=case.models)
    except fairml.FairMLError as refusal:
        assert "error[syntax" not in str(refusal)
        pytest.skip(str(refusal).splitlines()[0])
    run = fairml.run(path, data=data, models=case.models, backend=backend, jobs=1)
    run.save(tmp_path / "out")
    results = run.results
    assert [v["reason"] for v in results["variants"] if v["status"] == "failed"] == []
    assert results["studies"][0]["failures"] == []
    if any(v["selected"] and v["repeat"] == 0 for v in results["variants"]):
        assert len(run.selected.predict(case.table[:5], allow_failed=True)) == 5
    for variant, part, rows in judged_rows(case, run):
        compared = 0
        for found in (*results["measures"], *results["periods"]):
            if (found["variant"], found["split"], found["repeat"]) != (variant, part, 0):
                continue
            month = found.get("period")
            some = rows[rows.day.dt.strftime("%Y-%m") == month] if month else rows
            if found["metric"] == "adjusted_difference" and found["reason"]:
                continue
            with np.errstate(all="ignore"):
                value = expected(case, some, found["metric"], found["attribute"])
            if value is not None:
                # Least squares lets no cell of a small period's tally fall below nobody.
                tolerance = 0.01 if month and found["attribute"] == "race" else 1e-9
                tolerance = 1e-6 if found["metric"] == "adjusted_difference" else tolerance
                wanted = pytest.approx(value, abs=tolerance) if np.isfinite(value) else None
                assert found["value"] == wanted, (variant, found["metric"], month)
                compared += 1
        assert compared or case.protect == [("race",)]
