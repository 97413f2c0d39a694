"""Lines that stand for several people, and groups that are only estimated."""

import numpy as np
import pandas as pd
import pytest

import fairml
from fairml.data import load_for, split
from fairml.errors import FairMLError

SEX = 'protected sex privileged "m"'
LINES = "sex,dept,won,n\nm,a,1,30\nm,a,0,10\nf,a,1,5\nf,b,0,15\n,b,1,2\nx,b,1,0\nf,c,1,7\n"
TOTALS = "sex,dept,won,n\nm,a,30,40\nf,a,5,5\nf,b,0,15\n,b,2,2\nx,b,0,0\nf,c,7,7\n"
FORMS = [(LINES, "frequency n label won favorable 1"), (TOTALS, "label won out of n")]


@pytest.mark.parametrize(("rows", "clauses"), FORMS)
def test_every_count_is_of_people(audit, census, rows, clauses):
    counted = census(
        audit(rows, f'{SEX} {clauses} where dept != "c"', "ignore groups below 20 rows")
    )
    counts = counted.counts
    assert (counts["read"], counts["filtered"], counts["used"]) == (69, 7, 62)
    assert (counts["unknown"], counted.classes) == ({"sex": 2}, {1: 37, 0: 25})
    assert not counted.ignored(["sex"])


@pytest.mark.parametrize(("rows", "clauses"), FORMS)
def test_an_experiment_gets_a_row_for_each_person(experiment, rows, clauses):
    data = load_for(experiment(rows, f"{SEX} {clauses} reveal dept"))
    assert (data.features, data.frequency) == (("dept",), None)
    assert data.label.tolist() == [1] * 30 + [0] * 10 + [1] * 5 + [0] * 15 + [1] * 9
    assert data.grouping(("sex",)).names == ("f", "m")
    assert data.place(0).endswith("line 2") and data.place(68).endswith(f"line {len(rows.split())}")
    assert sum(map(len, split(data, 0)[0].values())) == 69


@pytest.mark.parametrize(
    ("line", "clauses", "message"),
    [
        ("f,a,1,2.5", FORMS[0][1], r'"n": 2\.5 is no count of people.*`weight`'),
        ("f,a,1,", FORMS[0][1], '"n": the count is missing'),
        ("f,a,1,-1", FORMS[0][1], "-1 is negative"),
        ("f,a,4,3", FORMS[1][1], '"won": 4 is more than the 3 in "n"'),
    ],
)
def test_counts_must_be_counts(audit, census, line, clauses, message):
    with pytest.raises(FairMLError, match=f"line 3, column .*{message}"):
        census(audit(f"sex,dept,won,n\nm,a,0,4\n{line}\n", f"{SEX} {clauses}", ""))


RACE = 'protected race probabilities(black = pb, white = pw) privileged "white"'
ESTIMATES = "pb,pw,sex,hired,x\n0.9,0.1,f,yes,1\n0.6,0.4,m,no,3\n,,f,no,2\n1,,m,yes,5\n"


def test_estimated_groups_and_their_intersections(audit):
    data = load_for(audit(ESTIMATES, f"{RACE} {SEX}"))
    race = data.grouping(("race",))
    assert (race.names, race.sides.tolist()) == (("black", "white"), [0, 1])
    assert race.sizes() == pytest.approx([2.5, 0.5])
    assert (data.counts["unknown"]["race"], data.features) == (1, ("x",))
    both = data.grouping(("race", "sex"))
    assert both.names == ("black * f", "black * m", "white * f", "white * m")
    expected = [[0.9, 0, 0.1, 0], [0, 0.6, 0, 0.4], [0, 0, 0, 0], [0, 1, 0, 0]]
    assert both.probabilities == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("line", "fault"),
    [("0.5,0.4", "sum to 0.9"), ("60,40", "sum to 100"), ("1.5,-0.5", "negative")],
)
def test_probabilities_must_sum_to_one(audit, census, line, fault):
    with pytest.raises(FairMLError, match=f'line 6: the probabilities of "race".*{fault}'):
        census(audit(f"{ESTIMATES}{line},f,no,1\n", RACE))
    assert census(audit(f"{ESTIMATES}0.33,0.66,f,no,1\n", RACE)).counts["used"] == 5


def test_a_stage_reads_derived_conditions_and_keeps_the_groups(audit):
    rows = "sex,called,hired\nm,yes,yes\nf,no,\nm,yes,no\nx,yes,no\n"
    body = 'prediction hired favorable "yes" among seen and sex != "x"'
    study = audit(rows, f'{SEX} derive seen = called == "yes"', body)
    data = load_for(study, features=False)
    (decisions,) = study.predictions
    stage = data.take(data.satisfies(decisions.among))
    assert stage.passes("hired", decisions.favorable).tolist() == [True, False]
    assert stage.grouping(("sex",)).sizes().tolist() == [0, 2, 0]
    assert stage.place(1).endswith("line 4")


@pytest.mark.parametrize(
    "study",
    [
        "audit a on d { prediction score favorable top 200 metrics disparate_impact, accuracy }",
        "experiment e on d { classifier LogisticRegression mitigation Reweighing }",
    ],
)
def test_every_result_is_that_of_the_same_people_listed_one_per_line(people, study):
    lines = people[["sex", "y"]].assign(x=people.x1.round(), score=people.x2, n=people.age % 4)
    each = lines.loc[lines.index.repeat(lines.n)].drop(columns="n").reset_index(drop=True)
    model = 'dataset d { %s label y favorable 1 protected sex privileged "male" features x } '
    counted = fairml.run(model % "frequency n" + study, data={"d": lines}, jobs=1)
    listed = fairml.run(model % "" + study, data={"d": each}, jobs=1)
    assert counted.results["studies"][0]["rows"] == listed.results["studies"][0]["rows"]
    for table in ("measures", "groups", "proxies"):
        pd.testing.assert_frame_equal(counted.tables[table], listed.tables[table])
