import numpy as np
import pandas as pd
import pytest
from support import planted_table, record, records

import fairml

PEOPLE = 'label hired favorable "yes" protected sex privileged "male"'


def drivers(results, **where):
    found = record(results, "details", kind="gap_drivers", **where)
    return pd.DataFrame(found["records"]).set_index("feature")


def gap(results, metric="statistical_parity_difference", **where):
    return record(results, "measures", metric=metric, **where)["value"]


def test_the_parts_add_up_and_name_the_proxy_and_the_group():
    study = """classifier LogisticRegression mitigation GroupThresholds analyze GapDrivers
        metrics statistical_parity_difference"""
    model = f"dataset d {{ {PEOPLE} }} experiment e on d {{ {study} }}"
    results = fairml.run(model, data={"d": planted_table(3000)}).results
    plain, repaired = (drivers(results, mitigation=name) for name in (None, "GroupThresholds"))
    for table, name in ((plain, None), (repaired, "GroupThresholds")):
        expected = gap(results, mitigation=name, split="test")
        assert table["part of the gap"].sum() == pytest.approx(expected)
    assert plain["part of the gap"].idxmin() == "proxy"
    assert plain["adds to accuracy"].idxmax() == "merit"
    assert set(repaired.index) - set(plain.index) == {"sex (as the group)"}
    assert repaired["part of the gap"].idxmax() == "sex (as the group)"


def test_a_linear_models_parts_are_its_coefficients_times_the_groups_differences():
    table = planted_table(3000)
    table["pay"] = 3 * table.merit + 2 * table.proxy + np.random.default_rng(0).normal(size=3000)
    dataset = 'label pay continuous protected sex privileged "male" model prod'
    run = fairml.run(
        f"dataset d {{ {dataset} }} audit a on d {{ prediction prod analyze GapDrivers }}",
        data={"d": table},
        models={"prod": lambda rows: 3 * rows.merit + 2 * rows.proxy},
    )
    means = table.groupby("sex")[["proxy", "merit"]].mean()
    expected = (means.loc["female"] - means.loc["male"]) * [2, 3]
    assert dict(drivers(run.results)["part of the gap"]) == pytest.approx(dict(expected), abs=0.1)


def test_a_models_gap_in_true_positive_rates():
    study = """prediction prod favorable > 1 metrics equal_opportunity_difference
        analyze GapDrivers(gap = true_positive_rate)"""
    run = fairml.run(
        f"dataset d {{ {PEOPLE} model prod }} audit a on d {{ {study} }}",
        data={"d": planted_table()},
        models={"prod": lambda rows: rows.merit + rows.proxy},
    )
    assert records(run.results, "studies")[0]["failures"] == []
    expected = gap(run.results, "equal_opportunity_difference")
    assert drivers(run.results)["part of the gap"].sum() == pytest.approx(expected)
