"""Running an experiment: every round fitted, judged, selected from and analysed."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib

from fairml.data import Data, load, proxies
from fairml.engine.details import run_analyses
from fairml.engine.judging import Judge, Judged
from fairml.engine.overview import select_record, study_record
from fairml.engine.rounds import Round, rounds
from fairml.engine.schedule import fit_all
from fairml.engine.spreadsheets import listing_files
from fairml.engine.summaries import summaries
from fairml.engine.test_on import cautions, split_name
from fairml.engine.thresholds import settings
from fairml.fits.cache import FitCache
from fairml.fits.fitting import Fit
from fairml.fits.options import Options
from fairml.fits.variants import Variant, expand
from fairml.measure.selection import choose
from fairml.notes import Subject
from fairml.predictors import Predictor, Thresholded
from fairml.results import Tables, all_passed, empty_tables, keys_of
from fairml.saving.saved import SelectedVariant
from fairml.saving.unfamiliar import unseen_categories, unseen_gaps, unseen_groups
from fairml.spec.study import Experiment
from fairml.steps.learner import Goal

# Any split leaves a few rare categories out of the training rows.
RARE = 0.1


@dataclass(eq=False)
class ExperimentRun:
    experiment: Experiment
    backend_metrics: Callable[..., Any] | None
    algorithms: Mapping[str, str]
    cache: FitCache | None
    options: Options
    tables: Tables = field(default_factory=empty_tables)
    # Row-level CSV files by name, and the variant that the first round selected.
    listings: dict[str, bytes] = field(default_factory=dict)
    selected: SelectedVariant | None = None
    failures: list[str] = field(default_factory=list)

    def run(self) -> None:
        experiment = self.experiment
        named = experiment.named_columns
        data, *further = (load(d, also=named) for d in (experiment.dataset, *experiment.test_on))
        record = study_record(experiment, data.task, data.counts, data.warnings)
        record |= {"features": list(data.features), "failures": self.failures}
        verdicts, test_sets = [], set()
        # Predictors wait on disk, since a sweep of forests would not fit in memory.
        with TemporaryDirectory(prefix="fairml-") as spill:
            for round_, fits in self._fitted_rounds(data, further, Path(spill)):
                verdicts.append(self._finish_round(round_, fits, Path(spill)))
                test_sets.add(round_.test_set)
                if round_.index == 0:
                    parts = {"train": round_.train, **round_.held_out}
                    record["parts"] = {name: len(part.rows) for name, part in parts.items()}
                    record["imputed"] = dict(round_.encoder.imputed)
                    # Splitting adds warnings of its own.
                    record["warnings"] = [*data.warnings, *_unfamiliar(round_)]
        for other in further:
            record["warnings"] += cautions(other, record["parts"][split_name(other)])
        record["same_test_rows"] = len(verdicts) > 1 and len(test_sets) == 1
        self.tables["studies"].append(
            record | {"rounds": len(verdicts), "passed": all_passed(verdicts)}
        )
        self.tables["summaries"] = summaries(self.tables["measures"]) if len(verdicts) > 1 else []
        found = proxies(data, [protected.column for protected in experiment.dataset.protected])
        self.tables["proxies"] = [{"study": experiment.name} | proxy for proxy in found]
        self.tables["files"] = [
            {"dataset": read.dataset.name, "name": file.name, "sha256": file.sha256}
            for read in (data, *further)
            for file in read.files
        ]

    def _fitted_rounds(
        self, data: Data, further: Sequence[Data], spill: Path
    ) -> Iterator[tuple[Round, dict[Variant, Fit | None]]]:
        experiment = self.experiment
        variants = expand(experiment)
        supported = [variant for variant in variants if variant.supported]
        goal = Goal(
            tuple(experiment.requirements),
            experiment.select,
            experiment.ignore_below,
            next(iter(settings(experiment.threshold).values())) if experiment.threshold else None,
            experiment.forbid_protected_at_decision,
            experiment.forbid_random_decisions,
        )
        folds = getattr(experiment.dataset.split, "count", 1)
        done, total = 0, len(supported) * experiment.repeat * folds
        self.options.progress(experiment.name, done, total)
        # Enough rounds at a time to keep the workers busy, and no more, for memory's sake.
        at_a_time = -(-2 * joblib.effective_n_jobs(None) // max(len(supported), 1))
        remaining = rounds(experiment, data, further)
        while batch := list(islice(remaining, at_a_time)):
            fits: dict[Round, dict[Variant, Fit | None]] = {
                r: dict.fromkeys(variants) for r in batch
            }
            for round_, variant, fit in fit_all(supported, batch, goal, self.cache, self.options):
                if round_.index == 0 and (experiment.analyses or experiment.select):
                    _spill_file(spill, variant).write_bytes(fit.predictor)
                fits[round_][variant] = replace(fit, predictor=b"")
                done += 1
                self.options.progress(experiment.name, done, total)
            yield from fits.items()

    def _finish_round(
        self, round_: Round, fits: Mapping[Variant, Fit | None], spill: Path
    ) -> bool | None:
        """Judge the round and select from it. Returns whether it meets the requirements."""
        experiment = self.experiment
        judge = Judge(experiment, round_, fits, self.backend_metrics, self.algorithms)
        judge.judge_training_labels()
        judge.judge_classifiers()
        chosen = self._select(judge.judged)
        if round_.index == 0:
            self.listings = listing_files(judge.listings, round_.train.data)
            if chosen:
                predictor = _predictor(spill, chosen)
                self.selected = SelectedVariant(round_.encoder, predictor, chosen.record)
            for judged in _to_analyse(judge.judged, chosen) if experiment.analyses else ():
                self._analyse(round_, judged, _predictor(spill, judged))
        for name, records in judge.tables.items():
            self.tables[name] += records
        return bool(chosen and chosen.record["passed"]) if experiment.requirements else None

    def _select(self, judged: Sequence[Judged]) -> Judged | None:
        if self.experiment.select is None:
            return None
        best = choose(select_record(self.experiment.select), [each.record for each in judged])
        if best is None:
            return None
        best["selected"] = True
        return next(each for each in judged if each.record is best)

    def _analyse(self, round_: Round, judged: Judged, predictor: Predictor) -> None:
        """Analyse the test rows, and those of each further dataset."""
        for split, prediction in judged.predictions.items():
            if split == "validation" and "test" in judged.predictions:
                continue
            rows = round_.held_out[split].rows
            subject = Subject(rows, prediction, round_.train.rows, predictor, round_.encoder.encode)
            records, failures = run_analyses(self.experiment, subject)
            keys = keys_of(judged.record) | {"split": split}
            self.tables["details"] += [keys | record for record in records]
            self.failures += [f"{judged.record['variant']}: {failure}" for failure in failures]


def _unfamiliar(round_: Round) -> Iterator[str]:
    for split, part in round_.held_out.items():
        place = f"the {split} part" if part.data is round_.train.data else f"`{split}`"
        gaps = unseen_gaps(part.rows, round_.encoder.imputed)
        for clause in (*unseen_categories(part.rows, RARE), *gaps, *unseen_groups(part.rows)):
            yield f"In {place}, {clause}."


def _to_analyse(judged: Sequence[Judged], chosen: Judged | None) -> Sequence[Judged]:
    """The selected variant and its unmitigated form, or all where none is selected."""
    if chosen is None:
        return judged
    return [j for j in judged if j is chosen or j.record["variant"] == chosen.record["baseline"]]


def _spill_file(spill: Path, variant: Variant) -> Path:
    return spill / str(id(variant))


def _predictor(spill: Path, judged: Judged) -> Predictor:
    predictor = pickle.loads(_spill_file(spill, judged.variant).read_bytes())
    cutoff = judged.record["cutoff"]
    return predictor if cutoff is None else Thresholded(predictor, cutoff)
