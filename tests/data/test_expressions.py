"""From `derive` and `where`, through the generated code, to values worked out by hand."""

import math

import pandas as pd
import pytest

from fairml.data import load
from fairml.errors import FairMLError

ROWS = """g,x,y,town,home,day,end,ok
a,1,2,Köln,KÖLN,2024-01-31,2024-02-02 12:00,yes
b,4,0,"ko\u0308ln ",Bonn,2024-03-01,2024-03-01,no
a,,-1,Bonn,,,2024-03-01,
b,9,,,Bonn,2023-12-31,,yes
"""
T, F = "true", "false"


def values(data, name):
    return [None if pd.isna(value) else value for value in data.table[name]]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("x / y", [0.5, None, None, None]),
        ("x / 0", [None] * 4),
        ("x - (y - 1) * 2", [-1, 6, None, None]),
        ("12 / x / 2 * y", [12, 0, None, None]),
        ("-(x + 1)", [-2, -5, None, -10]),
        ("log(y)", [math.log(2), None, None, None]),
        ("floor(x / 2) + abs(y)", [2, 2, None, None]),
        ("min(x, y, 1) + max(x, 3)", [4, 4, None, None]),
        ("(x > 0) + (y >= 0)", [2, 2, None, None]),
        ("1 + 2", [3] * 4),
        ("1 < 2", [T] * 4),
        ("x > 2", [F, T, None, T]),
        ("x == y * 0.5", [T, F, None, None]),
        ("x != 4", [T, F, None, T]),
        ("x == 100", [F, F, None, F]),
        ("x > 2 or y < 0", [F, T, T, T]),
        ("x > 2 and y > 0", [F, F, F, None]),
        ("not (x > 2 and y > 0) and x < 5", [T, T, None, F]),
        ("x in 1..4", [T, T, None, F]),
        ("x not in [1, 9]", [F, T, None, F]),
        ("x is missing", [F, F, T, F]),
        ("x + y is not missing", [T, T, F, F]),
        ('town == "KÖLN"', [T, T, F, None]),
        ('town != "bonn"', [T, T, F, None]),
        ("town == home", [T, F, None, None]),
        ("(x < 2) == ok", [T, T, None, F]),
        ("(x < 2) != y / 2 * min(x, 1)", [F, F, None, None]),
        ("ok == y / 2", [T, T, None, None]),
        ("ok and x < 5", [T, F, None, F]),
        ('day >= date("2024-01-31")', [T, T, None, F]),
        ('day == date("2024-03-01")', [F, T, None, F]),
        ("end - day", [2.5, 0, None, None]),
        ("bin(x, [4, 9])", ["< 4", "4 to < 9", None, ">= 9"]),
        ('if x < 2 then "low" else if y > 0 then "mid" else "high"', ["low", "high", None, None]),
        ("if x is missing then 0 else x", [1, 4, 0, 9]),
        ('if y > 0 then "other" else home', ["other", "Bonn", None, None]),
        ("if x > 2 then none else y", [2, None, None, None]),
        ("if x > 2 then true else y > 5", [F, T, None, T]),
    ],
)
def test_derive(declare, expression, expected):
    assert values(load(declare(ROWS, f"derive new = {expression}"), ["new"]), "new") == expected


def test_where_keeps_only_true_and_counts_the_rest(declare):
    data = load(declare(ROWS, "where big derive big = x > 2 where y < 5"), ["x"])
    assert values(data, "x") == [4]
    assert [data.counts[key] for key in ("read", "filtered", "undecided", "used")] == [4, 1, 2, 1]


def test_a_derived_column_may_replace_its_source(declare):
    assert values(load(declare(ROWS, "derive x = x * 2")), "x") == [2, 8, None, 18]


def test_a_derived_condition_as_label_and_group(declare):
    clauses = (
        "derive big = x > 2 label big favorable 1 derive up = y > 0 protected up privileged true"
    )
    data = load(declare(ROWS, clauses))
    assert data.label.tolist() == [0, 1, 1]
    assert data.grouping(("up",)).row_sides.tolist() == [1, 0, -1]


@pytest.mark.parametrize(
    ("clauses", "message"),
    [
        ('where town == "Bon"', 'no value "Bon". Its values are "Bonn", "Köln"'),
        ("where town == 1", 'no value "1"'),
        ("where town > 3", 'line 2, column "town": "Köln" is not a number'),
        ("where day > 2020", 'line 2, column "day": "2024-01-31" is not a number'),
        ('where x > date("2024-01-01")', 'line 2, column "x": "1" is not a date'),
        ("where town + x > y", 'hold text: "town"'),
        ("where (x > 1) == town", '"town" is used as a condition'),
        ("where town", "not true or false"),
        ("where x > 100", "no rows left of 4: `where` is false for 3 and unknown for 1"),
    ],
)
def test_faults(declare, clauses, message):
    with pytest.raises(FairMLError, match=message):
        load(declare(ROWS, clauses), [])


def test_an_unused_derive_is_not_read(declare):
    dataset = declare(ROWS, 'derive bad = town * 2 derive odd = home == "Nowhere"')
    assert list(load(dataset, []).table) == ["g"]


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        (lambda table: table.assign(new=1.0, y=0.0), 'changes the column "y"'),
        (lambda table: table.assign(new=1.0, other=1.0), 'makes the column "other"'),
        (lambda table: table.assign(new=table["x"] - table["x"].mean()), "depends on other rows"),
        (lambda table: table.assign(new=1.0)[1:], "must return every row"),
    ],
)
def test_edits_to_prepare_that_would_mislead_are_refused(read, prepare, message):
    content = "x,y\n" + "".join(f"{n * n},1\n" for n in range(20))
    with pytest.raises(FairMLError, match=message):
        read(content, prepare=prepare, derived={"new": ["x"]})


def test_the_users_text_stays_text_in_the_code(declare):
    name, value = "x'] + 1 #{{ $", "it's \\ {%"
    content = f"g,{name}\na,{value}\nb,other\n"
    spelt = value.replace("\\", "\\\\")
    data = load(declare(content, f'derive `class` = `{name}` == "{spelt}"'))
    assert values(data, "class") == [T, F]
