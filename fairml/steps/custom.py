"""Estimators that a model names by a dotted path."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from fairml.errors import FairMLError


def custom_estimator(path: str, seed: int, parameters: Mapping[str, Any]) -> Any:
    """An instance of the class at `path`. Nothing is called unless it is an estimator class."""
    module, _, name = path.rpartition(".")
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise FairMLError(
            f"{path} cannot be imported ({error}). Install its package, or put its folder on "
            "PYTHONPATH."
        ) from error
    needed = ("fit", "predict", "get_params", "set_params")
    if not isinstance(found, type) or not all(hasattr(found, method) for method in needed):
        raise FairMLError(
            f"{path} is not a scikit-learn estimator: a class with {', '.join(needed)}."
        )
    estimator = found(**parameters)
    if "random_state" in estimator.get_params() and "random_state" not in parameters:
        estimator.set_params(random_state=seed)
    return estimator
