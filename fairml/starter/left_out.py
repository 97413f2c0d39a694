"""Whom a first model may leave out without hiding a gap."""

import numpy as np
from scipy import stats

from fairml.data import Data
from fairml.data.checks import MOST_IGNORED
from fairml.data.values import column_of
from fairml.engine.decisions import read_decisions
from fairml.names import quoted
from fairml.rows import Array
from fairml.spec import Decisions, SmallGroups

SMALL_GROUP = 30
_FOUR_FIFTHS = 0.8
# Groups differ in who has a decision if their shares lie this far apart, and beyond this chance.
_UNEVEN, _CHANCE = 0.1, 0.001


def small_groups(data: Data, prediction: Decisions | None = None) -> SmallGroups | None:
    """The clause, if it sets aside few people, no clear gap, and leaves a comparison."""
    found = False
    for protected in data.dataset.protected:
        grouping = data.grouping((protected.column,))
        sizes = grouping.sizes(data.frequency)
        large = sizes >= SMALL_GROUP
        sides = np.flatnonzero(large) if grouping.sides is None else grouping.sides[large]
        if len(set(sides)) < 2 or sizes[~large].sum() > MOST_IGNORED * data.people:
            return None
        if not large.all() and _clearly_behind(data, prediction, protected.column, ~large):
            return None
        found |= not large.all()
    return SmallGroups(rows=SMALL_GROUP) if found else None


def uneven_decisions(data: Data, decided: str) -> str | None:
    """A sentence on the groups, where some lack a decision much more often than others."""
    lacks = column_of(data.table, decided).isna().to_numpy()
    for protected in data.dataset.protected:
        grouping = data.grouping((protected.column,))
        people = grouping.sizes(data.frequency)
        lacking = _people(data, protected.column, lacks)
        present = np.flatnonzero(people)
        if len(present) < 2:
            continue
        others = (lacking.sum() - lacking[present]) / (people.sum() - people[present])
        for group, share in zip(present, others, strict=True):
            own = lacking[group] / people[group]
            chance = stats.binom.sf(round(lacking[group]) - 1, round(people[group]), share)
            if own - share > _UNEVEN and chance < _CHANCE and lacking[group] >= 5:
                return (
                    f"{own:.0%} of the people with {protected.column} "
                    f"{quoted(grouping.names[group])} have no decision in {quoted(decided)}, "
                    f"against {share:.0%} of the others, so leaving them out could hide a gap."
                )
    return None


def _clearly_behind(data: Data, prediction: Decisions | None, column: str, small: Array) -> bool:
    """Whether a small group, or all as one, is under four fifths of the best large group."""
    if data.task != "binary":
        return False
    if prediction:
        outcome, known = read_decisions(prediction, data)[0].decision, np.ones(len(data), bool)
    else:
        assert data.label is not None
        outcome, known = data.label, data.labelled
    people, favored = _people(data, column, known), _people(data, column, known & (outcome == 1))
    bound = _FOUR_FIFTHS * (favored / np.maximum(people, 1))[~small].max()
    favored, people = (np.append(n[small], n[small].sum()).round() for n in (favored, people))
    return bool(stats.binom.cdf(favored, people, bound).min() < 0.025)


def _people(data: Data, column: str, rows: Array) -> Array:
    """How many people of each group are in these rows."""
    return data.grouping((column,)).sizes(
        rows * (1.0 if data.frequency is None else data.frequency)
    )
