"""The gap after a study's controls, and the walk from the raw gap to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairml.data import is_categorical
from fairml.data.proxies import association, banded
from fairml.measure.estimates import Estimate
from fairml.measure.outcomes import Outcomes
from fairml.results.measures import Adjustment, Control
from fairml.rows import Array

# From this strength on, a control is a close proxy for the group.
CLOSE_PROXY = 0.5
_MOST_PEOPLE = 50_000


@dataclass(frozen=True)
class AfterControls:
    difference: Estimate
    odds_ratio: Estimate
    rows: int | None = None
    raw: float | None = None
    explained: dict[str, float] = field(default_factory=dict)
    strengths: dict[str, float] = field(default_factory=dict)

    @classmethod
    def undefined(cls, reason: str) -> "AfterControls":
        return cls(Estimate(reason=reason), Estimate(reason=reason))

    def adjustment(self, attribute: str, group: str | None, p_adjusted: float | None) -> Adjustment:
        return {
            "attribute": attribute,
            "group": group,
            "rows": self.rows,
            "raw": self.raw,
            "value": self.difference.value,
            "low": self.difference.low,
            "high": self.difference.high,
            "p_value": self.difference.p_value,
            "p_adjusted": p_adjusted,
            "odds_ratio": None if self.odds_ratio.value is None else self.odds_ratio.interval,
            "reason": self.difference.reason,
        }

    def walk(self, attribute: str, group: str | None) -> list[Control]:
        return [
            {
                "attribute": attribute,
                "group": group,
                "control": control,
                "explained": self.explained.get(control),
                "strength": strength,
                "proxy": strength >= CLOSE_PROXY,
            }
            for control, strength in self.strengths.items()
        ]


def after_controls(
    outcomes: Outcomes, controls: Sequence[str], unprivileged: Array, privileged: Array
) -> AfterControls:
    """The two sides are masks over the outcomes."""
    from fairml.adjusted import Effect, adjust

    def estimate(effect: Effect | None) -> Estimate:
        if effect is None:
            return Estimate(reason=found.reason)
        return Estimate(effect.value, effect.low, effect.high, p_value=effect.p_value)

    places = np.flatnonzero(unprivileged | privileged)
    sides, side, data = outcomes.take(places), unprivileged[places], outcomes.data
    columns = {name: data.column(name).iloc[sides.positions] for name in controls}
    by_level = {name for name, column in columns.items() if is_categorical(data, str(column.name))}
    frame = pd.DataFrame(
        {name: c.astype("category") if name in by_level else c for name, c in columns.items()}
    )
    found = adjust(
        sides.outcome,
        side,
        frame,
        binary=data.task == "binary",
        weight=sides.weight,
        frequency=sides.frequency,
        unit=sides.unit,
    )
    people = np.ones(len(places), dtype=np.int64) if sides.frequency is None else sides.frequency
    sample = _evenly_chosen(people)
    strengths = {
        name: association(
            banded(column.iloc[sample], categories=name in by_level), side[sample].astype(np.intp)
        )
        for name, column in columns.items()
    }
    difference, odds = estimate(found.difference), estimate(found.odds_ratio)
    return AfterControls(difference, odds, int(people.sum()), found.raw, found.explained, strengths)


def _evenly_chosen(people: Array) -> Array:
    """The line of each person or, of very many, of enough who are drawn at random."""
    total = int(people.sum())
    chosen = np.arange(min(total, _MOST_PEOPLE))
    if total > _MOST_PEOPLE:
        chosen = np.random.default_rng(0).choice(total, _MOST_PEOPLE, replace=False)
    return np.searchsorted(people.cumsum(), chosen, side="right")
