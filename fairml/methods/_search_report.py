"""What a search reports about the rule that it chose. All of it is measured on held-out rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairml.methods._criteria import Outcome
from fairml.methods._search import Realise, Search
from fairml.methods._trade_off import conflicts, trade_off
from fairml.results import Conflict, TradeOffPoint


@dataclass(frozen=True, eq=False)
class SearchReport:
    objective: str
    within_bounds: bool
    # How often all requirements are expected to hold on another sample of the same size.
    chance: float
    # For each requirement: its worst value, and the standard error of the nearest limit.
    requirements: pd.DataFrame
    # The requirements that counts of decisions do not give, such as one on `roc_auc`.
    not_aimed_at: list[str]
    trade_off: list[TradeOffPoint]
    conflicts: list[Conflict]

    @classmethod
    def of(cls, search: Search, chosen: Outcome, realise: Realise | None) -> Self:
        """`realise` acts on payoffs at no cost. Without it other bounds are not explored."""
        aim, rows = search.aim, []
        for index, requirement in enumerate(aim.reachable):
            own = np.flatnonzero(search.limits.target == index)
            room = (chosen.slack / search.noise.errors)[own].min(initial=np.inf)
            value = search.limits.worst(index, chosen.rates)
            rows.append((str(requirement), value, room if np.isfinite(room) else None))
        columns = ["requirement", "value", "margin in standard errors"]
        return cls(
            search.objective,
            chosen.excess == 0 and bool(search.defined.all()),
            chosen.chance if chosen.excess == 0 else 0.0,
            pd.DataFrame(rows, columns=columns),
            [str(each) for each in aim.requirements if each not in aim.reachable],
            trade_off(search, realise, chosen) if realise else [],
            conflicts(search, realise, chosen) if realise and chosen.excess else [],
        )
