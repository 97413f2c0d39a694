"""Every mitigation and fairness-aware classifier, on every backend that has it, in whole models.

Each runs twice from the same seed. The second time the labels are words instead of a favourable 0,
and those of the test part are flipped. Neither may change a single prediction.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stored.pickled import assert_listed
from support import BACKENDS, record, records, run_model

import fairml
from fairml.catalog import ESTIMATORS, MITIGATIONS
from fairml.generators.backends import backend_named

ROWS, TEST_ROWS = 6000, 3000
AWARE_CLASSIFIERS = [name for name, entry in ESTIMATORS.items() if entry.needs_sides]
MODEL = """
dataset people {{
  source "people.csv"
  label outcome favorable {favorable}
  protected origin privileged "a" unprivileged "b"
  split train 30%, validation 20%, test 50% in order
}}
experiment trial on people {{
  {variants}
  metrics accuracy, {target}
  {goal}
  seed 3
}}
"""


@dataclass
class Run:
    results: dict
    # From the saved model, for the test rows without their labels.
    predicted: pd.DataFrame
    folder: Path

    def variant(self, name):
        variants = records(self.results, "variants", kind="classifier")
        (found,) = (v for v in variants if name in (v["classifier"], v["mitigation"]))
        return found

    def on_test(self, variant, metric):
        where = {"variant": variant["variant"], "split": "test", "metric": metric}
        return record(self.results, "measures", **where)["value"]


@dataclass
class Trial:
    name: str
    target: str
    numbered: Run
    worded_and_flipped: Run


def cases():
    for backend in BACKENDS:
        for name in [*MITIGATIONS, *AWARE_CLASSIFIERS]:
            if method := backend_named(backend).method(name):
                marks = [pytest.mark.heavy] if method.extras else []
                yield pytest.param((backend, name), id=f"{backend}-{name}", marks=marks)


@pytest.fixture(scope="module")
def people():
    """Outcomes favour origin "a", which `district` gives away. "c" and blanks have no side."""
    random = np.random.RandomState(0)
    origin = random.choice(["a", "b", "c", ""], ROWS, p=[0.46, 0.38, 0.12, 0.04])
    favoured = np.select([origin == "a", origin == "b"], [0.5, -0.5])
    merit, noise = random.normal(size=(2, ROWS))
    latent = 1.5 * merit + 2.6 * favoured + 0.8 * random.logistic(size=ROWS)
    return pd.DataFrame(
        {
            "merit": merit.round(3),
            "district": (1.9 * favoured + 0.7 * random.normal(size=ROWS)).round(3),
            "noise": noise.round(3),
            "shift": random.choice(["day", "night"], ROWS),
            "origin": origin,
            "outcome": latent > 0,
        }
    )


@pytest.fixture(scope="module", params=list(cases()))
def trial(request, people, tmp_path_factory):
    backend, name = request.param
    for extra in backend_named(backend).method(name).extras:
        pytest.importorskip(extra)
    if name in MITIGATIONS:
        variants = f"classifier LogisticRegression mitigation {name}"
        target = MITIGATIONS[name].target
    else:
        variants = f"classifier NaiveBayes classifier {name}"
        target = "statistical_parity_difference"
    # Either clause selects the method's variant, so that it is the one saved.
    aims_at_goal = name in ("GroupThresholds", "GroupShifts", "FairRefit", "DropFeatures")
    goal = f"require {target} in -0.1..0.1" if aims_at_goal else f"select min {target}"
    if name == "OneThreshold":
        # One threshold for everyone closes a gap only by deciding alike for nearly everyone.
        goal = f"require {target} in -0.33..0.33"

    def run(labels, favorable):
        folder = tmp_path_factory.mktemp(name)
        people.assign(outcome=labels).to_csv(folder / "people.csv", index=False)
        model = MODEL.format(favorable=favorable, variants=variants, target=target, goal=goal)
        results = run_model(model, folder, backend)
        assert [v["reason"] for v in results["variants"] if v["status"] != "ok"] == []
        new_rows = people.drop(columns="outcome").tail(TEST_ROWS)
        return Run(results, fairml.load(folder / "out").predict(new_rows), folder / "out")

    flipped = people["outcome"] ^ (people.index >= ROWS - TEST_ROWS)
    numbered = run(np.where(people["outcome"], 0, 1), "0")
    return Trial(name, target, numbered, run(np.where(flipped, "hired", "not hired"), '"hired"'))


def test_its_target_gap_shrinks_under_its_defaults(trial):
    run = trial.numbered
    plain = records(run.results, "variants", kind="classifier")[0]
    mitigated = run.variant(trial.name)
    before, after = (abs(run.on_test(variant, trial.target)) for variant in (plain, mitigated))
    assert before > 0.1
    # Calibration can put equal costs out of reach, and then the method must say so.
    out_of_reach = trial.name == "CalibratedEqualizedOdds" and mitigated["flags"]
    assert after < (0.95 if out_of_reach else 0.75) * before
    # Deciding alike for everyone, or at random, would close any gap.
    assert run.on_test(mitigated, "accuracy") > 0.65


def test_the_seed_repeats_whatever_the_labels_spelling_and_the_test_labels(trial):
    first, second = trial.numbered, trial.worded_and_flipped
    decisions = first.predicted["prediction"] == 0
    assert decisions.tolist() == (second.predicted["prediction"] == "hired").tolist()
    assert first.predicted.filter(["score"]).equals(second.predicted.filter(["score"]))
    right, wrong = (run.on_test(run.variant(trial.name), "accuracy") for run in (first, second))
    assert right + wrong == pytest.approx(1, abs=1e-12)


def test_the_saved_model_predicts_what_was_measured(trial, people):
    run, test = trial.numbered, people.tail(TEST_ROWS)
    variant = run.variant(trial.name)
    assert variant["selected"]
    favourable = run.predicted["prediction"] == 0
    accuracy = (favourable == test["outcome"]).mean()
    assert accuracy == pytest.approx(run.on_test(variant, "accuracy"), abs=1e-12)
    groups = records(run.results, "groups", variant=variant["variant"], split="test")
    rates = favourable.groupby(test["origin"].replace("", "(unknown)")).mean()
    assert {g["group"]: g["selection_rate"] for g in groups} == pytest.approx(rates.to_dict())
    # Left to themselves, some library methods deny everyone of neither side.
    assert rates[["c", "(unknown)"]].between(0.15, 0.85).all()


def test_the_saved_model_names_only_what_is_listed(trial):
    assert_listed(trial.numbered.folder)
