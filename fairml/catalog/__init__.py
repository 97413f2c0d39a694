"""Every classifier, mitigation, metric and analysis, described once.

Another package adds entries through an entry point that names a sequence of them.
"""

import logging
import pkgutil
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import entry_points
from typing import TypeVar

from fairml.catalog import entries
from fairml.catalog.schema import Analysis, Entry, Estimator, Metric, Mitigation, Parameter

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
    """A faulty plug-in is left out, so that models which do not use it still run."""
    for point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name):
        try:
            _ALL.extend(_new_methods(point.load()))
            PLUG_INS.append(point.module.partition(".")[0])
        except Exception as error:
            logging.getLogger(__name__).warning("The plug-in %s is left out: %s", point.name, error)


def _new_methods(added: Sequence[Entry]) -> Sequence[Entry]:
    taken = {entry.name.lower() for entry in _ALL}
    for entry in added:
        if isinstance(entry, Metric) or entry.name.lower() in taken:
            raise ValueError(f"it adds {entry.name}, and can add only methods with new names.")
    return added


def _by_name(kind: type[_EntryT]) -> dict[str, _EntryT]:
    return {entry.name: entry for entry in _ALL if isinstance(entry, kind)}


_add_plug_ins()
ESTIMATORS = _by_name(Estimator)
MITIGATIONS = _by_name(Mitigation)
METRICS = _by_name(Metric)
ANALYSES = _by_name(Analysis)
