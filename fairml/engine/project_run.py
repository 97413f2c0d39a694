"""Running every study that a script declares."""

import hashlib
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from fairml.engine.audit import run_audit
from fairml.engine.overview import StudyOutput
from fairml.engine.project import Project
from fairml.files import safe_name
from fairml.fits.options import Options
from fairml.process.versions import installed_versions
from fairml.results import FORMAT, Provenance, Results, add_tables, all_passed, empty_tables
from fairml.spec import Audit, Experiment

# What experiments need is imported when one is met, so that an audit starts sooner.
if TYPE_CHECKING:
    from fairml.engine.experiment import ExperimentRun
    from fairml.fits.cache import FitCache
    from fairml.fits.workers import Workers
    from fairml.saving.saved import SelectedVariant


@dataclass(frozen=True, eq=False)
class ProjectOutput:
    results: Results
    # By study.
    selected: Mapping[str, "SelectedVariant"]
    # Row-level CSV files, by their paths in the output folder.
    listings: Mapping[str, bytes]


class ProjectRun:
    """It does each study's work once, and writes only the cache, which needs the `script`."""

    def __init__(self, project: Project, options: Options, script: str | None = None) -> None:
        self.project, self.options, self._script = project, options, script
        # One that nobody holds any more lets go of its rows.
        self._experiments: WeakValueDictionary[str, ExperimentRun] = WeakValueDictionary()
        self._outputs: dict[str, StudyOutput] = {}

    def experiment(self, study: Experiment) -> "ExperimentRun":
        from fairml.engine.experiment import ExperimentRun

        run = self._experiments.get(study.name)
        run = run or ExperimentRun(self.project, study, self.options, self._cache)
        self._experiments[study.name] = run
        return run

    def output(self, study: Audit | Experiment, workers: "Workers") -> StudyOutput:
        if study.name not in self._outputs:
            with warnings.catch_warnings(action="ignore"):
                if isinstance(study, Audit):
                    self._outputs[study.name] = run_audit(study, self.project.backend_metrics)
                else:
                    run = self.experiment(study)
                    # If it is interrupted, the next call starts afresh.
                    del self._experiments[study.name]
                    self._outputs[study.name] = run.finish(workers)
                    if self._cache:
                        self._cache.trim()
        return self._outputs[study.name]

    def finish(self, workers: "Workers") -> ProjectOutput:
        outputs = {study.name: self.output(study, workers) for study in self.project.studies}
        tables = empty_tables()
        for output in outputs.values():
            add_tables(tables, output.tables)
        results: Results = {
            "format": FORMAT,
            "backend": self.project.backend,
            "passed": all_passed(study["passed"] for study in tables["studies"]),
            "provenance": self._provenance(list(outputs.values())),
            **tables,
        }
        listings = {
            f"rows/{safe_name(study)}/{safe_name(name)}.csv": content
            for study, output in outputs.items()
            for name, content in output.listings.items()
        }
        selected = {study: output.selected for study, output in outputs.items() if output.selected}
        return ProjectOutput(results, selected, listings)

    def _provenance(self, outputs: list[StudyOutput]) -> Provenance:
        project, script = self.project, self._script
        return Provenance(
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            versions=dict(installed_versions()),
            model={"name": project.model, "sha256": project.model_sha256, "text": None},
            script_sha256=script and hashlib.sha256(script.encode()).hexdigest(),
            data=list({repr(each): each for output in outputs for each in output.data}.values()),
            embeddings=list({repr(e): e for output in outputs for e in output.embeddings}.values()),
        )

    @cached_property
    def _cache(self) -> "FitCache | None":
        from fairml.fits.cache import FitCache

        if self._script and self.options.cache:
            # A home folder that cannot be written must not stop a study.
            with suppress(OSError):
                return FitCache(self._script)
        return None
