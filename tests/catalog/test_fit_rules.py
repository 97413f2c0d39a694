"""The settings that `check` refuses and accepts, against what the libraries do with them."""

import pkgutil
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from support import records, run_model

from fairml.catalog import ESTIMATORS

FEATURES = np.random.RandomState(0).uniform(size=(60, 3))
LABELS = {"binary": np.arange(60) % 2, "multiclass": np.arange(60) % 3}
LABELS["regression"] = FEATURES[:, 0] + 1
# They change the output or the time, and never whether a fit works.
FIXED = {"verbose", "verbosity", "max_iter", "n_estimators", "n_jobs"}
# These fits fail by their arithmetic on the data, which no setting alone decides.
UNSTABLE = ("non-finite", "under-/overflow", "Negative values")


def marked(name, *more):
    return pytest.param(name, *more, marks=[pytest.mark.heavy] * bool(ESTIMATORS[name].extra))


def values_of(parameter):
    values = [*parameter.options, *[None] * ("none" in parameter.kinds)]
    values += [True, False] * ("bool" in parameter.kinds)
    numbers = [0, 1, 2] * bool({"int", "float"} & set(parameter.kinds))
    numbers += [0.5, 1.0, 2.5] * ("float" in parameter.kinds)
    low, high = parameter.minimum, parameter.maximum
    ends = [low] * parameter.exclusive_minimum + [high] * parameter.exclusive_maximum
    inside = (n for n in numbers if (low is None or n >= low) and (high is None or n <= high))
    return values + [number for number in inside if number not in ends]


def failure(entry, arguments, task):
    short = {name: 3 for name in ("max_iter", "n_estimators") if entry.parameter(name)}
    estimator = pkgutil.resolve_name(entry.path)(**entry.presets).set_params(**short, **arguments)
    try:
        with warnings.catch_warnings(action="ignore"):
            estimator.fit(FEATURES, LABELS[task]).predict(FEATURES)
    except Exception as error:
        return str(error)
    return None


@pytest.mark.parametrize("name", [marked(name) for name, entry in ESTIMATORS.items() if entry.path])
def test_a_setting_is_refused_just_where_the_fit_fails(name):
    entry, draw = ESTIMATORS[name], random.Random(0)
    if entry.extra:
        pytest.importorskip(entry.extra)
    defaults = {one.name: one.default for one in entry.parameters}
    free = [one for one in entry.parameters if one.name not in FIXED and values_of(one)]
    for _ in range(60):
        chosen = draw.sample(free, min(len(free), draw.choice([1, 2, 4])))
        arguments = {one.name: draw.choice(values_of(one)) for one in chosen}
        task = draw.choice(entry.tasks)
        refusal, error = entry.conflict(defaults | arguments, task), failure(entry, arguments, task)
        if "does nothing" not in (refusal or "") and not any(s in (error or "") for s in UNSTABLE):
            assert bool(refusal) == bool(error), (arguments, task, refusal, error)


def test_saga_gets_dense_features_since_sparse_ones_stall_its_intercept():
    generator = np.random.RandomState(0)
    features = np.eye(40)[generator.randint(40, size=2000)]
    labels = generator.uniform(size=2000) < 0.1
    with warnings.catch_warnings(action="ignore"):
        dense, thin = (
            LogisticRegression(solver="saga", random_state=0).fit(matrix, labels).n_iter_[0]
            for matrix in (features, sparse.csr_matrix(features))
        )
    assert dense < 100 == thin
    entry = ESTIMATORS["LogisticRegression"]
    assert entry.prefers_sparse({}) and not entry.prefers_sparse({"solver": "saga"})


@pytest.fixture
def selection_rate(tmp_path):
    """Of one classifier, on rows where "yes" is likelier with a high x."""
    generator = np.random.RandomState(0)
    table = pd.DataFrame({"kind": generator.choice(["p", "q", "r"], 600)})
    table["g"], table["x"] = generator.choice(["a", "b"], 600), generator.uniform(size=600)
    table["y"] = np.where(generator.uniform(size=600) < 0.8 * table.x, "yes", "no")
    table.to_csv(tmp_path / "rows.csv", index=False)

    def measure(classifier):
        text = 'dataset d { source "rows.csv" label y favorable "yes" protected g }'
        text += f"experiment e on d {{ classifier {classifier} metrics selection_rate }}"
        measures = records(run_model(text, tmp_path), "measures", split="test")
        (value,) = [one["value"] for one in measures if one["classifier"]]
        return value

    return measure


def test_class_weights_reach_the_class_that_they_name(selection_rate):
    assert selection_rate('LogisticRegression(class_weight = ["yes" = 1000])') == 1
    assert selection_rate('LogisticRegression(class_weight = ["no" = 1000])') == 0


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        marked("HistGradientBoostingClassifier", "monotonic_cst"),
        marked("XGBClassifier", "monotone_constraints"),
        marked("LGBMClassifier", "monotone_constraints"),
    ],
)
def test_a_direction_reaches_the_column_that_it_names(name, setting, selection_rate):
    if extra := ESTIMATORS[name].extra:
        pytest.importorskip(extra)
    # About 40% are "yes". Made to fall with x, the score stays near that, and so under a half.
    assert selection_rate(f"{name}({setting} = [x = -1])") < 0.1
    assert selection_rate(f"{name}({setting} = [x = 1])") > 0.2
