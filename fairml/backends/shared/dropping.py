"""The plain search for a less biased model: the same classifier without a few of its columns."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from fairml.backends.shared.method_inputs import KeptFeatures
from fairml.backends.shared.searched import Recalibrated
from fairml.backends.shared.searching import Validation
from fairml.errors import FairMLError
from fairml.methods import SearchReport
from fairml.methods._criteria import Outcome
from fairml.methods._search import Search
from fairml.methods._shifts import cutoffs_to_try, search_on
from fairml.notes import Table
from fairml.predictors import Predictor
from fairml.steps.learner import Fitted

MOST_FITS = 2000


@dataclass(frozen=True, eq=False)
class _Trial:
    dropped: tuple[str, ...]
    predictor: Predictor
    fitted: Fitted


def drop_features(held: Validation, up_to: int, width: int) -> Predictor:
    """Each round adds one column, in every way, to the `width` best sets of the round before."""
    learner, train = held.learner, held.train
    sources = list(dict.fromkeys(column.source for column in train.columns))
    rounds = min(up_to, len(sources) - 1)
    if (fits := len(sources) * (1 + (rounds - 1) * min(width, len(sources)))) > MOST_FITS:
        raise FairMLError(
            f"DropFeatures would need about {fits:,} fits for {len(sources):,} columns, and the "
            f"limit is {MOST_FITS:,}. Lower up_to or width, or name fewer `features`."
        )
    plain = learner.fit(train, held.validation)
    search, _ = search_on(held.aim, held.outputs(plain)[1], held.people)
    best = _judged(held, search, _Trial((), plain, learner.fits[-1]))
    lines, leaders = [_line(search, best)], [best.rule.dropped]
    for _ in range(rounds):
        larger = (sorted({*own, name}) for own in leaders for name in sources if name not in own)
        ranks = {}
        for dropped in dict.fromkeys(map(tuple, larger)):
            outcome = _judged(held, search, _without(held, dropped))
            ranks[dropped] = search.rank(outcome)
            lines.append(_line(search, outcome))
            best = max(best, outcome, key=search.rank)
        leaders = sorted(ranks, key=ranks.__getitem__, reverse=True)[:width]

    chosen: _Trial = best.rule
    learner.fits.append(replace(chosen.fitted, repaired=learner.fits[-1].repaired))
    text = f"Each fit on validation. The variant drops {', '.join(chosen.dropped) or 'nothing'}."
    learner.show(Table("Features dropped", pd.DataFrame(lines), text))
    held.show("DropFeatures", SearchReport.of(search, best, None))
    return chosen.predictor


def _without(held: Validation, dropped: tuple[str, ...]) -> _Trial:
    columns = held.train.columns
    kept = KeptFeatures([i for i, column in enumerate(columns) if column.source not in dropped])
    # Other variants have no use for these fits, and only the best stays in memory.
    learner = replace(held.learner, earlier={}, fits=[])
    predictor = learner.fit_transformed(kept, held.train, held.validation)
    return _Trial(dropped, predictor, learner.fits[-1])


def _judged(held: Validation, search: Search, trial: _Trial) -> Outcome:
    """At the study's threshold, or by the model's own decisions where it has none."""
    decisions, scores = held.outputs(trial.predictor)
    if held.goal.threshold is None:
        return search.judge(search.coded(decisions / search.unit), trial, scores)
    ways = (
        search.judge(
            search.coded(scores > cutoff),
            replace(trial, predictor=Recalibrated(trial.predictor, float(cutoff))),
            scores,
        )
        for cutoff in cutoffs_to_try(held.aim, scores, held.people, most=100)
    )
    return max(ways, key=search.rank)


def _line(search: Search, outcome: Outcome) -> dict[str, Any]:
    required = enumerate(search.aim.reachable)
    return {
        "dropped": ", ".join(outcome.rule.dropped) or "nothing",
        search.objective: search.achieved(outcome),
        **{str(each.metric): search.limits.worst(index, outcome.rates) for index, each in required},
        "within bounds": not outcome.excess,
    }
