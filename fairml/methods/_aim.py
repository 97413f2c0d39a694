"""What a search aims at: the requirements, the objective and the threshold, as targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fairml.catalog import METRICS
from fairml.catalog.schema import Task
from fairml.errors import FairMLError
from fairml.measure import TRIVIAL_BELOW
from fairml.measure.selection import rate_leeway
from fairml.methods._held_out import HeldOut
from fairml.methods._limits import Target
from fairml.methods._rates import CLASS_SHARE, MEAN, WATCHED, rates_behind
from fairml.spec.clauses import Metric, Requirement, Select

Required = Mapping[str, tuple[float | None, float | None]] | Sequence[Requirement]

# The gap that is allowed where no requirement bounds one: in shares, or in standard deviations.
DEFAULT_GAP = 0.05
# Where the plain model is trivial and a label's share is below this, the rarer decision should
# reach that part of it.
_RARE, _USABLE = 0.15, 0.75
# Objectives that count both kinds of error.
_BOTH_ERRORS = ("accuracy", "balanced_accuracy", "error_rate", "f1")


@dataclass(frozen=True)
class Aim:
    task: Task
    requirements: tuple[Requirement, ...]
    select: Select | None = None
    # The share of favourable decisions to keep, or the chance of the favourable label above which
    # a favourable decision pays.
    rate: float | None = None
    threshold: float | None = None
    confidence: float = 0.9

    @classmethod
    def checked(
        cls, task: Task, require: Required, select: str | Select | None, **rest: Any
    ) -> Self:
        if isinstance(require, Mapping):
            require = [Requirement(Metric(name), *ends) for name, ends in require.items()]
        metrics = [each.metric.name for each in require]
        named = [select] if isinstance(select, str) else []
        for name in (*metrics, *named):
            if name not in METRICS:
                raise FairMLError(f"There is no metric {name!r}; `fairml list metrics` lists them.")
            if task not in METRICS[name].tasks:
                raise FairMLError(f"{name} does not apply to a {task} label.")
        if isinstance(select, str):
            select = Select("min" if METRICS[select].ideal == 0 else "max", Metric(select))
        aim = cls(task, tuple(require), select, **rest)
        if not 0.5 <= aim.confidence < 1:
            raise FairMLError("confidence must be at least 0.5 and below 1.")
        if task != "binary" and (aim.rate, aim.threshold) != (None, None):
            raise FairMLError("rate and threshold need a label of two classes.")
        if aim.rate is not None and not 0 <= aim.rate <= 1:
            raise FairMLError("rate must be a share between 0 and 1.")
        return aim

    @property
    def reachable(self) -> list[Requirement]:
        """The requirements that it aims at. Their targets come first, in this order."""
        return [each for each in self.requirements if Target.of(each)]

    @property
    def reads_scores(self) -> bool:
        """Whether the order of all rows matters, and not only their side of the threshold."""
        named = [each.metric for each in self.requirements]
        named += [self.select.metric] if self.select else []
        return any(METRICS[metric.name].needs_scores for metric in named)

    def objective(self, plain_is_trivial: bool) -> tuple[str, int]:
        """The rate to optimise, and 1 to raise it or -1 to lower it."""
        if self.select and (behind := rates_behind(self.select.metric)):
            name, direction = self.select.metric.name, self.select.direction
            if behind[0] == "level" and name not in WATCHED and self.task != "regression":
                lower = METRICS[name].ideal == 0 if direction == "closest" else direction == "min"
                return name, -1 if lower else 1
        if self.task == "regression":
            return "r2", 1
        return "balanced_accuracy" if plain_is_trivial else "accuracy", 1

    def targets(self, held_out: HeldOut, plain_is_trivial: bool, unit: float) -> list[Target]:
        found = [target for each in self.requirements if (target := Target.of(each))]
        for each in self.requirements:
            # A gap within strata is out of reach. The worst stratum lies beyond the overall gap, so
            # that is held to half the range.
            ideal = METRICS[each.metric.name].ideal or 0
            low, high = (None if e is None else (e + ideal) / 2 for e in (each.low, each.high))
            overall = Target.of(Requirement(Metric(each.metric.name), low, high))
            if (
                set(each.metric.arguments) == {"within"}
                and overall
                and overall.comparison != "level"
            ):
                found.append(replace(overall, price=1 / unit))
        if self.select and (behind := rates_behind(self.select.metric)):
            even = METRICS[self.select.metric.name].ideal
            if behind[0] != "level":
                # Useless rules close a gap too, so it is traded against accuracy.
                closed = Target.of(Requirement(self.select.metric, even, even))
                found += [replace(closed, noise=0, price=1 / unit)] if closed else []
        if all(target.comparison == "level" for target in found):
            rate = {"binary": "selection_rate", "multiclass": CLASS_SHARE, "regression": MEAN}
            gap = Target("difference", (rate[self.task],), None, DEFAULT_GAP * unit, True)
            found.append(replace(gap, price=1 / unit))
        if self.rate is not None:
            leeway = rate_leeway(self.rate, len(held_out))
            ends = self.rate - leeway, self.rate + leeway
            found.append(Target("level", ("selection_rate",), *ends, noise=0, inset=leeway))
        elif self.task != "regression":
            found += self._not_trivial(held_out, plain_is_trivial)
        return found

    def gaps(self, held_out: HeldOut) -> list[Target]:
        return [each for each in self.targets(held_out, False, 1) if each.comparison != "level"]

    def check_sides(self, held_out: HeldOut) -> None:
        if not any(compared.sides for compared in held_out.compared):
            for each in self.reachable:
                if METRICS[each.metric.name].needs_sides:
                    raise FairMLError(
                        f"{each.metric} compares two sides, and the held-out rows do not have "
                        "both. Name the privileged group."
                    )

    def _not_trivial(self, held_out: HeldOut, plain_is_trivial: bool) -> list[Target]:
        """Giving nearly everyone one decision closes any gap, and is never selected."""
        people, known = held_out.people, held_out.people.labelled
        sizes = np.bincount(people.label[known].astype(np.int64), people.weight[known])
        shares = sizes / sizes.sum()
        rarer = float(1 - shares.max())
        least = Target("level", (CLASS_SHARE,), None, 1 - TRIVIAL_BELOW * rarer, noise=0)
        found = [replace(least, inset=0.05 * rarer)]
        if plain_is_trivial and rarer < _RARE:
            # This is what it costs to give a random row the rarer decision. So only rows that are
            # likelier than most to have that label get it for the sake of a usable share.
            found.append(replace(least, high=1 - _USABLE * rarer, price=1 - 2 * rarer))
        lopsided = self.threshold is not None or self.objective(False)[0] not in _BOTH_ERRORS
        if self.task == "binary" and not lopsided:
            # A rule that seldom gives the commoner outcome is as useless.
            ends = TRIVIAL_BELOW * shares[1], 1 - TRIVIAL_BELOW * shares[0]
            found.append(Target("level", ("selection_rate",), *ends, noise=0, inset=0.02 * rarer))
        return found
