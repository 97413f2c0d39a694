import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special

from fairml.adjusted import adjust

FORMULA = "{} ~ minority + debt + C(history)"
CONTROLS = ["debt", "history"]


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    n = 1200
    minority = (random.random(n) < 0.35).astype(int)
    table = pd.DataFrame(
        {
            "minority": minority,
            "debt": 30 + 4 * minority + 8 * random.normal(size=n),
            "history": np.where(random.random(n) < 0.2 + 0.2 * minority, "poor", "good"),
            "weight": random.uniform(0.5, 2, n),
            "count": random.integers(0, 4, n),
            "branch": random.integers(0, 80, n),
        }
    )
    merit = 3 - 0.08 * table.debt - (table.history == "poor") - 0.5 * minority
    table["approved"] = (random.random(n) < special.expit(merit)).astype(int)
    table["pay"] = 1000 * merit + random.normal(size=n) * (500 + 500 * minority)
    return table


def adjusted(table, outcome, controls=CONTROLS, **options):
    arrays = {name: table[column].to_numpy() for name, column in options.items()}
    sides = table.minority.to_numpy(bool)
    return adjust(
        table[outcome].to_numpy(), sides, table[controls], binary=outcome != "pay", **arrays
    )


def ends(effect):
    return [effect.value, effect.low, effect.high]


def direct(fit):
    return [fit.params["minority"], *fit.conf_int().loc["minority"]]


def test_a_binary_outcome_agrees_with_statsmodels(people):
    fit = smf.logit(FORMULA.format("approved"), people).fit(disp=0, cov_type="HC0", use_t=True)
    found = adjusted(people, "approved")
    assert ends(found.odds_ratio) == pytest.approx(np.exp(direct(fit)))
    margin = fit.get_margeff(dummy=True).summary_frame().loc["minority"]
    assert found.difference.value == pytest.approx(margin["dy/dx"])
    assert found.difference.high - found.difference.value == pytest.approx(
        1.962 * margin["Std. Err."], rel=1e-3
    )


def test_a_continuous_outcome_agrees_with_statsmodels(people):
    model = smf.wls(FORMULA.format("pay"), people, weights=people.weight)
    fit = model.fit(cov_type="HC3", use_t=True)
    found = adjusted(people, "pay", weight="weight").difference
    assert [*ends(found), found.p_value] == pytest.approx([*direct(fit), fit.pvalues["minority"]])


def test_weights_of_a_binary_outcome_agree_with_statsmodels(people):
    model = smf.glm(
        FORMULA.format("approved"), people, family=sm.families.Binomial(), var_weights=people.weight
    )
    found = adjusted(people, "approved", weight="weight").odds_ratio
    assert ends(found) == pytest.approx(np.exp(direct(model.fit(cov_type="HC0"))), rel=1e-3)


@pytest.mark.parametrize("outcome", ["approved", "pay"])
def test_units_give_clustered_errors(people, outcome):
    model = (smf.ols if outcome == "pay" else smf.logit)(FORMULA.format(outcome), people)
    fit = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": people.branch}, use_t=True)
    found = adjusted(people, outcome, unit="branch")
    values = ends(found.difference) if outcome == "pay" else np.log(ends(found.odds_ratio))
    assert values == pytest.approx(direct(fit))


@pytest.mark.parametrize("outcome", ["approved", "pay"])
def test_frequencies_equal_one_line_for_each_person(people, outcome):
    counted = adjusted(people, outcome, frequency="count", weight="weight")
    listed = adjusted(people.loc[people.index.repeat(people["count"])], outcome, weight="weight")
    assert ends(counted.difference) == pytest.approx(ends(listed.difference))
    assert counted.explained == pytest.approx(listed.explained)


@pytest.mark.parametrize("outcome", ["approved", "pay"])
def test_the_walk_adds_up_in_any_order(people, outcome):
    found = adjusted(people, outcome)
    means = people.groupby("minority")[outcome].mean()
    assert found.raw == pytest.approx(means[1] - means[0])
    assert found.raw - sum(found.explained.values()) == pytest.approx(found.difference.value)
    assert adjusted(people, outcome, CONTROLS[::-1]).explained == pytest.approx(found.explained)


def test_a_control_accounts_for_its_coefficient_times_the_groups_difference(people):
    slope = smf.ols(FORMULA.format("pay"), people).fit().params["debt"]
    debt = people.groupby("minority").debt.mean()
    assert adjusted(people, "pay").explained["debt"] == pytest.approx(slope * (debt[1] - debt[0]))


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        (lambda t: 2 * t.debt + 1, '"debt", "extra" are collinear'),
        (lambda t: t.debt.where(t.index > 2) ** 2, '"extra" is missing for 3 people'),
        (lambda t: t.minority, "barely overlap"),
        (lambda t: t.minority + t.weight / 3, "barely overlap"),
        (lambda t: t.approved + t.weight / 3, "separation"),
        (lambda t: np.maximum(t.approved * t.weight - 1.5, 0), "separation"),
        (lambda t: np.where((t.approved == 1) & (t.index < 50), "staff", "no"), 'is "staff"'),
        (lambda t: t.index.astype(str), "the limits are 500 columns"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"weight": "weight"}])
def test_what_allows_no_estimate_gives_a_reason(people, extra, reason, options):
    found = adjusted(people.assign(extra=extra), "approved", [*CONTROLS, "extra"], **options)
    assert reason in found.reason
    assert found.difference is found.odds_ratio is None


def test_a_control_that_never_varies_changes_nothing(people):
    found = adjusted(people.assign(year=2026, state="OH"), "pay", [*CONTROLS, "year", "state"])
    assert ends(found.difference) == pytest.approx(ends(adjusted(people, "pay").difference))
