"""A classifier sees neither the answer nor the group by accident."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairml.data import audit_proxies, label_leaks, load, load_for
from fairml.errors import FairMLError

GROUPS = 'protected sex privileged "male" protected race privileged "white"'
GROUPS += " protected age privileged >= 25"
TRAIN = "protect sex classifier LogisticRegression"


def chance(table, share, seed=1):
    return np.random.RandomState(seed).rand(len(table)) < share


def noise(table):
    return np.random.RandomState(2).randn(len(table))


COPIES = {
    "indicator": lambda t: (t.race == "black").astype(int),
    "small group": lambda t: (t.race == "asian").astype(int),
    "yes or blank": lambda t: np.where(t.race == "black", "yes", None),
    "with gaps": lambda t: (t.race == "black").astype(float).mask(chance(t, 0.4)),
    "with slips": lambda t: (t.race == "black") ^ chance(t, 0.02),
    "salutation": lambda t: np.select(
        [chance(t, 0.05), t.sex == "male", chance(t, 0.5, 2)], ["Dr", "Mr", "Mrs"], "Ms"
    ),
    "group mean": lambda t: t.groupby("race").x1.transform("mean"),
    "intersection": lambda t: ((t.race == "black") & (t.sex == "female")).astype(int),
    "birth year": lambda t: 2026 - t.age - chance(t, 0.5),
    "band": lambda t: (t.age > 55).astype(int),
    "measurement": lambda t: 10 * (t.sex == "male") + noise(t),
}


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_of_a_protected_column_is_withheld_until_it_is_revealed(experiment, people, kind):
    people["copy"] = COPIES[kind](people)
    data = load_for(experiment(people, GROUPS, TRAIN))
    assert (data.features, data.reveals_protected) == (("x1", "x2"), False)
    assert "another name" in data.withheld["copy"] and '"copy"' in data.warnings[0]
    for clause in ("reveal copy", "features x*, copy"):
        data = load_for(experiment(people, f"{GROUPS} {clause}", TRAIN))
        assert (data.features, data.reveals_protected) == (("x1", "x2", "copy"), True)


def test_what_is_derived_from_a_copy_goes_with_it_and_a_pattern_reveals_nothing(experiment, people):
    people["is_black"] = COPIES["indicator"](people)
    data = load_for(experiment(people, f"{GROUPS} derive x3 = is_black * x1 features *", TRAIN))
    assert data.features == ("x1", "x2")


def test_a_classifier_needs_a_feature(experiment, people):
    people["title"] = COPIES["salutation"](people)
    with pytest.raises(FairMLError, match=r'no feature left.*another name: "title"'):
        load_for(experiment(people, f"{GROUPS} drop x1, x2", TRAIN))


def test_a_copy_of_the_column_behind_a_derived_group_is_withheld(experiment, people):
    people["is_asian"] = COPIES["small group"](people)
    study = experiment(people, 'derive white = race == "white" protected white drop sex, age')
    assert load_for(study).features == ("x1", "x2")


def test_a_column_that_a_step_names_is_known_to_be_a_copy(experiment, people):
    people["title"] = COPIES["salutation"](people)
    body = f"{TRAIN} mitigation LocalMassaging(within = title)"
    assert "title" in load_for(experiment(people, f"{GROUPS} drop title", body)).group_columns


def test_proxies_and_columns_of_many_values_stay_features(experiment, people):
    male = people.sex == "male"
    people["height"] = (165 + 13 * male + 7 * noise(people)).round()
    people["job"] = np.where(male ^ chance(people, 0.15), "builder", "nurse")
    people["branch"] = [f"b{n}" for n in np.random.RandomState(3).randint(250, size=len(people))]
    people["rare"] = chance(people, 0.02) & male
    data = load_for(experiment(people, GROUPS, TRAIN))
    assert (data.features, data.warnings) == (("x1", "x2", "height", "job", "branch", "rare"), [])


@pytest.mark.parametrize("clause", ["", "unit who"])
def test_a_persons_own_values_on_several_rows_give_nothing_away(experiment, people, clause):
    panel = people.assign(who=people.index * 7).loc[people.index.repeat(5)]
    if clause:
        panel["street"] = (panel.who % 450).map("street {}".format)
    data = load_for(experiment(panel, f"{GROUPS} {clause}", TRAIN))
    assert {"x1", "x2"} <= set(data.features) and not data.copies


LEAKS = {
    "amount": lambda t: t.y * np.exp(noise(t)),
    "signed": lambda t: t.y * noise(t),
    "blank": lambda t: np.where(t.y == 1, noise(t), np.nan),
    "status": lambda t: np.where((t.y == 1) ^ chance(t, 0.02), "open", "closed"),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_feature_that_gives_the_label_is_refused_and_the_advice_works(experiment, people, kind):
    people["later"] = LEAKS[kind](people)
    with pytest.raises(FairMLError, match=r'"later" alone nearly gives.*drop later.*reveal later'):
        load_for(experiment(people, GROUPS, TRAIN))
    assert "later" not in load_for(experiment(people, f"{GROUPS} drop later", TRAIN)).features
    assert "later" in load_for(experiment(people, f"{GROUPS} reveal later", TRAIN)).features
    assert load_for(experiment(people, GROUPS, "protect sex mitigation Reweighing")).features


def test_leaks_of_rare_continuous_and_several_classes(experiment):
    random = np.random.RandomState(0)
    x = random.randn(30_000)
    table = pd.DataFrame({"sex": random.choice(["m", "f"], len(x)), "x": x})
    amount, rare = x + random.randn(len(x)), (random.rand(len(x)) < 0.001).astype(int)
    for label, y, later in (
        ("favorable 0", rare, rare * 7),
        ("continuous", amount, np.exp(amount)),
        ("multiclass", np.digitize(amount, [-1, 1]), amount > 1),
    ):
        body = "mitigation Reweighing" + "(bins = 3)" * (label == "continuous")
        study = experiment(table.assign(y=y, later=later), f"label y {label} protected sex", body)
        assert label_leaks(load(study.dataset)) == ["later"]


def test_what_a_parent_withholds_stays_withheld(study, people):
    people = people.assign(y2=people.y[::-1].to_numpy(), w=1 + people.age % 3, note=noise(people))
    model = """
        dataset b { source "rows.csv" label y favorable 1 protected sex weight w
          drop note, y2, race }
        dataset d extends b { label y2 favorable 1 weight age derive twice = y * 2 drop x2 %s }
        experiment e on d { classifier LogisticRegression }"""
    assert load_for(study(model % "", people)).features == ("x1",)
    assert load_for(study(model % "reveal note", people)).features == ("x1", "note")


def test_a_prediction_is_never_a_feature(experiment, people):
    people["score"] = noise(people)
    clauses = f"{GROUPS} derive ok = score > 0 derive rule = x1 > x2 derive double = 2 * score"
    body = f"{TRAIN} prediction ok favorable true prediction rule favorable true"
    assert load_for(experiment(people, clauses, body)).features == ("x1", "x2")


@pytest.mark.parametrize(("reads", "needs"), [("x1", False), ("sex", True), ("title", True)])
def test_a_model_that_reads_the_group_or_a_copy_needs_it(experiment, people, reads, needs):
    people["title"] = COPIES["salutation"](people)
    body = f"{TRAIN} prediction ok favorable true"
    study = experiment(people, f"{GROUPS} drop title model prod derive ok = prod > 0.5", body)

    def fitted(table):
        return (table.x2 > 0) * 0.6 + table[reads].map(str).map(len) / 99

    models = [replace(study.dataset.models[0], fitted=fitted)]
    data = load_for(replace(study, dataset=replace(study.dataset, models=models)))
    assert (data.features, data.needs_group("ok")) == (("x1", "x2"), needs)
    assert data.take(np.array([5, 2])).raw("prod").x2.tolist() == people.x2[[5, 2]].tolist()


def test_an_audit_gets_proxies_despite_an_unreadable_spare_column(audit, people):
    people["title"], people["hired"] = (
        COPIES["salutation"](people),
        people.y.map({0: "no", 1: "yes"}),
    )
    people["x2"] = people.x2.astype(object).mask(people.index == 7, "oops")
    found = audit_proxies(audit(people.drop(columns="y"), "protected sex"))
    assert [proxy["feature"] for proxy in found if proxy["strength"] > 0.2] == ["title"]
    assert {proxy["feature"] for proxy in found} == {"title", "race", "age", "x1"}


def test_rows_of_one_group_give_no_proxies(audit, people):
    assert audit_proxies(audit(people.assign(sex="male", hired="yes"), "protected sex")) == []


def test_free_text_is_left_as_it_is_and_never_quoted(experiment, people):
    people["note"] = [f"  {sex} SAYS {n % 3}." for n, sex in enumerate(people.sex)]
    data = load_for(experiment(people, f"{GROUPS} text note", TRAIN))
    assert data.table.note.tolist() == people.note.tolist()
    assert (list(data.texts), data.warnings) == (["note"], [])
