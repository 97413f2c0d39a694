"""Test rows are new people."""

import numpy as np
import pandas as pd
import pytest

from fairml.data import load_for, split
from fairml.engine.test_on import unseen
from fairml.errors import FairMLError

SEX = 'protected sex privileged "male"'


def survey(size, seed=0):
    """Few and related answers, so that many people agree in all of them."""
    random = np.random.RandomState(seed)
    age = random.randint(18, 70, size)
    table = pd.DataFrame({"sex": random.choice(["male", "female"], size), "age": age})
    table["band"] = age // 10
    table["children"] = random.poisson(age / 40)
    table["region"] = random.zipf(1.6, size).clip(max=30)
    return table.assign(y=(random.rand(size) < age / 90).astype(int))


@pytest.mark.parametrize("size", [200, 2000, 20_000])
@pytest.mark.parametrize("features", ["", "features age, band", "features children"])
def test_people_who_agree_by_chance_are_no_copies(experiment, size, features):
    assert split(load_for(experiment(survey(size), f"{SEX} {features}")), 0)


COPIED = {
    "twice": lambda t: pd.concat([t, t]),
    "a fifth": lambda t: pd.concat([t, t.sample(frac=0.2, random_state=0)]),
    "oversampled": lambda t: pd.concat([t, t[t.y == 1].sample(900, replace=True, random_state=0)]),
    "renumbered": lambda t: pd.concat([t, t]).assign(row_id=range(2 * len(t))),
    "discrete": lambda _: pd.concat([survey(1500)] * 2),
    "discrete with ids": lambda _: (
        survey(1500)[["sex", "band", "y"]].assign(person_id=range(1500)).iloc[np.r_[:1500, :300]]
    ),
}


@pytest.mark.parametrize("kind", COPIED)
def test_copied_rows_are_refused(experiment, people, kind):
    with pytest.raises(FairMLError, match=r"also train rows.*line \d+ repeats.*line \d+.*`unit`"):
        split(load_for(experiment(COPIED[kind](people), SEX)), 0)


def test_copies_may_stay_in_one_part_or_be_counted(experiment, people):
    twice = pd.concat([people.assign(who=people.index)] * 2)
    assert split(load_for(experiment(twice, f"{SEX} unit who")), 0)
    assert split(load_for(experiment(people.assign(n=2), f"{SEX} frequency n")), 0)


@pytest.fixture
def judged(study, people, tmp_path):
    """The rows of a further dataset that `test on` scores, and the rows that were learnt."""
    people["who"] = (people.index // 2).map("{:05}".format)

    def judged(clauses, other=None, own="", source='"rows.csv"'):
        if other is not None:
            other.to_csv(tmp_path / "other.csv", index=False)
        label = "label y favorable 1" * ("label" not in clauses)
        experiment = study(
            f"""dataset d {{ source {source} label y favorable 1 {SEX} features x1, x2 {own} }}
            dataset o {{ {clauses} {label} {SEX * ("protected" not in clauses)} features x1, x2 }}
            experiment e on d {{ classifier LogisticRegression test on o }}""",
            people,
        )
        data, further = load_for(experiment), load_for(experiment, experiment.test_on[0])
        (parts,) = split(data, 0)
        learnt = np.concatenate([parts["train"], parts["validation"]])
        return further.table.iloc[unseen(further, data, learnt)], data.table.iloc[learnt]

    return judged


@pytest.mark.parametrize("clause", ["", "unit who"])
def test_test_on_leaves_out_the_units_that_were_learnt(judged, people, clause):
    later = people.assign(x1=people.x1 + 1, who=(people.index // 2 + 100).map("{:05}".format))
    scored, learnt = judged(f'source "other.csv" {clause}', later, "unit who")
    assert set(scored.who) == set(later.who) - set(learnt.who)


def test_test_on_knows_a_file_or_sheet_by_another_name(judged, people, tmp_path):
    scored, _ = judged('source "other.csv"', people)
    assert len(scored) == 120
    people.to_excel(tmp_path / "book.xlsx", sheet_name="2026", index=False)
    scored, _ = judged('source "book.xlsx"(sheet = "2026")', source='"book.xlsx"(sheet = 1)')
    assert len(scored) == 120


def test_test_on_refuses_an_export_that_holds_the_learnt_rows(judged, people):
    both = pd.concat([people.assign(x1=people.x1 + 0.0005), people])
    with pytest.raises(FairMLError, match=r"480 rows of `test on o`.*`unit`"):
        judged('source "other.csv"', both)


def test_test_on_must_agree_on_what_is_favourable(judged, people):
    later = people.assign(x1=people.x1 + 0.0005, bad=1 - people.y)
    with pytest.raises(FairMLError, match='"0" is favourable in "o" and not in "d"'):
        judged('source "other.csv" label y favorable 0', later)
    with pytest.raises(FairMLError, match='"0" is favourable in "o" and not in "d"'):
        judged('source "other.csv" derive ok = y == 0 label ok favorable true', later)
    with pytest.raises(FairMLError, match='"female" is privileged in "o" and not in "d"'):
        judged('source "other.csv" protected sex privileged "female"', later)
    assert len(judged('source "other.csv" label bad favorable 0', later)[0]) == 600
