"""Every classifier, mitigation, metric and analysis, described once.

Another package adds entries through an entry point that names a sequence of them.
"""

import pkgutil
from importlib import import_module
from importlib.metadata import entry_points
from typing import TypeVar

from fairml.catalog import entries
from fairml.catalog.schema import Analysis, Entry, Estimator, Metric, Mitigation, Parameter
from fairml.errors import FairMLError

__all__ = [
    "ANALYSES",
    "ESTIMATORS",
    "METRICS",
    "MITIGATIONS",
    "PLUG_INS",
    "Analysis",
    "Entry",
    "Estimator",
    "Metric",
    "Mitigation",
    "Parameter",
]

_EntryT = TypeVar("_EntryT", bound=Entry)
ENTRY_POINT_GROUP = "fairml.catalog"

_ALL: list[Entry] = [
    entry
    for module in pkgutil.iter_modules(entries.__path__)
    for entry in import_module(f"{entries.__name__}.{module.name}").ENTRIES
]
# The packages of the plug-ins. Each has its entries' templates in `templates/methods`.
PLUG_INS: list[str] = []


def _add_plug_ins() -> None:
    for point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name):
        for entry in point.load():
            if isinstance(entry, Metric) or entry.name.lower() in (e.name.lower() for e in _ALL):
                raise FairMLError(
                    f"The plug-in {point.name} cannot add {entry.name}: a plug-in adds methods, "
                    "under names that are not taken. Correct it or uninstall it."
                )
            _ALL.append(entry)
        PLUG_INS.append(point.module.partition(".")[0])


def _by_name(kind: type[_EntryT]) -> dict[str, _EntryT]:
    return {entry.name: entry for entry in _ALL if isinstance(entry, kind)}


_add_plug_ins()
ESTIMATORS = _by_name(Estimator)
MITIGATIONS = _by_name(Mitigation)
METRICS = _by_name(Metric)
ANALYSES = _by_name(Analysis)
