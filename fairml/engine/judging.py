"""A round's fits as records: thresholds applied, parts measured, variants flagged."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairml.catalog import ESTIMATORS, MITIGATIONS
from fairml.engine.project import Project
from fairml.engine.recording import Judged
from fairml.engine.rounds import Round
from fairml.engine.rules import describe_rule
from fairml.engine.thresholds import Setting, fit_cutoff
from fairml.errors import FairMLError
from fairml.fits.fitting import Fit
from fairml.fits.variants import Variant
from fairml.measure import Measured, changes, measure
from fairml.predictors import Prediction
from fairml.results import Kind, add_measured, as_json, flag, new_variant
from fairml.rows import Array
from fairml.spec import Experiment, Threshold

EVEN_ODDS = 0.5


@dataclass(frozen=True, eq=False)
class VariantJudge:
    project: Project
    experiment: Experiment
    round: Round

    def training_labels(self, fits: Mapping[Variant, Fit | None]) -> Iterator[Judged]:
        """The training labels as they are, and after each distinct repair."""
        train = self.round.parts.get("train")
        if train is None:
            return
        original = self._start(Variant((), (), None), "labels")
        self._measure(original, "train", train.positions, None)
        yield original
        repairs: dict[str, tuple[Variant, Fit | None]] = {}
        for variant, fit in fits.items():
            if variant.repair.steps and (variant.predicting_step is None or (fit and fit.repaired)):
                repairs.setdefault(variant.repair.label(), (variant.repair, fit))
        for repair, fit in repairs.values():
            judged = self._start(repair, "labels")
            judged.record["baseline"] = judged.record["unmitigated"] = original.record["variant"]
            if judged.note_status(fit) and fit and (rows := fit.repaired):
                changed: dict[str, Any] = {
                    "label": rows.label,
                    "weight": rows.weight,
                    "repaired": rows.features,
                }
                self._measure(judged, "train", rows.positions, None, **changed)
                notes = [notes for notes in fit.notes if notes.stage == "pre"]
                judged.add_flags(notes)
                judged.add_details(notes)
            yield judged

    def decisions(
        self,
        variant: Variant,
        fit: Fit | None,
        setting: Setting,
        baseline: Judged | None,
        unmitigated_fit: Fit | None,
    ) -> Judged:
        """A variant's decisions on the held-out parts, beside those of its `baseline`."""
        judged = self._start(variant, "classifier", setting)
        record = judged.record
        record["baseline"] = baseline.record["variant"] if baseline else None
        if not judged.note_status(fit) or fit is None:
            return judged
        try:
            self._decide(judged, fit, setting.threshold, unmitigated_fit)
        except FairMLError as error:
            judged.note_status(Fit(failure=str(error)))
            return judged
        for split, prediction in judged.predictions.items():
            before = baseline.measured.get(split) if baseline else None
            is_baseline = baseline is None and not variant.chain
            after = self._measure(
                judged,
                split,
                self.round.parts[split].positions,
                prediction,
                in_sample=split == "validation" and _learns_on_validation(judged, setting),
                baseline="itself" if is_baseline else before,
            )
            if baseline and before and (split != "validation" or len(judged.predictions) == 1):
                found = changes(before, after, baseline.record["variant"])
                add_measured(judged.tables, record, split, {"changes": found})
        record["needs_group"] = fit.reads_group or self._is_given_the_group(variant)
        record["randomised"] = any(p.chance is not None for p in fit.predictions.values())
        record["fingerprint"] = _fingerprint(judged.predictions.values())
        judged.add_flags(fit.notes)
        judged.add_details(notes for notes in fit.notes if notes.stage != "pre")
        return judged

    def _decide(
        self, judged: Judged, fit: Fit, threshold: Threshold | None, unmitigated_fit: Fit | None
    ) -> None:
        variant, record = judged.variant, judged.record
        judged.predictions = fit.predictions
        if variant.is_in_use and variant.existing:
            record["cutoff"] = variant.existing.cutoff
        elif threshold and fit.can_be_cut:
            shares = threshold.shared and variant.unmitigated is not None
            cutoff = self._cutoff(threshold, unmitigated_fit if shares else fit)
            record["cutoff"] = judged.cutoff = cutoff
            judged.predictions = {
                split: Prediction.from_scores(prediction.scores_for("A threshold"), cutoff)
                for split, prediction in fit.predictions.items()
            }
        elif fit.can_be_cut and all(map(_is_cut_at_even_odds, fit.predictions.values())):
            record["cutoff"] = EVEN_ODDS
        elif self.experiment.threshold and not fit.read_threshold:
            flag(record, "no_threshold")

    def _cutoff(self, threshold: Threshold, fit: Fit | None) -> float:
        if isinstance(threshold.value, int | float):
            return threshold.value
        if fit is None or fit.failure:
            raise FairMLError("The unmitigated variant, whose threshold it shares, has no fit.")
        if "validation" not in fit.predictions:
            raise FairMLError("A threshold is fitted on validation rows, and the split has none.")
        score = fit.predictions["validation"].scores_for("A threshold")
        return fit_cutoff(threshold, score, self.round.parts["validation"], self.experiment)

    def _is_given_the_group(self, variant: Variant) -> bool:
        names = [step.name for step in variant.steps]
        if any(MITIGATIONS[name].group_at_decision for name in names if name in MITIGATIONS):
            return True
        if variant.existing:
            return variant.existing.needs_group
        by_sides = any(ESTIMATORS[name].needs_sides for name in names if name in ESTIMATORS)
        return by_sides or self.round.data.reveals_protected

    def _measure(
        self,
        judged: Judged,
        split: str,
        positions: Array,
        prediction: Prediction | None,
        in_sample: bool = False,
        **further: Any,
    ) -> Measured:
        part, features = self.round.parts[split], None
        if self.round.inputs.keep_repaired_features:
            # Resampling may have changed the rows' order.
            features = part.rows.features[pd.Index(part.positions).get_indexer(positions)]
        judged.measured[split] = measured = measure(
            part.data,
            positions,
            prediction,
            study=self.experiment,
            backend_metrics=self.project.backend_metrics,
            seed=self.round.seed,
            features=features,
            **further,
        )
        add_measured(judged.tables, judged.record, split, measured.tables, in_sample)
        return measured

    def _start(self, variant: Variant, kind: Kind, setting: Setting | None = None) -> Judged:
        text, swept = (setting.text, setting.swept) if setting else (None, None)
        keys = variant.keys(self.experiment.name, self.round.index, text)
        record = new_variant(keys, kind, variant.calls())
        known = self.project.algorithms
        algorithms = [known[s.name] for s in (*variant.prepare, *variant.chain) if s.name in known]
        record["algorithm"] = " then ".join(algorithms) or None
        record["series"] = (variant.written or variant).label(text and "sweep")
        record["sweep"] = as_json(variant.swept) | ({"threshold": swept["value"]} if swept else {})
        record["swept_threshold"] = swept
        if variant.existing:
            record["existing"] = True
            left_out = self.round.data.counts["used"] - len(self.round.data)
            describe_rule(record, variant.existing.decisions, self.experiment.dataset, left_out)
        return Judged(variant, record)


def _learns_on_validation(judged: Judged, setting: Setting) -> bool:
    fitted_cutoff = (
        judged.cutoff is not None and setting.threshold and setting.threshold.value is None
    )
    steps = judged.variant.steps
    entries = (MITIGATIONS.get(step.name) or ESTIMATORS.get(step.name) for step in steps)
    return (
        bool(fitted_cutoff)
        or any(step.stage == "post" for step in steps)
        or any(entry and entry.needs_validation for entry in entries)
    )


def _is_cut_at_even_odds(prediction: Prediction) -> bool:
    return np.array_equal(prediction.decision, prediction.scores_for("A threshold") > EVEN_ODDS)


def _fingerprint(predictions: Iterable[Prediction]) -> str:
    digest = hashlib.sha256()
    for prediction in predictions:
        for values in (prediction.decision, prediction.score):
            digest.update(b"" if values is None else np.asarray(values, float).tobytes())
    return digest.hexdigest()[:16]
