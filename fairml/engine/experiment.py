"""Running an experiment: every round fitted, judged, selected from and analysed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib

from fairml.data import Data, load_for, proxies
from fairml.engine.details import run_analyses
from fairml.engine.existing import existing_steps, judged_rows
from fairml.engine.overview import StudyOutput, sources_of, study_record
from fairml.engine.project import Project
from fairml.engine.recording import Judged
from fairml.engine.round_run import RoundRun
from fairml.engine.rounds import PARTS, Round, reads_features, rounds, trains
from fairml.engine.row_facts import RowFacts
from fairml.engine.schedule import fit_all
from fairml.engine.spreadsheets import listing_files
from fairml.engine.summaries import summaries
from fairml.engine.test_on import cautions, split_name
from fairml.fits.cache import FitCache
from fairml.fits.options import Options
from fairml.fits.variants import Variant, expand, round_count
from fairml.fits.workers import Workers
from fairml.measure import refuse_open_sides
from fairml.notes import Subject
from fairml.results import (
    SplitRecord,
    StudyRecord,
    add_measured,
    add_tables,
    all_passed,
    empty_tables,
)
from fairml.saving.saved import SelectedVariant
from fairml.saving.unfamiliar import unseen_categories, unseen_gaps, unseen_groups
from fairml.spec import Dataset, Experiment

# Any split leaves a few rare categories out of the training rows.
RARE = 0.1


class ExperimentRun:
    """It does nothing until it is asked, so that a notebook can take its first round in steps."""

    def __init__(
        self, project: Project, experiment: Experiment, options: Options, cache: FitCache | None
    ) -> None:
        refuse_open_sides(experiment)
        self.project, self.experiment = project, experiment
        self._options, self._cache = options, cache
        self._folder = TemporaryDirectory(prefix="fairml-", ignore_cleanup_errors=True)

    @cached_property
    def data(self) -> Data:
        return self._load(self.experiment.dataset)

    @cached_property
    def further(self) -> list[Data]:
        """The datasets of `test on`."""
        return list(map(self._load, self.experiment.test_on))

    @cached_property
    def variants(self) -> list[Variant]:
        return expand(self.experiment, list(existing_steps(self.experiment, self.data)))

    @cached_property
    def first_round(self) -> RoundRun:
        return next(self._rounds_from(0))

    def fit(self, variants: Sequence[Variant], workers: Workers) -> None:
        """Fit these variants in the first round, unless they have been."""
        run = self.first_round
        wanted = {*variants, *(run.unmitigated_of(v) for v in variants)}
        wanted |= {run.baseline_of(variant) for variant in wanted if variant}
        # A fit that is no variant of its own is not kept, so all that share it are fitted now.
        shared = {v.shared_fit for v in variants if not v.existing}
        shared -= {v.shared_fit for v in self.variants if v.is_shared_fit}
        lacking = [
            v
            for v in self.variants
            if v not in run.fits and (v in wanted or v.shared_fit in shared)
        ]
        for done, _ in enumerate(self._fit([run], lacking, workers), start=1):
            self._options.progress(self.experiment.name, done, len(lacking))

    def finish(self, workers: Workers) -> StudyOutput:
        """Do whatever has not been done yet. It can be called once."""
        study, data, first = self.experiment, self.data, self.first_round
        record, tables = self._record(first.round), empty_tables()
        sources = [
            s for read in (data, *self.further) for s in sources_of(read.dataset, read.census)
        ]
        embeddings: Any = first.round.encoder.provenance
        output = StudyOutput(tables, sources, embeddings)
        verdicts, test_sets = [], set()
        with self._folder:
            for run in self._fitted_rounds(workers):
                chosen, everything = run.select(), [*run.labels(), *run.field]
                passed = bool(chosen and chosen.record["passed"])
                verdicts.append(passed if study.requirements else None)
                test_sets.add(run.round.test_set)
                if run is first:
                    record["failures"] = list(self._analyse(run))
                    output.listings = _listings(everything, data)
                    if chosen:
                        saved = chosen.record.copy()
                        output.selected = SelectedVariant(
                            run.round.encoder, run.predictor(chosen), saved
                        )
                for judged in everything:
                    add_tables(tables, judged.tables)
                run.close()
        record["rounds"], record["passed"] = len(verdicts), all_passed(verdicts)
        record["same_test_rows"] = len(verdicts) > 1 and len(test_sets) == 1
        if output.selected:
            # It is the study's verdict, over all its rounds, that says whether to rely on it.
            output.selected.record["passed"] = record["passed"]
        tables["studies"].append(record)
        tables["summaries"] += summaries(tables["measures"]) if len(verdicts) > 1 else []
        found: Any = proxies(data, [protected.column for protected in study.dataset.protected])
        tables["proxies"] += [{"study": study.name} | proxy for proxy in found]
        return output

    def _load(self, dataset: Dataset) -> Data:
        study = self.experiment
        features = trains(study) or reads_features(study) or bool(study.analyses)
        return judged_rows(study, load_for(study, dataset, features=features))

    def _rounds_from(self, start: int) -> Iterator[RoundRun]:
        study, folder = self.experiment, Path(self._folder.name)
        for round_ in rounds(study, self.data, self.further, self._options.cache, start):
            yield RoundRun(self.project, study, round_, self.variants, folder)

    def _fitted_rounds(self, workers: Workers) -> Iterator[RoundRun]:
        study, first = self.experiment, self.first_round
        count = sum(variant.supported for variant in self.variants)
        done = sum(variant.supported for variant in first.fits)
        total = count * round_count(study)
        self._options.progress(study.name, done, total)
        # Enough rounds at a time to keep the workers busy, and no more, for memory's sake.
        at_a_time = -(-2 * joblib.effective_n_jobs(None) // max(count, 1))
        remaining = chain([first], self._rounds_from(1) if round_count(study) > 1 else ())
        while batch := list(islice(remaining, at_a_time)):
            for _ in self._fit(batch, self.variants, workers):
                done += 1
                self._options.progress(study.name, done, total)
            yield from batch

    def _fit(
        self, runs: Sequence[RoundRun], variants: Sequence[Variant], workers: Workers
    ) -> Iterator[None]:
        """It yields after each fit."""
        stages = [variants]
        if any(requirement.is_relative for requirement in self.experiment.requirements):
            # A method can aim at such a bound only once the baseline has been measured.
            stages.insert(0, [v for v in variants if runs[0].baseline_of(v) is None])
        for stage in stages:
            for run in fit_all(runs, stage, self._cache, workers):
                run.judge_what_is_ready()
                yield

    def _analyse(self, run: RoundRun) -> Iterator[str]:
        """Analyse the test rows, and those of each further dataset. It yields each failure."""
        for judged in run.finalists() if self.experiment.analyses else ():
            for split in judged.predictions:
                if split != "validation" or "test" not in judged.predictions:
                    details, failures = run_analyses(self.experiment, _subject(run, judged, split))
                    add_measured(judged.tables, judged.record, split, {"details": details})
                    yield from (f"{judged.record['variant']}: {failure}" for failure in failures)

    def _record(self, round_: Round) -> StudyRecord:
        data, first = self.data, self.variants[0]
        record = study_record(self.experiment, data.census, RowFacts.of(data))
        record["baseline"] = first.label() if first.is_in_use else None
        record["features"] = list(data.features)
        record["withheld"] = [{"column": c, "reason": why} for c, why in data.withheld.items()]
        record["imputed"] = dict(round_.encoder.imputed)
        record["parts"] = {name: len(part.rows) for name, part in round_.parts.items()}
        record["splits"] = list(_splits(round_))
        record["warnings"] += _unfamiliar(round_)
        for other in self.further:
            record["warnings"] += cautions(other, record["parts"][split_name(other)])
        return record


def _listings(everything: Sequence[Judged], data: Data) -> dict[str, bytes]:
    listings = {
        (name, judged.record["variant"]): listing
        for judged in everything
        for name, listing in judged.listings.items()
    }
    return listing_files(listings, data)


def _splits(round_: Round) -> Iterator[SplitRecord]:
    for name, part in round_.parts.items():
        kind: Any = name if name in PARTS else "further"
        seen = 0 if name in PARTS else len(part.data) - len(part.rows)
        dataset = part.data.dataset.name
        yield SplitRecord(name=name, part=kind, dataset=dataset, rows=len(part.rows), seen=seen)


def _unfamiliar(round_: Round) -> Iterator[str]:
    for split in round_.inputs.to_predict:
        rows = round_.parts[split].rows
        place = f"the {split} part" if split in PARTS else f"`{split}`"
        gaps = unseen_gaps(rows, round_.encoder.imputed)
        for clause in (*unseen_categories(rows, RARE), *gaps, *unseen_groups(rows)):
            yield f"In {place}, {clause}."


def _subject(run: RoundRun, judged: Judged, split: str) -> Subject:
    round_, existing = run.round, judged.variant.existing
    part, train = round_.parts[split], round_.inputs.train
    prediction, predictor = judged.predictions[split], run.predictor(judged)
    everyone = Subject(part.rows, prediction, train, predictor, round_.encoder.encode)
    if existing and (name := existing.decisions.column) in part.data.models:
        raw = part.data.raw(name).iloc[part.positions]
        everyone = replace(everyone, model=part.data.models[name], raw=raw)
    if part.labelled.all():
        return everyone
    return replace(
        everyone,
        rows=part.labelled_rows,
        prediction=prediction.take(part.labelled),
        raw=None if everyone.raw is None else everyone.raw[part.labelled],
        everyone=replace(everyone, rows=part.rows.with_labels(None)),
    )
