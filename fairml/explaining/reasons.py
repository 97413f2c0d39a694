"""The main causes of each decision, by the user's own column names."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fairml.data.encoder import Encoder
from fairml.data.values import plain
from fairml.errors import FairMLError
from fairml.explaining.contributions import contributions
from fairml.explaining.swaps import FeatureSwaps, ModelSwaps, Swaps
from fairml.predictors import Prediction, Predictor, Transformed
from fairml.results.measures import UNKNOWN_NAME
from fairml.rows import NEITHER, UNKNOWN, Array, Rows
from fairml.steps.existing import ExistingPrediction

# The most numbers that one call of the model is handed.
_BATCH_CELLS = 10_000_000
DRAW, GROUP_RULE = "(random draw)", "(threshold of the group)"

# A feature, its value and its contribution.
Reason = tuple[str, Any, float]


def reasons(
    encoder: Encoder, predictor: Predictor, rows: Rows, new: Any, top: int | None
) -> pd.DataFrame:
    """`rows` are the encoded form of `new`. The column `row` counts them from 0."""
    if rows.task == "multiclass":
        raise FairMLError("Reasons need one score for each row, which several classes do not have.")
    decided, scorers = predictor.predict(rows), _scorers(predictor, rows)
    scorer = scorers[0]
    # The columns are explained without the group, and what the group adds is a reason of its own.
    groupless = _in_group(rows, UNKNOWN)
    by_group = _output(scorer.predict(rows)) - _output(scorer.predict(groupless))
    stated = _beyond_the_score(predictor, rows, decided)
    records, reference = [], 0.0
    for row, (found, reference) in enumerate(_by_row(encoder, scorers, groupless, new)):  # noqa: B007
        if by_group[row]:
            found.append((" * ".join(rows.attributes), _group_name(rows, row), by_group[row]))
        if rows.task == "regression":
            found.sort(key=lambda reason: -abs(reason[2]))
        else:
            found.sort(key=lambda reason: reason[2], reverse=bool(decided.decision[row]))
            if top is not None:
                # What spoke for the applicant is no reason for a refusal.
                sign = 1 if decided.decision[row] else -1
                found = [reason for reason in found if sign * reason[2] > 0] or found[:1]
        shown = [*stated[row], *found[:top]]
        records += [(row, rank, *reason) for rank, reason in enumerate(shown, 1)]
    table = pd.DataFrame(records, columns=["row", "rank", "feature", "value", "contribution"])
    table.attrs["reference"] = reference
    return table


def _scorers(predictor: Any, rows: Rows) -> list[Predictor]:
    """The steps that give a score, from the outermost post-processor to the model itself."""
    steps = [predictor]
    while hasattr(steps[-1], "predictor") and not isinstance(steps[-1], Transformed):
        steps.append(steps[-1].predictor)
    first = rows.take(np.arange(1))
    has_score = (step for step in steps if step.predict(first).score is not None)
    return steps if rows.task == "regression" else list(has_score) or steps[-1:]


def _parts(scorers: list[Predictor], swaps: Swaps, rows: int) -> tuple[Array, float]:
    """The model's contributions, on the scale of the score that is shown, and that reference."""

    def scores(scorer: Predictor, own: Array, kept: Array) -> Array:
        return _output(scorer.predict(swaps.mixed(own, np.full(len(own), rows), kept)))

    inputs = len(swaps.names)
    parts, reference = contributions(partial(scores, scorers[-1]), rows, inputs)
    if len(scorers) == 1:
        return parts, reference
    # A post-processor's map of the score keeps its order, so each row's parts stretch alike.
    shown = scores(scorers[0], np.arange(rows + 1), np.ones((rows + 1, inputs), bool))
    totals = parts.sum(axis=1)
    stretch = np.divide(shown[:-1] - shown[-1], totals, np.ones(rows), where=totals != 0)
    return parts * stretch[:, None], float(shown[-1])


def _output(prediction: Prediction) -> Array:
    outputs = (prediction.score, prediction.chance, prediction.decision)
    return next(output for output in outputs if output is not None).astype(np.float64)


def _beyond_the_score(predictor: Predictor, rows: Rows, decided: Prediction) -> list[list[Reason]]:
    """For each row, whether a draw decided it, and whether another group would fare otherwise."""
    stated: list[list[Reason]] = [[] for _ in range(len(rows))]
    if rows.task != "binary":
        return stated
    chance = decided.decision if decided.chance is None else decided.chance
    for row in np.flatnonzero((chance > 1e-9) & (chance < 1 - 1e-9)).tolist():
        stated[row].append((DRAW, f"favourable with the chance {chance[row]:.3g}", np.nan))
    differs = np.zeros(len(rows), bool)
    for code in range(len(rows.group_names)):
        other = predictor.predict(_in_group(rows, code))
        differs |= ~np.isclose(other.decision if other.chance is None else other.chance, chance)
    for row in np.flatnonzero(differs).tolist():
        stated[row].append((GROUP_RULE, _group_name(rows, row), np.nan))
    return stated


def _in_group(rows: Rows, code: int) -> Rows:
    """Everyone in one group. As `code` counts up, each group and each side gets its turn."""

    def codes(names: tuple[str, ...]) -> Array:
        return np.full(len(rows), code if code == UNKNOWN else code % len(names))

    side = np.full(len(rows), NEITHER if code == UNKNOWN else code % 2, np.int8)
    groupings = tuple(replace(each, codes=codes(each.names), side=side) for each in rows.groupings)
    return replace(rows, group=codes(rows.group_names), side=side, groupings=groupings)


def _group_name(rows: Rows, row: int) -> str:
    return UNKNOWN_NAME if rows.group[row] == UNKNOWN else rows.group_names[rows.group[row]]


def _by_row(
    encoder: Encoder, scorers: list[Predictor], rows: Rows, new: Any
) -> Iterator[tuple[list[Reason], float]]:
    """Each row's reasons, with the reference's score."""
    scorer, innermost = scorers[0], scorers[-1]
    column = innermost.column if isinstance(innermost, ExistingPrediction) else None
    model = encoder.reader.models.get(column) if column else None
    if column and not model:
        # What lies behind a column of scores is unknown, so it is the only reason.
        for value, score in zip(rows.table[column], _output(scorer.predict(rows)), strict=True):
            yield [(column, plain(value), score)], 0.0
        return
    raw = encoder.reader.raw(new, model.name) if model else None
    inputs = len(encoder.features) if raw is None else raw.shape[1]
    has_words = any(feature.word for feature in rows.columns)
    size = 1 if has_words else max(_BATCH_CELLS // (2 * inputs * (len(rows.columns) + inputs)), 1)
    for start in range(0, len(rows), size):
        positions = np.arange(start, min(start + size, len(rows)))
        # The reference stands last.
        batch = rows.take(np.append(positions, start))
        swaps: Swaps
        if model and raw is not None:
            shown = raw.iloc[positions]
            swaps = ModelSwaps(batch, model, model.with_typical_row(shown))
        else:
            swaps, shown = _feature_swaps(encoder, batch)

        parts, reference = _parts(scorers, swaps, len(positions))
        for values, own in zip(shown.itertuples(index=False), parts, strict=False):
            yield list(zip(shown.columns, map(plain, values), own, strict=True)), reference


def _feature_swaps(encoder: Encoder, batch: Rows) -> tuple[Swaps, pd.DataFrame]:
    """With the average training row in the last place, and each input's values to show."""
    if encoder.means is None:
        raise FairMLError("This variant was saved without the means that reasons need. Refit it.")
    words = np.array([feature.word is not None for feature in batch.columns])
    # A word counts against its absence.
    reference = np.where(words, 0, encoder.means)[None]
    stack = sparse.vstack if batch.is_sparse else np.vstack
    matrix = stack(
        [batch.matrix[:-1], sparse.csr_array(reference) if batch.is_sparse else reference]
    )
    swaps = FeatureSwaps.by_source(batch.with_features(matrix))
    names, input_of = list(swaps.names), swaps.input_of.copy()
    values = [batch.table.get(name, pd.Series(None, batch.table.index, object)) for name in names]
    if words.any():
        for place in np.flatnonzero(words & (np.ravel(abs(batch.matrix[[0]]).sum(axis=0)) > 0)):
            input_of[place], feature = len(names), batch.columns[place]
            names.append(feature.source)
            values.append(pd.Series(feature.word, batch.table.index))
        # What is left of a text are the words that neither the row nor the reference holds.
        used = np.unique(input_of[~words | (input_of >= len(swaps.names))]).tolist() or [0]
        input_of = np.searchsorted(used, input_of).clip(max=len(used) - 1)
        names, values = [names[place] for place in used], [values[place] for place in used]
    shown = pd.concat([each.reset_index(drop=True) for each in values], axis=1, keys=names)
    return FeatureSwaps(swaps.rows, names, input_of), shown
