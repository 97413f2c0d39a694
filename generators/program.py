"""A plan as a program for one backend: the sections that the script and the notebook share."""

import hashlib
import keyword
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fairml.catalog import ESTIMATORS
from fairml.plan import Plan
from fairml.spec import Audit, Experiment, Step
from fairml.version import __version__

from .backends import Backend, method_entry, snake_case
from .datasets import dataset_code
from .studies import StudyWriter
from .support import has, is_library_estimator
from .tidy import tidy

COMMON_IMPORTS = (
    "import numpy as np",
    "import pandas as pd",
    "from fairml import runtime as fm",
)


@dataclass(frozen=True)
class Section:
    # The macro of narration.md.j2 that introduces it, and what that macro is given.
    topic: str
    subject: Any
    title: str
    code: str
    # The Python name of a study.
    variable: str = ""


@dataclass(frozen=True)
class Program:
    plan: Plan
    backend: Backend
    imports: str
    sections: list[Section]

    def render(self, template: str, **context: Any) -> str:
        found = self.backend.templates.get_template(template)
        return found.render(vars(self), version=__version__, **context)


def build_program(plan: Plan, backend: Backend, folder: Path) -> Program:
    """The program as it will stand in `folder`, from which it finds its data."""
    sections = list(_Writer(plan, backend, folder).sections())
    fragments = [section.code for section in sections]
    # The imports cell ends by defining HERE, so Path is always in use.
    fragments.append("\n".join([*COMMON_IMPORTS, "from pathlib import Path", "Path"]))
    imports, bodies = tidy(fragments, backend.first_import)
    tidied = [replace(section, code=body) for section, body in zip(sections, bodies, strict=False)]
    return Program(plan, backend, imports, tidied)


class _Writer:
    def __init__(self, plan: Plan, backend: Backend, folder: Path) -> None:
        self.plan, self.backend, self.folder = plan, backend, folder
        self.taken: set[str] = set()
        labels = [study.dataset.label for study in plan.studies]
        self.tasks = {label.task if label else "binary" for label in labels}
        self.steps = {
            step.name: step
            for study in plan.studies
            for step in study.steps
            if has(backend, step, study)
        }
        self.functions = {name: self._function_name(step) for name, step in self.steps.items()}
        self.datasets = {d.name: self._unique(f"{d.name}_data").upper() for d in plan.datasets}
        self.studies = [self._unique(f"{study.name}_study").upper() for study in plan.studies]

    def sections(self) -> Iterator[Section]:
        for dataset in self.plan.datasets:
            variable = self.datasets[dataset.name]
            suffix = variable.lower().replace("_data", "", 1)
            code = dataset_code(dataset, variable, suffix, relative_to=self.folder)
            yield Section("dataset", dataset, f"Dataset {dataset.name}", code)
        for topic, title in (
            ("estimator", "Regressors" if self.tasks == {"regression"} else "Classifiers"),
            ("mitigation", "Mitigations"),
            ("analysis", "Analyses"),
        ):
            steps = [step for step in self.steps.values() if _topic(step) == topic]
            if steps:
                entries = [entry for step in steps if (entry := method_entry(step.name))]
                yield Section(topic, entries, title, "\n\n".join(map(self._function, steps)))
        # A tally is of binary decisions, so other tasks never ask the backend for a metric.
        if "binary" in self.tasks:
            names = dict.fromkeys(m.name for study in self.plan.studies for m in study.metrics)
            code = self._render("metrics.py.j2", metrics=[*names])
            yield Section("metrics", None, "Metrics", code)
        for study, variable in zip(self.plan.studies, self.studies, strict=True):
            yield self._study(study, variable)
        yield Section("project", None, "Everything that a run needs", self._project())

    def _function(self, step: Step) -> str:
        if method := self.backend.method(step.name):
            return method.code
        function, entry = self.functions[step.name], ESTIMATORS.get(step.name)
        return self._render("estimator.py.j2", function=function, name=step.name, entry=entry)

    def _study(self, study: Audit | Experiment, variable: str) -> Section:
        writer = StudyWriter(self.backend, study, self.datasets, self.functions)
        title = f"{type(study).__name__} {study.name}"
        return Section("study", study, title, f"{variable} = {writer.write(study)}", variable)

    def _project(self) -> str:
        methods = {name: self.backend.method(name) for name in self.steps}
        return self._render(
            "project.py.j2",
            backend=self.backend,
            studies=self.studies,
            has_metrics="binary" in self.tasks,
            algorithms={name: method.algorithm for name, method in methods.items() if method},
            model=self.plan.path.name,
            sha256=hashlib.sha256(self.plan.text.encode()).hexdigest(),
        )

    def _render(self, template: str, **context: Any) -> str:
        return self.backend.templates.get_template(template).render(context)

    def _function_name(self, step: Step) -> str:
        if is_library_estimator(step) and "." in step.name:
            return self._unique(f"custom_{snake_case(step.name.rpartition('.')[2])}")
        self.taken.add(snake_case(step.name))
        return snake_case(step.name)

    def _unique(self, wanted: str) -> str:
        """A Python name like the user's, which may hold any character."""
        stem = re.sub(r"[^a-z0-9]+", "_", wanted.lower()).strip("_")
        name = stem = stem if stem.isidentifier() and not keyword.iskeyword(stem) else f"the_{stem}"
        number = 1
        while name in self.taken:
            number += 1
            name = f"{stem}_{number}"
        self.taken.add(name)
        return name


def _topic(step: Step) -> str:
    if step.name in ESTIMATORS or step.stage == "estimator":
        return "estimator"
    return "analysis" if step.stage == "analysis" else "mitigation"
