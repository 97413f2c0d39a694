"""Where a study differs from its notebook, the stated cause is tried on AIF360 itself.

These calls use nothing of FairML's, and are what the ranges in published.toml come from.
"""

import runpy

import numpy as np
import pandas as pd
import pytest
from aif360.algorithms.inprocessing import GerryFairClassifier, MetaFairClassifier
from aif360.algorithms.postprocessing import CalibratedEqOddsPostprocessing
from aif360.algorithms.preprocessing import DisparateImpactRemover, Reweighing
from aif360.datasets import BinaryLabelDataset
from aif360.metrics import ClassificationMetric
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from support import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

STUDIES = runpy.run_path(str(ROOT / "tools" / "published.py"))["STUDIES"]
COLUMNS = (
    "age workclass fnlwgt education years marital occupation relationship race sex gain loss hours "
    "country income"
)
BY_SEX = {"privileged_groups": [{"sex": 1}], "unprivileged_groups": [{"sex": 0}]}


def stated(model):
    """The published figures of the row that has a cause, and the ranges that ours must lie in."""
    (row,) = (row for row in STUDIES[model]["rows"] if "cause" in row)
    return row["figures"], row.get("within")


@pytest.fixture(scope="module")
def adult(public_data):
    options = {"names": COLUMNS.split(), "skipinitialspace": True, "na_values": "?", "comment": "|"}
    files = [pd.read_csv(public_data / name, **options) for name in ("adult.test", "adult.data")]
    table = pd.concat(files, ignore_index=True).drop(columns="fnlwgt")
    return table.assign(
        sex=table.sex == "Male", race=table.race == "White", income=table.income.str[0] == ">"
    )


def as_dataset(table, protected=("sex",)):
    frame = pd.get_dummies(table).astype(float)
    return BinaryLabelDataset(
        df=frame, label_names=["income"], protected_attribute_names=list(protected)
    )


def recipe(adult):
    decade, years = (adult.age // 10).clip(upper=7), adult.years.clip(5, 13)
    return adult[["race", "sex", "income"]].assign(age=decade.astype(str), years=years.astype(str))


def with_scores(dataset, scores):
    scored = dataset.copy()
    scored.scores, scored.labels = scores[:, None].copy(), (scores[:, None] >= 0.5).astype(float)
    return scored


def test_calibrated_odds_once_took_decisions_for_scores(adult):
    whole, gaps = as_dataset(adult.dropna()), []
    for seed in range(5):
        train, validation, test = whole.split([0.6, 0.8], shuffle=True, seed=seed)
        model = make_pipeline(StandardScaler(), LogisticRegression())
        model.fit(train.features, train.labels.ravel())
        fitting, judged = (model.predict_proba(part.features)[:, 1] for part in (validation, test))
        method = CalibratedEqOddsPostprocessing(**BY_SEX, cost_constraint="fnr", seed=seed)
        method.fit(validation, with_scores(validation, fitting))
        for given in (judged, np.where(test.protected_attributes[:, 0], judged, judged >= 0.5)):
            metric = ClassificationMetric(test, method.predict(with_scores(test, given)), **BY_SEX)
            gaps.append(metric.difference(metric.generalized_false_positive_rate))
    today, once = np.reshape(gaps, (-1, 2)).mean(axis=0)
    (published,), ((low, high),) = (
        part.values() for part in stated("calibrated_eqodds_postprocessing")
    )
    assert low < today < high
    assert once == pytest.approx(published, abs=0.02)


@pytest.mark.heavy
def test_the_notebook_repairs_the_test_part_against_itself(adult):
    pytest.importorskip("BlackBoxAuditing")
    test, train = as_dataset(
        adult[["age", "years", "gain", "loss", "hours", "sex", "income"]]
    ).split([16_281])
    scaler, remover = MinMaxScaler(), DisparateImpactRemover(repair_level=1)
    train.features, raw = scaler.fit_transform(train.features), test.features
    repaired = remover.fit_transform(train).features
    model = LogisticRegression(solver="liblinear", class_weight="balanced")
    model.fit(repaired[:, :-1], train.labels.ravel())

    def impact(features):
        decided = model.predict(features[:, :-1])
        return decided[raw[:, -1] == 0].mean() / decided[raw[:, -1] == 1].mean()

    mapped = scaler.transform(raw)
    for side, column in np.ndindex(2, 5):
        own, rows = train.features[:, -1] == side, raw[:, -1] == side
        values, first = np.unique(train.features[own, column], return_index=True)
        mapped[rows, column] = np.interp(mapped[rows, column], values, repaired[own, column][first])
    test.features = MinMaxScaler().fit_transform(raw)
    (published,), ((low, high),) = (part.values() for part in stated("disparate_impact_remover"))
    assert impact(remover.fit_transform(test).features) == pytest.approx(published, abs=0.005)
    assert low < impact(mapped) < high


def test_a_forests_best_threshold_depends_on_the_rows(adult):
    train, *halves = as_dataset(adult.dropna(), ["race"]).split([0.7, 0.85], shuffle=True, seed=1)
    weights = Reweighing([{"race": 0}], [{"race": 1}]).fit_transform(train).instance_weights
    forest = RandomForestClassifier(500, random_state=1)
    forest.fit(train.features, train.labels.ravel(), weights)
    cutoffs, merits = np.linspace(0.01, 0.5, 50), []
    for half in halves:
        scores = forest.predict_proba(half.features)[:, 1]
        merits.append([balanced_accuracy_score(half.labels, scores > cut) for cut in cutoffs])
    near_best = cutoffs[np.mean(merits, axis=0) > np.mean(merits, axis=0).max() - 0.005]
    (published,), (within,) = (part.values() for part in stated("lime"))
    assert near_best.min() <= published <= near_best.max()
    assert [near_best.min(), near_best.max()] == pytest.approx(within, abs=0.021)


def test_the_meta_classifier_swings_with_its_seed(adult):
    # With columns that follow from each other, the library's densities vanish and it crashes.
    whole = as_dataset(pd.get_dummies(recipe(adult), drop_first=True))
    whole.features = np.delete(whole.features, whole.feature_names.index("sex"), axis=1)
    train, test = whole.split([0.7], shuffle=True, seed=12345)
    found = []
    for seed in range(8):
        method = MetaFairClassifier(tau=0.7, sensitive_attr="sex", type="fdr", seed=seed).fit(train)
        metric = ClassificationMetric(test, method.predict(test), **BY_SEX)
        found.append(
            {
                "accuracy": metric.accuracy(),
                "balanced_accuracy": (metric.recall() + metric.specificity()) / 2,
                "disparate_impact": metric.disparate_impact(),
                "statistical_parity_difference": metric.statistical_parity_difference(),
            }
        )
    published, within = stated("meta_classifier")
    for name, values in pd.DataFrame(found).items():
        assert [values.min(), values.max()] == pytest.approx(within[name], abs=0.025)
        if name in ("accuracy", "disparate_impact"):
            assert values.min() <= published[name] <= values.max()


def test_gerryfairs_costs_drive_it_towards_a_constant_decision(adult):
    sample = (
        recipe(adult).groupby("income").sample(500, random_state=0).sample(frac=1, random_state=0)
    )
    dataset = as_dataset(sample, ["sex", "race"])
    method = GerryFairClassifier(C=100, gamma=0.005, max_iters=10).fit(
        dataset, early_termination=False
    )
    published, within = stated("short_gerryfair_test")
    assert method.errors[-1] == pytest.approx(published["error"], abs=0.03)
    assert [method.errors[1], method.errors[-1]] == pytest.approx(within["error"], abs=0.005)
