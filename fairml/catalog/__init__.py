"""Every classifier, mitigation, metric and analysis, described once."""

import pkgutil
from importlib import import_module
from typing import TypeVar

from fairml.catalog import entries
from fairml.catalog.schema import Analysis, Entry, Estimator, Metric, Mitigation, Parameter

__all__ = [
    "ANALYSES",
    "ESTIMATORS",
    "METRICS",
    "MITIGATIONS",
    "Analysis",
    "Entry",
    "Estimator",
    "Metric",
    "Mitigation",
    "Parameter",
]

_EntryT = TypeVar("_EntryT", bound=Entry)
_ALL: list[Entry] = [
    entry
    for module in pkgutil.iter_modules(entries.__path__)
    for entry in import_module(f"{entries.__name__}.{module.name}").ENTRIES
]


def _by_name(kind: type[_EntryT]) -> dict[str, _EntryT]:
    return {entry.name: entry for entry in _ALL if isinstance(entry, kind)}


ESTIMATORS = _by_name(Estimator)
MITIGATIONS = _by_name(Mitigation)
METRICS = _by_name(Metric)
ANALYSES = _by_name(Analysis)
