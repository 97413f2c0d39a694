"""Grids for GridSearch that fit the data at hand.

The library's default grid spreads its points over multipliers so large that all but the
unmitigated one are useless, and with several groups it covers one corner of the space. These grids
run along the one line that counters the unmitigated classifier's gaps.
"""

import numpy as np
import pandas as pd
from fairlearn.reductions import Moment

from fairml.rows import Array
from fairml.steps.refitting import Refits

# The largest change of a row's weight, from 1, at the first and at the last reach tried.
FIRST_SHIFT, LAST_SHIFT = 0.25, 16.0


def towards_parity(moment: Moment, refits: Refits, label: Array, size: int) -> pd.DataFrame:
    """From no correction to one that reverses the gaps. `moment` has its data loaded."""

    def gaps(multipliers: pd.Series) -> pd.Series:
        signed = moment.signed_weights(multipliers).to_numpy() + moment.weight * (2 * label - 1)
        relabelled = (signed > 0).astype(np.int64)
        if np.ptp(relabelled) > 0:
            # These points are on the grid too.
            relabelled = refits.fit(relabelled, np.abs(signed), keep=True).on_train
        return moment.gamma(lambda _: relabelled)

    zero = pd.Series(0.0, moment.index)
    # This shifts the weights of each group in proportion to its gap.
    direction = gaps(zero).clip(lower=0) * np.tile(moment.prob_group_event, 2)
    largest_shift = (moment.signed_weights(direction) / moment.weight).abs().max()
    if largest_shift < 1e-12:
        return zero.to_frame()
    direction /= largest_shift
    reach = FIRST_SHIFT
    while reach < LAST_SHIFT and direction.dot(gaps(reach * direction)) > 0:
        reach *= 2
    return _line(zero, reach * direction, size)


def towards_worst_group(moment: Moment, refits: Refits, label: Array, size: int) -> pd.DataFrame:
    """From equal weights to all the weight on the group with the largest loss."""
    worst = group_losses(moment, refits, label, moment.prob_attr).idxmax()
    return _line(moment.prob_attr, pd.Series(moment.index == worst, moment.index, float), size)


def group_losses(moment: Moment, refits: Refits, label: Array, shares: pd.Series) -> pd.Series:
    """Each group's mean loss after a fit that gives the groups these shares of the weight."""
    predicted = refits.fit(label, moment.signed_weights(shares)).on_train
    return moment.gamma(lambda _: predicted)


def _line(start: pd.Series, end: pd.Series, size: int) -> pd.DataFrame:
    return pd.DataFrame(np.linspace(start, end, size, axis=1), index=start.index)
