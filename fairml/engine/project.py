"""Everything that a script declares, and running it."""

import hashlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from fairml.engine.audit import run_audit
from fairml.engine.experiment import ExperimentRun
from fairml.files import safe_name
from fairml.fits.cache import FitCache
from fairml.fits.options import Options
from fairml.fits.workers import workers
from fairml.process.versions import installed_versions
from fairml.results import FORMAT, TABLES, Results, Tables, all_passed, completed
from fairml.saving.saved import SelectedVariant
from fairml.spec import Audit, Experiment


@dataclass(frozen=True, kw_only=True)
class Project:
    backend: str
    studies: Sequence[Audit | Experiment]
    backend_metrics: Callable[..., Any] | None
    # What each method runs on this backend, for `fairml compare` to explain differences with.
    algorithms: Mapping[str, str] = field(default_factory=dict)
    # The model that the code was generated from.
    model: str = ""
    model_sha256: str = ""


@dataclass(frozen=True)
class Run:
    results: Results
    # By study.
    selected: Mapping[str, SelectedVariant]
    # Row-level CSV files, by their paths in the output folder.
    listings: Mapping[str, bytes]


def run(project: Project, options: Options | None = None, script: str | None = None) -> Run:
    """Run every study. It writes nothing but the cache, which needs the `script`'s text."""
    options = options or Options()
    cache = _open_cache(project, script) if options.cache else None
    found: list[Tables] = []
    selected, listings = {}, {}
    with workers(options), warnings.catch_warnings(action="ignore"):
        for study in project.studies:
            if isinstance(study, Audit):
                found.append(run_audit(study, project.backend_metrics))
                continue
            done = ExperimentRun(study, project.backend_metrics, project.algorithms, cache, options)
            done.run()
            found.append(done.tables)
            if done.selected:
                selected[study.name] = done.selected
            for name, content in done.listings.items():
                listings[f"rows/{safe_name(study.name)}/{safe_name(name)}.csv"] = content
    if cache:
        cache.trim()
    tables = {
        name: [r for each in found for r in each.get(name, ())] for name in (*TABLES, "files")
    }
    results = {
        "format": FORMAT,
        "backend": project.backend,
        "passed": all_passed([study["passed"] for study in tables["studies"]]),
        "provenance": {
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": installed_versions(),
            "model": {"name": project.model, "sha256": project.model_sha256, "text": None},
            "script_sha256": script and hashlib.sha256(script.encode()).hexdigest(),
            "data": list({repr(file): file for file in tables.pop("files")}.values()),
        },
    }
    return Run(completed(results | tables), selected, listings)


def _open_cache(project: Project, script: str | None) -> FitCache | None:
    if script and any(isinstance(study, Experiment) for study in project.studies):
        # A home folder that cannot be written must not stop a study.
        with suppress(OSError):
            return FitCache(script)
    return None
