"""Looks a call up in the catalog, and checks its arguments and its task."""

from collections.abc import Mapping
from typing import TypeVar

from fairml.catalog import ANALYSES, ESTIMATORS, METRICS, MITIGATIONS, Entry
from fairml.catalog.describing import labels_of
from fairml.language.diagnostics import Diagnostics
from fairml.language.facts import Facts
from fairml.language.model import Call
from fairml.language.validators.arguments import check_arguments
from fairml.language.validators.columns import Columns
from fairml.language.values import entry_for
from fairml.language.wording import as_code, joined, nearest

_EntryT = TypeVar("_EntryT", bound=Entry)

# Each catalog with what it holds, and the clause that takes those.
_CATALOGS: tuple[tuple[Mapping[str, Entry], str, str], ...] = (
    (ESTIMATORS, "classifier or regressor", "`classifier` or `regressor`"),
    (MITIGATIONS, "mitigation", "`mitigation`"),
    (METRICS, "metric", "`metrics`"),
    (ANALYSES, "analysis", "`analyze`"),
)


def check_call(
    call: Call, catalog: Mapping[str, _EntryT], columns: Columns, diagnostics: Diagnostics
) -> _EntryT | None:
    entry = entry_for(call, catalog)
    meant = entry or _report_unknown(call, catalog, diagnostics)
    parameters = meant.parameters if meant else None
    sweeps = catalog is ESTIMATORS or catalog is MITIGATIONS
    check_arguments(call.name, call.arguments, parameters, columns, diagnostics, sweeps=sweeps)
    return entry


def check_task(call: Call, entry: Entry, facts: Facts, diagnostics: Diagnostics) -> bool:
    """Whether it can do the study's task, or may."""
    if not facts.certain or facts.task in entry.tasks:
        return True
    tasks = joined((labels_of((task,)) for task in entry.tasks), "or")
    message = f"`{entry.name}` needs a {tasks} label, and this one is {facts.label_kind}."
    catalog = next(catalog for catalog, _, _ in _CATALOGS if entry.name in catalog)
    able = [other.name for other in catalog.values() if facts.task in other.tasks]
    twin = nearest(entry.name, able, likeness=0.62) if catalog is ESTIMATORS else None
    fix = f"Use {joined(map(as_code, [twin] if twin else able), 'or')}." if able else "Remove it."
    if catalog is MITIGATIONS:
        fix = "Use `auto`, or another method; `fairml list NAME` shows the labels that one takes."
    see = (facts.label.span, "the label") if facts.label else None
    diagnostics.error("wrong-task", call.name.span, message, fix, edit=twin, see=see)
    return False


def _report_unknown(
    call: Call, catalog: Mapping[str, Entry], diagnostics: Diagnostics
) -> Entry | None:
    """Gives the entry that is probably meant, so that the arguments can still be checked."""
    name, noun = call.name, next(noun for known, noun, _ in _CATALOGS if known is catalog)
    message = f"There is no {noun} {as_code(name.text)}."
    for other, _, clause in _CATALOGS:
        if entry := entry_for(call, other):
            fix = f"`{entry.name}` goes after {clause}."
            diagnostics.error("unknown-name", name.span, message, fix)
            return entry
    fix = "`fairml list` shows them all."
    if catalog is ESTIMATORS:
        fix += " For another class, give its path, as in `sklearn.svm.NuSVC`."
    return catalog.get(diagnostics.unknown("unknown-name", name, message, catalog, fix) or "")
