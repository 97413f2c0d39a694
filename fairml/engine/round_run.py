"""One round of an experiment as it proceeds: the fits so far, and how they are judged."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from fairml.engine.judging import VariantJudge
from fairml.engine.project import Project
from fairml.engine.qualifying import qualify, select_from
from fairml.engine.recording import Judged
from fairml.engine.rounds import Round
from fairml.engine.thresholds import Setting, settings
from fairml.fits.fitting import Fit, Job
from fairml.fits.variants import Variant
from fairml.predictors import Predictor, Thresholded
from fairml.spec import Experiment, Requirement
from fairml.steps.learner import Goal


class RoundRun:
    def __init__(
        self,
        project: Project,
        experiment: Experiment,
        round_: Round,
        variants: Sequence[Variant],
        folder: Path,
    ) -> None:
        """Predictors wait in `folder`, since a sweep of forests would not fit in memory."""
        self.experiment, self.round, self.variants = experiment, round_, variants
        # A variant that the backend lacks has no fits.
        self.fits: dict[Variant, list[Fit]] = {v: [] for v in variants if not v.supported}
        self._judge = VariantJudge(project, experiment, round_)
        self._settings = settings(experiment.threshold)
        self._by_label = {variant.label(): variant for variant in variants}
        self._judged: dict[Variant, list[Judged]] = {}
        self._folder = folder
        self._files: dict[tuple[Variant, int], Path] = {}

    def job(self, variant: Variant) -> Job:
        study = self.experiment
        goal = Goal(
            select=study.select,
            forbid_protected_at_decision=study.forbid_protected_at_decision,
            forbid_random_decisions=study.forbid_random_decisions,
            judges_latest_period=study.over is not None,
        )
        goals = [
            replace(goal, requirements=tuple(self._bounds(variant, each)), threshold=each.threshold)
            for each in self._settings
        ]
        return Job(variant, goals)

    def add(self, variant: Variant, fits: Sequence[Fit]) -> None:
        self.fits[variant] = [replace(fit, predictor=b"") for fit in fits]
        study = self.experiment
        may_be_used = self.round.index == 0 and bool(study.analyses or study.select)
        awaited = variant.is_shared_fit and any(
            other.shared_fit == variant.shared_fit
            for other in self.variants
            if other not in self.fits
        )
        for number, fit in enumerate(fits if may_be_used or awaited else ()):
            self._files[variant, number] = file = self._folder / f"{id(self)}-{len(self._files)}"
            file.write_bytes(fit.predictor)

    def shared_fit(self, name: str) -> tuple[Variant, Fit] | None:
        """The fit that the variants with this `shared_fit` start from, if it has been made."""
        for (variant, _), file in self._files.items():
            fit = self.fits[variant][0]
            if variant.is_shared_fit and variant.shared_fit == name and not fit.read_goal:
                predictor = file.read_bytes()
                return (
                    (variant, replace(fit, predictor=predictor, predictions={}))
                    if predictor
                    else None
                )
        return None

    def predictor(self, judged: Judged) -> Predictor:
        predictor = pickle.loads(self._files[judged.variant, judged.fit_number].read_bytes())
        return predictor if judged.cutoff is None else Thresholded(predictor, judged.cutoff)

    def baseline_of(self, variant: Variant) -> Variant | None:
        """The first `prediction`, or else the same classifier unmitigated."""
        first = self.variants[0]
        baseline = first if first.is_in_use else self.unmitigated_of(variant)
        return None if baseline is variant else baseline

    def unmitigated_of(self, variant: Variant) -> Variant | None:
        plain = variant.unmitigated
        return self._by_label.get(plain.label()) if plain else None

    def judge_what_is_ready(self) -> None:
        """Judging goes on while the workers fit the rest."""
        for variant in self.fits.keys() - self._judged.keys():
            needed = filter(None, (self.baseline_of(variant), self.unmitigated_of(variant)))
            if all(other in self.fits for other in needed):
                self.judged(variant)

    def judged(self, variant: Variant) -> list[Judged]:
        """A fitted variant at each setting of the threshold that makes a difference to it."""
        if variant not in self._judged:
            self._judged[variant] = list(self._judge_settings(variant))
        return self._judged[variant]

    def labels(self) -> list[Judged]:
        """The training labels, and their repairs by the variants fitted so far."""
        fits = {v: self._first_fit(v) for v in self.variants if v in self.fits}
        return list(self._judge.training_labels(fits))

    @cached_property
    def field(self) -> list[Judged]:
        """Everything that decides. All variants must have been fitted."""
        return [judged for variant in self.variants for judged in self.judged(variant)]

    def select(self) -> Judged | None:
        return select_from(self.field, self.experiment)

    def finalists(self) -> list[Judged]:
        """The selected variant and what it is compared with, or all where none is selected."""
        ran, chosen = [judged for judged in self.field if judged.predictions], self.select()
        if chosen is None:
            return ran
        record = chosen.record
        wanted = (record["variant"], record["baseline"], record["unmitigated"])
        return [judged for judged in ran if judged.record["variant"] in wanted]

    def close(self) -> None:
        for file in self._files.values():
            file.unlink()

    def _judge_settings(self, variant: Variant) -> Iterator[Judged]:
        if variant.predicting_step is None:
            return
        fits, first = self.fits[variant], self._first_fit(variant)
        follows = first and not variant.is_in_use and (first.can_be_cut or first.read_threshold)
        unmitigated = self.unmitigated_of(variant)
        for index, setting in enumerate(self._settings if follows else [Setting()]):
            number = index if len(fits) > 1 else 0
            judged = self._judge.decisions(
                variant,
                fits[number] if fits else None,
                setting,
                self._at(self.baseline_of(variant), setting),
                self._first_fit(unmitigated) if unmitigated else None,
            )
            judged.fit_number = number
            if variant.existing and not variant.is_in_use:
                judged.record["unmitigated"] = variant.existing.in_use.name
            elif variant.chain and (plain := self._at(unmitigated, setting)):
                judged.record["unmitigated"] = plain.record["variant"]
            rates = [each.rate for each in ([setting] if follows else self._settings)]
            qualify(judged, self.experiment, self.round, [r for r in rates if r is not None])
            if self.baseline_of(variant):
                # Its resamples are large, and nothing else is compared with it.
                judged.measured.clear()
            yield judged

    def _bounds(self, variant: Variant, setting: Setting) -> Iterator[Requirement]:
        """The requirements, with each bound that follows the baseline as a number."""
        for requirement in self.experiment.requirements:
            baseline = (
                self._at(self.baseline_of(variant), setting) if requirement.is_relative else None
            )
            measured = baseline.measured.get("validation") if baseline else None
            values = [
                each["value"]
                for each in (measured.tables["measures"] if measured else ())
                if each["metric"] == str(requirement.metric)
                and each["value"] is not None
                and not each["side_effect"]
            ]
            strictest = max if requirement.at_least else min
            yield requirement.against(strictest(values)) if values else requirement

    def _at(self, variant: Variant | None, setting: Setting) -> Judged | None:
        """That variant at this setting, or at its only one."""
        field = self.judged(variant) if variant else []
        same = (each for each in field if each.record["threshold"] in (setting.text, None))
        return next(same, None)

    def _first_fit(self, variant: Variant) -> Fit | None:
        return next(iter(self.fits[variant]), None)
