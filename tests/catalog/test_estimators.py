"""The catalog's static description of estimators, against the installed libraries."""

import pkgutil
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import is_classifier, is_regressor
from sklearn.utils._param_validation import make_constraint
from sklearn.utils.validation import has_fit_parameter
from support import records, run_model

from fairml.catalog import ESTIMATORS

ENTRIES = [entry for entry in ESTIMATORS.values() if entry.path]
SCIKIT = [entry for entry in ENTRIES if entry.path.startswith("sklearn.")]
# The catalog describes the newest scikit-learn that every supported Python can have. A later one
# may add parameters and options, and must still take all that the catalog allows.
IS_DESCRIBED_VERSION = sklearn.__version__.startswith("1.9.")
# They take objects, are deprecated, need an evaluation set, or have no effect on encoded rows.
LEFT_OUT = {
    "LogisticRegression": {"penalty", "n_jobs"},
    "SVC": {"probability"},
    "GradientBoosting": {"criterion"},
    "AdaBoost": {"estimator"},
    "KNeighbors": {"metric_params"},
    "LGBMClassifier": {"importance_type"},
    "LGBMRegressor": {"importance_type", "class_weight"},
    "XGB": {
        *("callbacks", "early_stopping_rounds", "enable_categorical", "feature_types", "missing"),
        *("importance_type", "max_cat_threshold", "max_cat_to_onehot", "validate_parameters"),
    },
}
# LightGBM takes these as further keywords, so its class does not list them.
KEYWORDS = {"max_bin", "monotone_constraints", "scale_pos_weight", "is_unbalance"}


def by_name(entry):
    return entry.name


def class_of(entry):
    if entry.extra:
        pytest.importorskip(entry.extra)
    return pkgutil.resolve_name(entry.path)


def allowed_values(parameter):
    """Every option word, and numbers at or just inside each stated bound."""
    yield from parameter.options
    yield from [None] * ("none" in parameter.kinds)
    yield from [True, False] * ("bool" in parameter.kinds)
    kind, step = (float, 1e-9) if "float" in parameter.kinds else (int, 1)
    if parameter.minimum is not None:
        yield kind(parameter.minimum + step * parameter.exclusive_minimum)
    if parameter.maximum is not None:
        yield kind(parameter.maximum - step * parameter.exclusive_maximum)


@pytest.mark.parametrize("entry", ENTRIES, ids=by_name)
def test_parameters_and_traits_are_the_librarys(entry):
    estimator = class_of(entry)()
    defaults = estimator.get_params()
    left_out = next((v for k, v in LEFT_OUT.items() if entry.name.startswith(k)), set())
    named = [p for p in entry.parameters if entry.extra != "lightgbm" or p.name not in KEYWORDS]
    assert {p.name for p in named} <= set(defaults)
    if entry.extra or IS_DESCRIBED_VERSION:
        assert sorted(p.name for p in named) == sorted(set(defaults) - left_out)
        for parameter in named:
            if (entry.extra, parameter.name) != ("xgboost", "objective"):
                assert parameter.default == defaults[parameter.name], parameter.name
    assert entry.takes_weights == has_fit_parameter(estimator, "sample_weight")
    assert entry.takes_seed == ("random_state" in defaults)
    assert (is_regressor if entry.tasks == ("regression",) else is_classifier)(estimator)


@pytest.mark.parametrize("entry", SCIKIT, ids=by_name)
def test_the_library_accepts_what_the_catalog_allows(entry):
    rules = class_of(entry)._parameter_constraints
    for parameter in entry.parameters:
        constraints = [make_constraint(rule) for rule in rules[parameter.name]]
        for value in allowed_values(parameter):
            assert any(rule.is_satisfied_by(value) for rule in constraints), (parameter.name, value)


@pytest.mark.skipif(not IS_DESCRIBED_VERSION, reason="a later scikit-learn may have more options")
@pytest.mark.parametrize("entry", SCIKIT, ids=by_name)
def test_the_catalog_has_the_librarys_options(entry):
    rules = class_of(entry)._parameter_constraints
    for parameter in entry.parameters:
        words = {word for rule in rules[parameter.name] for word in getattr(rule, "options", ())}
        # Some distances need more arguments; infinite patience is early_stopping = false.
        if parameter.name not in ("metric", "n_iter_no_change"):
            assert words - {"precomputed"} == set(parameter.options), parameter.name


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if entry.presets], ids=by_name)
def test_presets_keep_a_fit_silent(entry, capfd):
    features = np.random.RandomState(0).normal(size=(60, 2))
    class_of(entry)(**entry.presets).fit(features, (features[:, 0] > 0).astype(int))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("clause", ["classifier", "regressor"])
def test_every_estimator_learns_in_a_model(clause, tmp_path):
    names = [
        entry.name
        for entry in ENTRIES
        if ("regression" in entry.tasks) == (clause == "regressor")
        and (entry.extra is None or find_spec(entry.extra))
    ]
    random = np.random.RandomState(0)
    high = random.uniform(size=300) < 0.5
    table = pd.DataFrame({"g": random.choice(["a", "b"], 300), "y": 6 * high})
    table["x"] = high + random.uniform(-0.2, 0.2, 300)
    table["kind"] = np.where(high, "high", "low")
    table.to_csv(tmp_path / "rows.csv", index=False)
    label, metric = ("favorable 6", "accuracy") if clause == "classifier" else ("continuous", "r2")
    results = run_model(
        f"""dataset d {{ source "rows.csv" label y {label} protected g reveal x, kind }}
        experiment e on d {{
          {" ".join(f"{clause} {name}" for name in names)} scale minmax metrics {metric}
        }}""",
        tmp_path,
    )
    values = {m["classifier"]: m["value"] for m in records(results, "measures", split="test")}
    assert sorted(values) == sorted(names)
    # Guessing gives an accuracy of 0.5 and an r2 of 0. The default penalties hold Lasso back.
    floor = 0.9 if clause == "classifier" else 0.3
    assert [name for name, value in values.items() if value < floor] == []
