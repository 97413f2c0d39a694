"""The catalog's static description of estimators, against the installed libraries."""

import pkgutil

import numpy as np
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.utils._param_validation import make_constraint
from sklearn.utils.validation import has_fit_parameter

from fairml.catalog import ESTIMATORS

ENTRIES = [entry for entry in ESTIMATORS.values() if entry.path]
SCIKIT = [entry for entry in ENTRIES if entry.path.startswith("sklearn.")]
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
    assert sorted(p.name for p in entry.parameters) == sorted(set(defaults) - left_out)
    for parameter in entry.parameters:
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
