"""A project taken step by step, as the generated notebook does. Each step returns a table."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import TypeVar

import pandas as pd

from fairml.api import step_tables
from fairml.api.progress import showing_progress
from fairml.api.runs import Run
from fairml.engine.experiment import ExperimentRun
from fairml.engine.project import Project
from fairml.engine.project_run import ProjectRun
from fairml.engine.recording import Judged
from fairml.errors import FairMLError
from fairml.fits.options import Options
from fairml.fits.variants import Variant
from fairml.fits.workers import Workers, workers
from fairml.results import Tables, add_tables, empty_tables
from fairml.spec import Audit, Experiment

StudyT = TypeVar("StudyT", Audit, Experiment)


class Walkthrough:
    """It calls what `fairml run` calls, and does no piece of work twice."""

    def __init__(self, project: Project, options: Options | None = None) -> None:
        self._options = options or Options()
        self._progress = self._options.progress
        self._run = ProjectRun(project, replace(self._options, progress=self._report))

    def experiment(self, name: str) -> "ExperimentSteps":
        return ExperimentSteps(self._run.experiment(self._own(name, Experiment)), self._working)

    def audit(self, name: str) -> "AuditSteps":
        with self._working() as pool:
            return AuditSteps(self._run.output(self._own(name, Audit), pool).tables)

    def finish(self) -> Run:
        """Do whatever no step has done, such as further rounds and analyses."""
        with self._working() as pool:
            return Run(self._run.finish(pool))

    @contextmanager
    def _working(self) -> Iterator[Workers]:
        with showing_progress(self._options) as shown, workers(shown) as pool:
            self._progress = shown.progress
            with warnings.catch_warnings(action="ignore"):
                yield pool

    def _report(self, study: str, done: int, total: int) -> None:
        self._progress(study, done, total)

    def _own(self, name: str, kind: type[StudyT]) -> StudyT:
        for own in self._run.project.studies:
            if own.name == name and isinstance(own, kind):
                return own
        raise FairMLError(f"The project has no {kind.__name__.lower()} {name}.")


class AuditSteps:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def rows(self) -> pd.DataFrame:
        """How many rows were read, and what became of them."""
        return step_tables.rows(self._tables["studies"][0]["rows"])

    def groups(self) -> pd.DataFrame:
        return step_tables.groups(self._tables)

    def measure(self) -> pd.DataFrame:
        return step_tables.measures(self._tables)

    def requirements(self) -> pd.DataFrame:
        return step_tables.requirements(self._tables)


class ExperimentSteps:
    """The first round of an experiment. A mitigation goes by its number in `mitigations`."""

    def __init__(
        self, run: ExperimentRun, working: Callable[[], AbstractContextManager[Workers]]
    ) -> None:
        self._run, self._study, self._working = run, run.experiment, working

    def data(self) -> pd.DataFrame:
        """Read the dataset, and describe each of its columns."""
        with self._working():
            return step_tables.columns(self._run.data)

    def split(self) -> pd.DataFrame:
        """Split and encode the rows, and count them by part and group."""
        with self._working():
            return step_tables.parts(self._run.first_round.round)

    def measure_labels(self) -> pd.DataFrame:
        """The gaps in the training labels, as they are and after each repair so far."""
        with self._working():
            return step_tables.measures(_tables(self._run.first_round.labels()))

    def fit(self, mitigation: int | None = None) -> pd.DataFrame:
        """Fit every classifier, unmitigated or with this mitigation."""
        variants = self._variants(mitigation)
        self._fit(variants)
        return step_tables.fits(variants, self._run.first_round.fits)

    def measure(self, mitigation: int | None = None) -> pd.DataFrame:
        """Those variants' measures, beside the ones that they are compared with.

        They are of the validation rows, where there are any: the test rows are for the end.
        """
        variants, run = self._variants(mitigation), self._run.first_round
        self._fit(variants)
        with self._working():
            shown = dict.fromkeys([*filter(None, map(run.baseline_of, variants)), *variants])
            judged = [each for variant in shown for each in run.judged(variant)]
            if not judged:
                return self.measure_labels()
            return step_tables.measures(_tables(judged), self._split_for_choosing())

    def compare(self) -> pd.DataFrame:
        """Every variant in one table."""
        self._fit(self._run.variants)
        with self._working():
            run = self._run.first_round
            return step_tables.comparison(
                _tables(run.field or run.labels()), self._split_for_choosing()
            )

    def select(self) -> pd.DataFrame:
        """Which variant is selected, and why each other one is not."""
        self._fit(self._run.variants)
        with self._working():
            run = self._run.first_round
            run.select()
            return step_tables.selection(_tables(run.field))

    def test(self) -> pd.DataFrame:
        """The selected variant and its baseline on the test rows; all variants if there is none."""
        self._fit(self._run.variants)
        with self._working():
            return step_tables.measures(_tables(self._run.first_round.finalists()), "test")

    def _variants(self, mitigation: int | None) -> list[Variant]:
        chains = self._study.mitigations
        if mitigation is not None and not 0 <= mitigation < len(chains):
            raise FairMLError(f"{self._study.name} has {len(chains)} mitigations, numbered from 0.")
        chain = () if mitigation is None else tuple(chains[mitigation])
        with self._working():
            return [v for v in self._run.variants if (v.written or v).chain == chain]

    def _fit(self, variants: Sequence[Variant]) -> None:
        with self._working() as pool:
            self._run.fit(variants, pool)

    def _split_for_choosing(self) -> str:
        decides = any(variant.predicting_step for variant in self._run.variants)
        return next(iter(self._run.first_round.round.inputs.to_predict)) if decides else "train"


def _tables(judged: Sequence[Judged]) -> Tables:
    tables = empty_tables()
    for each in judged:
        add_tables(tables, each.tables)
    return tables
