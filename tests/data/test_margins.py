"""`Total` and `All` lines in a table of counts."""

import pandas as pd
import pytest

import fairml

COUNTS = pd.DataFrame(
    {
        "sex": ["female", "female", "male", "male"],
        "job": ["clerk", "driver", "clerk", "driver"],
        "hired": [10, 20, 40, 50],
        "applied": [100, 100, 100, 100],
    }
)


def summed(*columns):
    return (
        COUNTS.assign(**dict.fromkeys(columns, "All")).groupby(["sex", "job"]).sum().reset_index()
    )


def people(table, clauses=""):
    model = f"""
    dataset d {{ label hired out of applied  protected sex privileged "male"  {clauses} }}
    audit a on d {{ metrics disparate_impact }}"""
    return fairml.run(model, data={"d": table}).tables["groups"]["rows"].sum()


@pytest.mark.parametrize(
    "margins",
    [
        [["sex"]],
        [["job"]],
        [["sex", "job"]],
        [["sex"], ["job"]],
        [["sex"], ["job"], ["sex", "job"]],
    ],
)
@pytest.mark.parametrize("in_file", [False, True])
def test_lines_that_add_up_the_others_are_refused(margins, in_file, tmp_path):
    table = pd.concat([COUNTS[:2], *(summed(*columns) for columns in margins), COUNTS[2:]])
    if in_file:
        table.to_csv(tmp_path / "counts.csv", index=False)
    with pytest.raises(fairml.FairMLError, match='marked "All" add up the others'):
        people(tmp_path / "counts.csv" if in_file else table)


def test_the_advised_clause_counts_everyone_once():
    table = pd.concat([COUNTS, summed("job"), summed("sex", "job")])
    assert people(table, 'where `job` != "All"') == 400


def test_a_value_that_only_sounds_like_a_total_is_kept():
    assert people(pd.concat([COUNTS, COUNTS[::2].assign(job="All rounder")])) == 600
