"""A study's `require` and `select`, as the bounds and the objective of `GroupThresholds`."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from fairml.backends.shared.groups import ignored_groups
from fairml.backends.shared.method_inputs import groups
from fairml.catalog import METRICS
from fairml.measure import is_trivial, of_counts
from fairml.measure.intervals import Z
from fairml.measure.selection import merits, rate_leeway
from fairml.methods import Bound, GroupThresholds
from fairml.methods._aim import DEFAULT_GAP
from fairml.notes import Table
from fairml.predictors import Prediction, Predictor
from fairml.results.ranges import Range
from fairml.rows import NEITHER, PRIVILEGED, UNPRIVILEGED, Array, Rows
from fairml.spec.clauses import Metric, Requirement, Select
from fairml.steps.learner import Learner


@dataclass(frozen=True, eq=False)
class Compared:
    """The groups that a gap compares, by their places in the counts of `GroupThresholds`."""

    places: Array
    sides: Array

    def against(self, place: int) -> "Compared":
        """The privileged side and this one unprivileged group."""
        kept = (self.sides == PRIVILEGED) | (self.places == place)
        return Compared(self.places[kept], self.sides[kept])

    def value(self, metric: Metric, counts: Array) -> Array:
        if not METRICS[metric.name].per_grouping:
            return of_counts(metric, counts, None)
        return of_counts(metric, counts[:, self.places], self.sides)


@dataclass(frozen=True, eq=False)
class ThresholdAim:
    """What to search for on these validation rows."""

    compared: Compared
    select: Select
    # By the text that the report shows.
    bounds: dict[str, Bound]
    # Groups that are ignored, or that no bound compares.
    fixed: list[str]
    unreachable: list[Requirement]

    @classmethod
    def of(cls, learner: Learner, validation: Rows, confidence: float) -> Self:
        # In sorted order, as `GroupThresholds` counts them. Unknown groups come last, as -1.
        codes, names = pd.factorize(groups(validation), sort=True)
        sides = np.full(len(names) + 1, NEITHER)
        sides[codes] = validation.side
        ignored = np.array(validation.group_names)[ignored_groups(validation)]
        places = np.flatnonzero(~np.isin(names, ignored))
        compared = Compared(places, sides[places])
        unprivileged = places[compared.sides == UNPRIVILEGED]

        requirements = [each for each in learner.requirements if _from_counts(each.metric)]
        unreachable = [each for each in learner.requirements if each not in requirements]
        if not any(METRICS[each.metric.name].per_grouping for each in requirements):
            requirements.append(
                Requirement(Metric("statistical_parity_difference"), -DEFAULT_GAP, DEFAULT_GAP)
                if len(unprivileged)
                else Requirement(Metric("demographic_parity_difference"), high=DEFAULT_GAP)
            )

        all_groups = any(METRICS[each.metric.name].family == "all-groups" for each in requirements)
        moving = places if all_groups else places[compared.sides != NEITHER]
        fixed = [name for place, name in enumerate(names) if place not in moving]

        bounds = {"not trivial": Bound(partial(_trivial, moving), high=0, confidence=0.5)}
        if (rate := learner.aim().rate) is not None:
            leeway = rate_leeway(rate, len(validation))
            selected = partial(compared.value, Metric("selection_rate"))
            bounds = {"threshold rate": Bound(selected, rate - leeway, rate + leeway, None, 0.5)}
        for requirement in requirements:
            bounds[str(requirement)] = _bound(requirement, compared, confidence)
            if METRICS[requirement.metric.name].needs_sides and len(unprivileged) > 1:
                for place in unprivileged:
                    text = f"{requirement}, for {names[place]}"
                    bounds[text] = _bound(requirement, compared.against(place), confidence)

        return cls(compared, _searchable(learner.select), bounds, fixed, unreachable)

    def objective(self, counts: Array) -> Array:
        metric = self.select.metric
        merit = merits(self.select.direction, metric.name, self.compared.value(metric, counts))
        if METRICS[metric.name].per_grouping:
            # Many thresholds close a gap, useless ones among them; accuracy tells them apart.
            return merit + self.compared.value(Metric("accuracy"), counts)
        return merit

    def report(self, learner: Learner, search: GroupThresholds) -> None:
        """Show the thresholds and the margins, and flag a bound that no thresholds could meet."""
        thresholds = search.thresholds_.rename_axis("group").reset_index()
        text = f"Favourable when the score is greater. Searched on validation for {self.select}."
        if search.randomised_:
            text += " Other scores above `lower` are tied, and are favourable with that chance."
        else:
            thresholds = thresholds[["group", "threshold"]]
        learner.show(Table("Thresholds by group", thresholds, text))

        margins = pd.DataFrame(
            {"bound": list(self.bounds), "on validation": search.values_, "margin": search.margins_}
        )
        text = "The search aims this far inside each range, so that it holds on new rows too."
        text += "".join(f" It cannot aim at {requirement}." for requirement in self.unreachable)
        learner.show(Table("Margins for sampling error", margins[1:], text))
        if not search.within_bounds_:
            sentence = "GroupThresholds found no thresholds within every bound on validation."
            learner.flag("missed_bound", sentence)


@dataclass(eq=False)
class GroupThresholded(Predictor):
    predictor: Predictor
    search: GroupThresholds

    def __post_init__(self) -> None:
        # Deciding needs only the thresholds, and whatever is saved can never be renamed.
        self.search.set_params(objective=None, bounds=())

    def predict(self, rows: Rows) -> Prediction:
        scores = self.predictor.predict(rows).scores_for("GroupThresholds")
        chances = self.search.chances(scores, sensitive_features=groups(rows))
        if self.search.randomised_:
            return Prediction.from_chances(chances, rows, "GroupThresholds")
        return Prediction(chances.astype(np.int64))


def _from_counts(metric: Metric) -> bool:
    """Whether the counts of group, label and decision are enough to compute it."""
    return not METRICS[metric.name].needs_rows and not metric.arguments.get("within")


def _searchable(select: Select | None) -> Select:
    """The study's `select`, or the nearest thing that one variant's counts can serve."""
    if select is None:
        return Select("max", Metric("accuracy"))
    if not _from_counts(select.metric):
        return Select("max", Metric("balanced_accuracy"))
    if select.direction == "closest":
        return Select("min" if METRICS[select.metric.name].ideal == 0 else "max", select.metric)
    return select


def _bound(requirement: Requirement, compared: Compared, confidence: float) -> Bound:
    if requirement.with_confidence:
        # The whole interval must fit, so its half-width comes on top of the margin.
        confidence = float(special.ndtr(special.ndtri(confidence) + Z))
    allowed = Range.required([requirement])
    measure = partial(compared.value, requirement.metric)
    ideal = METRICS[requirement.metric.name].ideal
    return Bound(measure, allowed.low, allowed.high, ideal, confidence)


def _trivial(moving: Array, counts: Array) -> Array:
    """1 for giving nearly everyone one decision, which closes any gap and is never selected."""
    overall, moved = (is_trivial(part.sum(axis=1)) for part in (counts, counts[:, moving]))
    return (overall | moved).astype(np.float64)
