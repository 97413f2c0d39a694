"""The catalog in sections, with the backends that have each entry."""

from fairml.catalog import ANALYSES, ESTIMATORS, METRICS, MITIGATIONS, Entry
from fairml.catalog.describing import labels_of
from fairml.generators.backends import Backend, Method, all_backends

STAGES = {
    "pre": "Mitigations that repair the data",
    "in": "Mitigations that refit the classifier",
    "post": "Mitigations that adjust decisions",
    "own": "Mitigations that are their own classifier",
}
FAMILIES = {
    "performance": "Performance metrics",
    "two-sided": "Two-sided metrics",
    "all-groups": "All-group metrics",
    "individual": "Individual metrics",
    "conditional": "Conditional metrics",
}


def sections() -> dict[str, dict[str, list[Entry]]]:
    """Entries by the word that `fairml list` takes, then by heading."""
    mitigations = sorted(MITIGATIONS.values(), key=lambda entry: entry.name.casefold())
    estimators = sorted(ESTIMATORS.values(), key=lambda entry: entry.name.casefold())
    return {
        "mitigations": {
            heading: [entry for entry in mitigations if entry.stage == stage]
            for stage, heading in STAGES.items()
        },
        "classifiers": {"Classifiers": [e for e in estimators if "regression" not in e.tasks]},
        "regressors": {"Regressors": [e for e in estimators if "regression" in e.tasks]},
        "analyses": {"Analyses": list(ANALYSES.values())},
        "metrics": {
            heading: [entry for entry in METRICS.values() if entry.family == family]
            for family, heading in FAMILIES.items()
        },
    }


def backends_with(entry: Entry) -> list[Backend]:
    return [b for b in all_backends().values() if not entry.needs_template or b.method(entry.name)]


def forms_of(entry: Entry) -> dict[str, str]:
    """What runs for a method, and its limits, by the titles of the backends where it is so."""
    titles: dict[str, list[str]] = {}
    for backend in all_backends().values():
        if method := backend.method(entry.name):
            titles.setdefault(_form(entry, method), []).append(backend.title)
    return {" and ".join(names): form for form, names in titles.items()}


def _form(entry: Entry, method: Method) -> str:
    limits = [f"{name} only {' or '.join(map(str, only))}" for name, only in method.only.items()]
    if tuple(method.tasks) != entry.tasks:
        limits.append(f"{labels_of(tuple(method.tasks))} labels only")
    if method.needs_sides and not getattr(entry, "needs_sides", False):
        limits.append("needs a privileged side")
    limits += [f"needs the extra {extra}" for extra in method.extras]
    return "; ".join([method.algorithm, *limits])
