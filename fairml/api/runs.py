"""A finished run: its results, its selected variant and its output folder."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from fairml import report
from fairml.api.folder import output_folder
from fairml.api.progress import showing_progress
from fairml.engine.project import Project
from fairml.engine.project_run import ProjectOutput, ProjectRun
from fairml.engine.spreadsheets import records_csv
from fairml.errors import FairMLError
from fairml.fits.options import Options
from fairml.fits.workers import workers
from fairml.names import listed
from fairml.results import TABLES, Results, fields_of, json_bytes, records_of

if TYPE_CHECKING:
    from fairml.saving.saved import SavedModel, SelectedVariant

REFIT_IN_PYTHON = "the Python code that saved it"


class Finished(ABC):
    """What a run and a comparison have in common."""

    @property
    @abstractmethod
    def passed(self) -> bool | None:
        """Whether every requirement is met; None where the model has none."""

    @property
    @abstractmethod
    def failures(self) -> list[str]:
        """A sentence for each variant and analysis that failed."""

    @cached_property
    def selected(self) -> "SavedModel":
        """The selected variant, as `fairml.load` gives it. It is an error if there is none."""
        return self.selected_in(None)

    def selected_in(self, study: str | None) -> "SavedModel":
        """The variant that this study selected, for a model in which several select one."""
        chosen = self.chosen()
        if not chosen:
            raise FairMLError(
                "No variant was selected. That takes an experiment with `select` or `require`, "
                "and a variant that qualifies."
            )
        if study is None and len(chosen) == 1:
            (study,) = chosen
        if study is None or study not in chosen:
            raise FairMLError(f"Name a study with `selected_in`: {listed(list(chosen))}.")
        variant, backend = chosen[study]
        return variant.model(backend, REFIT_IN_PYTHON)

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write the output folder, and return its report's path.

        Files there that FairML did not write, or that were edited, are replaced only with
        `overwrite`.
        """
        with output_folder(Path(folder), overwrite) as output:
            output.publish(self.files(REFIT_IN_PYTHON))
        return Path(folder, "report.html")

    @abstractmethod
    def files(self, refit: str) -> dict[str, bytes]:
        """The output folder's files by their paths. `refit` is the command that made them."""

    @abstractmethod
    def chosen(self) -> Mapping[str, tuple["SelectedVariant", str]]:
        """By study, the selected variant and its backend."""


@dataclass(eq=False, repr=False)
class Run(Finished):
    """A model's results on one backend. In a notebook it shows as the report.

    >>> run = fairml.run("loans.fairml")
    >>> run.passed
    True
    >>> run.tables["measures"].query("metric == 'accuracy' and split == 'test'")
    >>> run.selected.predict(applicants)
    >>> run.save("out")
    """

    output: ProjectOutput
    # The script that ran, by its file name.
    script: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def passed(self) -> bool | None:
        return self.results["passed"]

    @property
    def results(self) -> Results:
        """The content of `results.json`."""
        return self.output.results

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table of the results, by name."""
        records = {name: records_of(self.results, name) for name in TABLES}
        return {
            name: pd.DataFrame(own, columns=None if own else fields_of(name))
            for name, own in records.items()
        }

    @property
    def failures(self) -> list[str]:
        variants = [each for each in self.results["variants"] if each["status"] == "failed"]
        sentences = [f"{each['variant']} failed. {each['reason']}" for each in variants]
        sentences += [each for study in self.results["studies"] for each in study["failures"]]
        return list(dict.fromkeys(sentences))

    def files(self, refit: str) -> dict[str, bytes]:
        results, files = self.results, {**self.script, **self.output.listings}
        for name in TABLES:
            if records := records_of(results, name):
                files[f"tables/{name}.csv"] = records_csv(records)
        for selected in self.output.selected.values():
            files |= selected.files(results["backend"], refit)
        files |= {name: page.encode() for name, page in report.pages(results).items()}
        # It comes last, so that whoever waits for it finds the rest in place.
        return files | {"results.json": json_bytes(results)}

    def __repr__(self) -> str:
        studies = ", ".join(study["study"] for study in self.results["studies"])
        return f"<Run of {studies} on {self.results['backend']}, passed={self.passed}>"

    def _repr_html_(self) -> str:
        return report.notebook_html(self.results)

    def chosen(self) -> Mapping[str, tuple["SelectedVariant", str]]:
        backend = self.results["backend"]
        return {study: (variant, backend) for study, variant in self.output.selected.items()}


def run(project: Project, options: Options | None = None, script: str | None = None) -> Run:
    """Run every study. It writes nothing but the cache, which needs the `script`'s text."""
    with showing_progress(options or Options()) as shown, workers(shown) as pool:
        return Run(ProjectRun(project, shown, script).finish(pool))
