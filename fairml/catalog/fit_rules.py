"""Settings that an estimator's constructor takes and its `fit` then refuses.

Each rule gets one variant's arguments, defaults included, and gives a sentence for each fault.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from fairml.catalog.schema import Task

_Given = Mapping[str, Any]

# These take a whole number as a count and any other as a share.
# Each has its least count, and whether the share 1.0 is allowed.
_COUNT_OR_SHARE = {
    "min_samples_split": (2, True),
    "min_samples_leaf": (1, False),
    "max_features": (1, True),
    "validation_fraction": (0, False),
}
_KD_TREE = {"minkowski", "euclidean", "manhattan", "chebyshev", "cityblock", "l1", "l2"}
_BRUTE_ONLY = {"cosine", "correlation", "sqeuclidean", "yule"}


def conflict_in(path: str) -> Callable[[_Given, Task], str | None]:
    """The `conflict` of the catalog entry for the class at this path."""
    return partial(_first_fault, path.rpartition(".")[2])


def _first_fault(name: str, given: _Given, task: Task) -> str | None:
    rules = [_any_estimator, *(rule for start, rule in _RULES.items() if name.startswith(start))]
    return next((fault for rule in rules for fault in rule(given, task)), None)


def _any_estimator(given: _Given, task: Task) -> Iterator[str]:
    # XGBoost and LightGBM, which have an `objective`, read 0 as their own default.
    if given.get("n_jobs") == 0 and "objective" not in given:
        yield "`n_jobs` is a number of threads, or -1 for all; it cannot be 0."
    for name, (least, takes_all) in _COUNT_OR_SHARE.items():
        value = given.get(name)
        is_too_large = isinstance(value, float) and (value > 1 or (value == 1 and not takes_all))
        if is_too_large or (type(value) is int and value < least):
            share = "up to 1.0" if takes_all else "below 1"
            yield f"`{name}` is a whole number from {least}, or a share {share}."
    if given.get("bootstrap") is False and (given["oob_score"] or given["max_samples"]):
        yield "`oob_score` and `max_samples` need `bootstrap = true`."
    for name in ("monotonic_cst", "monotone_constraints"):
        if given.get(name) and task == "multiclass":
            yield f"`{name}` needs a binary or continuous label, since classes have no order."
        elif isinstance(given.get(name), list) and any(v not in (-1, 0, 1) for v in given[name]):
            yield f"Each direction in `{name}` is 1, 0 or -1."
    if given.get("scale_pos_weight") not in (None, 1) and task == "multiclass":
        yield "`scale_pos_weight` does nothing for more than two classes."
    if given.get("loss") == "exponential" and task == "multiclass":
        yield "`loss = exponential` takes two classes only."
    if given.get("loss") == "quantile" and given.get("quantile", 0.5) in (None, 0, 1):
        yield "`loss = quantile` needs a `quantile` between 0 and 1."


def _logistic(given: _Given, task: Task) -> Iterator[str]:
    solver, share = given["solver"], given["l1_ratio"]
    if share > 0 and solver != "saga" and (share, solver) != (1, "liblinear"):
        yield f"`l1_ratio = {share}` needs `solver = saga`; {solver} has no such penalty."
    if given["dual"] and (solver != "liblinear" or share):
        yield "`dual = true` needs `solver = liblinear` and `l1_ratio = 0`."
    if solver == "liblinear" and task == "multiclass":
        yield "The solver liblinear takes two classes only; use `solver = saga` or lbfgs."


def _sgd(given: _Given, task: Task) -> Iterator[str]:
    if given["learning_rate"] in ("pa1", "pa2") and given["loss"] != "hinge":
        yield f"`learning_rate = {given['learning_rate']}` needs `loss = hinge`."
    if given["learning_rate"] == "optimal" and given["alpha"] == 0:
        yield "`learning_rate = optimal` divides by `alpha`, so that must be above 0."
    if given["penalty"] == "elasticnet" and given["l1_ratio"] is None:
        yield "`penalty = elasticnet` needs an `l1_ratio`."


def _ridge(given: _Given, task: Task) -> Iterator[str]:
    if given["solver"] != "auto" and given["positive"] != (given["solver"] == "lbfgs"):
        yield "`positive = true` and `solver = lbfgs` go only with each other."
    if isinstance(given["alpha"], list) and len(given["alpha"]) != 1 and task != "multiclass":
        yield "`alpha` is one number here. To try several, write `sweep` before the list."


def _linear_svc(given: _Given, task: Task) -> Iterator[str]:
    if given["multi_class"] == "crammer_singer":
        return
    if given["penalty"] == "l1" and (given["loss"] == "hinge" or given["dual"] is True):
        yield "`penalty = l1` needs `loss = squared_hinge` and `dual = false`."
    if given["loss"] == "hinge" and given["dual"] is False:
        yield "`loss = hinge` needs `dual = true`."


def _linear_svr(given: _Given, task: Task) -> Iterator[str]:
    if given["loss"] == "epsilon_insensitive" and given["dual"] is False:
        yield "`loss = epsilon_insensitive` needs `dual = true`."


def _svc(given: _Given, task: Task) -> Iterator[str]:
    if given["break_ties"] and given["decision_function_shape"] == "ovo":
        yield "`break_ties = true` needs `decision_function_shape = ovr`."


def _neighbours(given: _Given, task: Task) -> Iterator[str]:
    metric, tree = given["metric"], given["algorithm"]
    lacks = {"kd_tree": metric not in _KD_TREE, "ball_tree": metric in _BRUTE_ONLY}
    if tree in lacks and (lacks[tree] or (metric == "minkowski" and given["p"] < 1)):
        yield f"`algorithm = {tree}` cannot search by this distance; use `algorithm = brute`."


def _perceptron(given: _Given, task: Task) -> Iterator[str]:
    sizes = given["hidden_layer_sizes"]
    if isinstance(sizes, list) and not all(type(size) is int and size > 0 for size in sizes):
        yield "Each of the `hidden_layer_sizes` is a whole number from 1."
    if given["early_stopping"] and given["validation_fraction"] == 0 and given["solver"] != "lbfgs":
        yield "`early_stopping` needs a `validation_fraction` above 0."


def _histogram(given: _Given, task: Task) -> Iterator[str]:
    if isinstance(given["max_features"], int):
        yield "`max_features` is a share here; for all the features, write `1.0`."


def _xgboost(given: _Given, task: Task) -> Iterator[str]:
    if task == "binary" and given["base_score"] is not None and not 0 <= given["base_score"] <= 1:
        yield "`base_score` is a probability here, from 0 to 1."
    if given["multi_strategy"] == "multi_output_tree" and (
        given["booster"] == "dart" or given["tree_method"] in ("exact", "approx")
    ):
        yield "`multi_output_tree` needs `booster = gbtree` and `tree_method = hist`."


def _lightgbm(given: _Given, task: Task) -> Iterator[str]:
    samples_rows = given["subsample"] < 1 and given["subsample_freq"] > 0
    if given["boosting_type"] == "rf" and not (samples_rows or given["colsample_bytree"] < 1):
        yield "`boosting_type = rf` needs a `subsample` below 1 with a `subsample_freq`."
    if given.get("is_unbalance") and given["scale_pos_weight"] != 1:
        yield "`is_unbalance` sets `scale_pos_weight` itself, so give one of the two."


# By the start of the class's name.
_RULES = {
    "LogisticRegression": _logistic,
    "SGD": _sgd,
    "Ridge": _ridge,
    "LinearSVC": _linear_svc,
    "LinearSVR": _linear_svr,
    "SVC": _svc,
    "KNeighbors": _neighbours,
    "MLP": _perceptron,
    "HistGradientBoosting": _histogram,
    "XGB": _xgboost,
    "LGBM": _lightgbm,
}
