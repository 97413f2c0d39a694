"""One round's fits as records: thresholds applied, parts measured, variants flagged."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fairml.catalog import ESTIMATORS, MITIGATIONS
from fairml.engine import thresholds
from fairml.engine.details import detail_record
from fairml.engine.rounds import Round
from fairml.errors import FairMLError
from fairml.fits.fitting import Fit
from fairml.fits.variants import Variant
from fairml.measure import Measured, measure
from fairml.notes import Notes
from fairml.predictors import Prediction
from fairml.results import Record, Tables, add_measured, empty_tables, keys_of, variant_record
from fairml.spec.clauses import Threshold
from fairml.spec.study import Experiment

FLAGS = {
    "trivial": "It gives nearly everyone the same decision, so it only looks even-handed.",
    "no_threshold": "It gives decisions without scores, so the threshold does not apply.",
    "ruled_out": "It needs a protected attribute at decision time, which the study forbids.",
}


@dataclass(frozen=True, eq=False)
class Judged:
    """A fitted variant at one threshold."""

    variant: Variant
    record: Record
    predictions: Mapping[str, Prediction]


@dataclass(eq=False)
class Judge:
    experiment: Experiment
    round: Round
    # None for a variant that the backend does not support.
    fits: Mapping[Variant, Fit | None]
    backend_metrics: Callable[..., Any] | None
    algorithms: Mapping[str, str]
    tables: Tables = field(default_factory=empty_tables)
    judged: list[Judged] = field(default_factory=list)
    # Row-level listings, by name and by the label of their variant.
    listings: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict)

    def judge_training_labels(self) -> None:
        """Measure the training labels as they are, and after each distinct repair."""
        original = Variant((), (), None)
        record = self._add_variant(original, None, "labels")
        train = self.round.train
        measured = self._measure("train", train.positions, None)
        add_measured(self.tables, record, "train", measured.tables)
        repairs: dict[str, tuple[Variant, Fit | None]] = {}
        for variant, fit in self.fits.items():
            alone, label = variant.predicting_step is None, variant.repair.label()
            if variant.repair.steps and (alone or (fit and fit.repaired)):
                repairs.setdefault(label, (variant.repair, fit))
        for repair, fit in repairs.values():
            record = self._add_variant(repair, None, "labels", baseline=original.label())
            if self._note_status(record, fit) and fit and (rows := fit.repaired):
                measured = self._measure(
                    "train",
                    rows.positions,
                    None,
                    label=rows.label,
                    weight=rows.weight,
                    repaired=rows.features,
                )
                add_measured(self.tables, record, "train", measured.tables)
                notes = [notes for notes in fit.notes if notes.stage == "pre"]
                self._add_flags(record, notes)
                self._add_details(record, notes)

    def judge_classifiers(self) -> None:
        settings = thresholds.settings(self.experiment.threshold)
        for variant, fit in self.fits.items():
            if variant.predicting_step is None:
                continue
            scored = fit is not None and any(p.score is not None for p in fit.predictions.values())
            for text, setting in (settings if scored else {None: thresholds.DEFAULT}).items():
                self._judge(variant, fit, text, setting if scored else None)

    def _judge(
        self, variant: Variant, fit: Fit | None, text: str | None, setting: Threshold | None
    ) -> None:
        plain = variant.unmitigated if variant.chain else None
        record = self._add_variant(
            variant, text, "classifier", plain.label(text) if plain else None
        )
        if not self._note_status(record, fit) or fit is None:
            return
        predictions = fit.predictions
        if setting:
            try:
                record["cutoff"] = cutoff = self._cutoff(variant, fit, setting)
            except FairMLError as error:
                self._note_status(record, Fit(failure=str(error)))
                return
            predictions = {
                split: Prediction.from_scores(prediction.scores_for("A threshold"), cutoff)
                for split, prediction in predictions.items()
            }
        elif self.experiment.threshold:
            _flag(record, "no_threshold")
        steps = [MITIGATIONS[step.name] for step in variant.steps if step.name in MITIGATIONS]
        fitted_on_validation = bool(setting and setting.value is None) or any(
            step.stage == "post" for step in variant.steps
        )
        measured = {}
        for split, prediction in predictions.items():
            measured[split] = self._measure(split, self.round.held_out[split].positions, prediction)
            in_sample = split == "validation" and (
                fitted_on_validation or any(step.needs_validation for step in steps)
            )
            add_measured(self.tables, record, split, measured[split].tables, in_sample)
        record["needs_group"] = (
            fit.reads_group
            or any(step.group_at_decision for step in steps)
            or any(ESTIMATORS[s.name].needs_sides for s in variant.steps if s.name in ESTIMATORS)
            or self.round.train.data.reveals_protected
        )
        record["randomised"] = any(p.chance is not None for p in fit.predictions.values())
        record["fingerprint"] = _fingerprint(predictions.values())
        self._add_flags(record, fit.notes)
        self._add_details(record, [notes for notes in fit.notes if notes.stage != "pre"])
        self._qualify(record, measured)
        self.judged.append(Judged(variant, record, predictions))

    def _cutoff(self, variant: Variant, fit: Fit, setting: Threshold) -> float:
        if isinstance(setting.value, int | float):
            return setting.value
        if setting.shared and (plain := variant.unmitigated):
            source = next(f for v, f in self.fits.items() if v.label() == plain.label())
            if source is None or source.failure:
                raise FairMLError("The unmitigated variant, whose threshold it shares, has no fit.")
            fit = source
        if "validation" not in fit.predictions:
            raise FairMLError("A threshold is fitted on validation rows, and the split has none.")
        score = fit.predictions["validation"].scores_for("A threshold")
        validation = self.round.held_out["validation"]
        return thresholds.fit_cutoff(setting, score, validation, self.experiment)

    def _qualify(self, record: Record, measured: Mapping[str, Measured]) -> None:
        """Say whether the variant may be selected. Only validation has a say in that."""
        validation, test = measured.get("validation"), measured.get("test")
        first = validation or test
        ruled_out = record["needs_group"] and self.experiment.forbid_protected_at_decision
        if first and first.trivial:
            _flag(record, "trivial")
        if ruled_out:
            _flag(record, "ruled_out")
        if self.experiment.requirements:
            record["passed"] = bool(test and test.met)
        if validation and (select := self.experiment.select):
            metrics = [select.metric, *([select.gap] if select.gap else [])]
            record["objective"] = [validation.value(metric) for metric in metrics]
            barred = ruled_out or validation.trivial or None in record["objective"]
            record["qualifies"] = not barred and validation.met is not False

    def _measure(self, split: str, positions: Any, prediction: Any, **repair: Any) -> Measured:
        part = self.round.held_out.get(split, self.round.train)
        return measure(
            part.data,
            positions,
            prediction,
            study=self.experiment,
            backend_metrics=self.backend_metrics,
            seed=self.round.seed,
            features=_features_at(part.rows.features, part.positions, positions),
            **repair,
        )

    def _add_variant(
        self, variant: Variant, threshold: str | None, kind: str, baseline: str | None = None
    ) -> Record:
        swept = variant.swept | ({"threshold": _number_in(threshold)} if threshold else {})
        methods = [step.name for step in (*variant.prepare, *variant.chain)]
        algorithms = [self.algorithms[name] for name in methods if name in self.algorithms]
        record = variant_record(
            study=self.experiment.name,
            **variant.keys(threshold),
            repeat=self.round.index,
            kind=kind,
            baseline=baseline,
            series=(variant.written or variant).label(threshold and "sweep"),
            sweep=swept,
            algorithm=" then ".join(algorithms) or None,
        )
        self.tables["variants"].append(record)
        return record

    def _note_status(self, record: Record, fit: Fit | None) -> bool:
        if fit is None:
            record.update(status="unsupported", reason="This backend does not have the method.")
        elif fit.failure:
            record.update(status="failed", reason=fit.failure)
        return record["status"] == "ok"

    def _add_flags(self, record: Record, notes: Iterable[Notes]) -> None:
        for left in notes:
            for code, sentence in left.flags.items():
                _flag(record, code, sentence)

    def _add_details(self, record: Record, notes: Iterable[Notes]) -> None:
        for left in notes:
            self.tables["details"] += [keys_of(record) | detail_record(t) for t in left.tables]
            self.tables["trade_offs"] += [keys_of(record) | point for point in left.trade_off]
            self.tables["conflicts"] += [keys_of(record) | each for each in left.conflicts]
            for name, listing in left.listings.items():
                self.listings[name, record["variant"]] = listing


def _flag(record: Record, code: str, sentence: str | None = None) -> None:
    record["flags"].append({"code": code, "message": sentence or FLAGS[code]})


def _number_in(threshold: str) -> float:
    return float(threshold[5:-1]) / 100 if threshold.endswith("%") else float(threshold)


def _features_at(features: Any, own: Any, wanted: Any) -> Any:
    """A part's encoded rows in the order of `wanted`, which resampling may have changed."""
    return features if np.array_equal(own, wanted) else features[pd.Index(own).get_indexer(wanted)]


def _fingerprint(predictions: Iterable[Prediction]) -> str:
    digest = hashlib.sha256()
    for prediction in predictions:
        for values in (prediction.decision, prediction.score):
            digest.update(b"" if values is None else np.asarray(values, float).tobytes())
    return digest.hexdigest()[:16]
