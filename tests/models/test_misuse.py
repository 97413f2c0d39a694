import pytest
from sklearn.linear_model import LogisticRegression

import fairml

LABEL = "label default favorable 0"
NUMBERS = ["debt", "income"]


def audit(table, model, test, dataset=LABEL):
    text = f"""dataset d {{ model prod protected sex privileged "male" {dataset} }}
        audit a on d {{ prediction prod favorable {test} metrics selection_rate }}"""
    return fairml.run(text, data={"d": table}, models={"prod": model}, backend="fairlearn")


@pytest.fixture(scope="module")
def risk(loans):
    return LogisticRegression().fit(loans[NUMBERS], loans.default)


@pytest.mark.parametrize(
    ("test", "dataset", "message"),
    [
        ("< 0.5", LABEL, "Higher is better"),
        ("bottom 30%", LABEL, "Higher is better"),
        ("0", LABEL, "Higher is better"),
        ("> 0.7", "", "has no `label`"),
    ],
)
def test_a_test_that_does_not_suit_the_output_is_refused(loans, risk, test, dataset, message):
    with pytest.raises(fairml.FairMLError, match=message):
        audit(loans, risk, test, dataset)


def test_a_model_that_reads_the_label_is_refused(loans):
    with pytest.raises(fairml.FairMLError, match='reads "default"'):
        audit(loans, lambda rows: 1 - rows.default, "> 0.5")


def test_rows_that_it_cannot_take_can_be_left_out(loans, risk):
    gaps = loans.assign(debt=loans.debt.mask(loans.index % 10 == 0))
    with pytest.raises(fairml.FairMLError, match="is not missing"):
        audit(gaps, risk, "> 0.5")
    run = audit(gaps, risk, "> 0.5", f"{LABEL} where prod is not missing")
    (rate,) = run.tables["measures"].query("metric == 'selection_rate'").value
    assert rate == pytest.approx((risk.predict(gaps.dropna()[NUMBERS]) == 0).mean())
