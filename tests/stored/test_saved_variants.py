"""What saved variants hold keeps its kind and fields; see test_every_method.py too."""

import dataclasses

import numpy as np
import pytest
from stored.pickled import DERIVES, MIGRATE, assert_listed, listed_fields
from support import planted_table, run_model

import fairml
from fairml.saving import pickling
from fairml.saving.kinds import KINDS
from fairml.spec import Between

BINARY = 'label hired favorable "yes" protected sex privileged "male"'
LINEAR = "classifier LogisticRegression select max accuracy"
MODELS = {
    "derives": (f"{BINARY} {DERIVES}", LINEAR),
    "conditions": (
        "label merit favorable > 0 protected proxy privileged in 0..9 drop hired, level "
        "sample 1000 split 3 folds with validation",
        LINEAR,
    ),
    "threshold": (BINARY, f"{LINEAR} threshold 0.4 scale standard"),
    "multi-class": (
        "label level multiclass protected sex",
        "classifier NaiveBayes select max accuracy",
    ),
    "class weights": (
        "label level multiclass protected sex features proxy, merit",
        # So shallow a tree cannot follow the rule, and needs the weights.
        "classifier DecisionTreeClassifier(max_depth = 3) mitigation FairRefit "
        "require class_share_gap <= 0.1",
    ),
    "regression": (
        "label merit continuous protected sex",
        "regressor LinearRegression prepare CorrelationRemover mitigation ExponentiatedGradient "
        "select max mean_squared_error",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_its_class_with_the_listed_fields(kind):
    try:
        found = pickling.resolve(kind)
    except ModuleNotFoundError as error:
        if error.name.startswith("fairml"):
            raise
        pytest.skip(f"{error.name} is not installed")
    assert pickling.kind_of(found) == (kind, "")
    if dataclasses.is_dataclass(found) and kind in listed_fields():
        declared = {field.name for field in dataclasses.fields(found)}
        # An estimator also stores what it learns, under names that end in an underscore.
        stored = {name for name in listed_fields()[kind] if not name.endswith("_")}
        assert declared == stored, f"The fields of {kind} changed. {MIGRATE}"


@dataclasses.dataclass
class Renamed:
    low: float
    high: float


def test_a_class_can_move_and_change_its_name(monkeypatch):
    pickled = pickling.dumps(Between(1, 2))
    monkeypatch.setitem(KINDS, "Between", (__name__, "Renamed"))
    assert pickling.loads(pickled) == Renamed(1, 2)


@pytest.mark.parametrize(("dataset", "study"), MODELS.values(), ids=MODELS)
def test_a_saved_variant_names_only_what_is_listed(dataset, study, tmp_path):
    table = planted_table()
    table.assign(
        level=np.digitize(table["merit"] + table["proxy"] + (table["hired"] == "yes"), [0, 2]),
        applied=np.datetime64("2024-01-01") + table.index.to_numpy() % 60,
        origin=table["region"].to_numpy()[::-1],
        insured=table.index % 3 > 0,
    ).to_csv(tmp_path / "people.csv", index=False)
    model = f'dataset d {{ source "people.csv" {dataset} }} experiment e on d {{ {study} }}'
    run_model(model, tmp_path)
    assert_listed(tmp_path / "out")
    assert (b"ClassWeighted" in fairml.load(tmp_path / "out").pickled) == ("FairRefit" in study)
