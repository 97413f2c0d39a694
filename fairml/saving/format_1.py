"""Opens a variant of format 1, which names each class by the place that it had then."""

import io
import pickle
from collections.abc import Callable
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

from fairml.data.new_rows import NewRowsReader
from fairml.methods import NullspaceProjection
from fairml.predictors import FittedEstimator
from fairml.saving.kinds import KINDS
from fairml.saving.old_encoder import encoder_from
from fairml.saving.pickling import resolve
from fairml.spec import Dataset, Protected

# Modules that the functions of an edited script may refer to, by how their names started.
_MOVED = {
    "fairml.generators.adapters": "fairml.backends.shared",
    "fairml.generators.aif360.adapters": "fairml.backends.aif360",
    "fairml.generators.fairlearn.adapters": "fairml.backends.fairlearn",
    "fairml.runtime.steps.bridges": "fairml.backends.shared.method_inputs",
    "fairml.runtime.steps.aiming": "fairml.backends.shared.thresholds",
}


def _dataset(stored: dict[str, Any]) -> Dataset:
    # The variant was fitted with values such as "Unknown" as groups of their own.
    return Dataset(**stored, placeholders_are_groups=True)


def _estimator(stored: dict[str, Any]) -> FittedEstimator:
    estimator = stored["estimator"]
    margins = hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba")
    # Its thresholds were chosen on the plain logistic curve of the margins.
    scored = margins and len(estimator.classes_) == 2
    return FittedEstimator(**stored, calibration=(1.0, 0.0) if scored else None)


def _projection(stored: dict[str, Any]) -> NullspaceProjection:
    projection = NullspaceProjection()
    projection.__dict__.update(stored)
    return projection


# By kind, what makes today's object from the fields that were stored.
_UPGRADES: dict[str, Callable[[dict[str, Any]], Any]] = {
    "Dataset": _dataset,
    "Encoder": encoder_from,
    "FittedEstimator": _estimator,
    "NewRowsReader": lambda stored: NewRowsReader(**stored),
    "NullspaceProjection": _projection,
    "Protected": lambda stored: Protected(**stored),
}
# `encoder_from` reads these as they were.
_PLAIN = ("Levels", "Matrix")


def loads(pickled: bytes) -> Any:
    return _Reader(io.BytesIO(pickled)).load()


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("cloudpickle") and name == "subimport":
            return _module
        if not module.startswith("fairml."):
            return super().find_class(module, name)
        own, _, member = name.partition(".")
        backend = [part for part in module.split(".") if part in ("aif360", "fairlearn")]
        kind = ".".join([*backend, own])
        if kind in _PLAIN:
            return SimpleNamespace
        if kind not in KINDS:
            return getattr(_module(module), name)
        found = resolve(kind, member)
        return _upgrading(found, _UPGRADES[kind]) if kind in _UPGRADES and not member else found


def _module(name: str) -> ModuleType:
    for old, new in _MOVED.items():
        if name.startswith(old):
            return import_module(new + name.removeprefix(old))
    # Whatever a script used of the runtime's inner modules, the runtime itself offers.
    return import_module("fairml.runtime" if name.startswith("fairml.runtime") else name)


def _upgrading(today: type, upgrade: Callable[[dict[str, Any]], Any]) -> type:
    """A stand-in for a class, whose instances turn into today's as their fields are read."""

    def set_state(self: Any, stored: dict[str, Any]) -> None:
        # A script's own subclass keeps its class and its fields.
        own = type(self) is not stand_in
        vars(self).update(stored if own else vars(upgrade(stored)))
        if not own:
            object.__setattr__(self, "__class__", today)

    stand_in = type(today.__name__, (today,), {"__setstate__": set_state})
    return stand_in
