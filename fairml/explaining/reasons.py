"""The main causes of each decision, by the user's own column names."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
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

# Some reasons' rows, features, values and contributions.
Columns = tuple[Array, ...]


@dataclass(frozen=True, eq=False)
class _Batch:
    positions: Array
    # Each input's value and contribution, with a row for each position.
    values: pd.DataFrame
    parts: Array
    # The score of the reference row.
    reference: float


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
    names = np.array([*rows.group_names, UNKNOWN_NAME], object)[rows.group]
    favoured = None if rows.task == "regression" else decided.decision.astype(bool)
    tables, reference = list(_beyond_the_score(predictor, rows, decided, names)), 0.0
    for batch in _by_batch(encoder, scorers, groupless, new):
        own, reference = batch.positions, batch.reference
        parts = np.c_[batch.parts, np.where(by_group[own] != 0, by_group[own], np.nan)]
        row, place = _in_order(parts, None if favoured is None else favoured[own], top)
        features = np.array([*batch.values.columns, " * ".join(rows.attributes)], object)
        values = np.c_[batch.values.to_numpy(object), names[own]][row, place]
        tables.append(_table(own[row], features[place], values, parts[row, place]))
    columns = (np.concatenate(column) for column in zip(*tables, strict=True))
    table = pd.DataFrame(
        dict(zip(("row", "feature", "value", "contribution"), columns, strict=True))
    )
    table = table.sort_values("row", kind="stable", ignore_index=True)
    table["value"] = list(map(plain, table["value"]))
    table.insert(1, "rank", table.groupby("row").cumcount() + 1)
    table.attrs["reference"] = reference
    return table


def _table(row: Array, feature: Any, value: Any, contribution: Any) -> Columns:
    texts = (np.asarray(each, object) for each in (feature, value))
    return tuple(np.broadcast_arrays(row, *texts, contribution))


def _in_order(parts: Array, favoured: Array | None, top: int | None) -> tuple[Array, Array]:
    """The rows and places of the parts to show, each row's strongest first. NaN is no part."""
    strength = np.abs(parts) if favoured is None else np.where(favoured[:, None], parts, -parts)
    order = np.argsort(-strength, axis=1, kind="stable")[:, :top]
    strength = np.take_along_axis(strength, order, axis=1)
    shown = ~np.isnan(strength)
    if favoured is not None and top is not None:
        # What spoke for the applicant is no reason for a refusal.
        shown[:, 1:] &= strength[:, 1:] > 0
    row, rank = np.nonzero(shown)
    return row, order[row, rank]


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


def _beyond_the_score(
    predictor: Predictor, rows: Rows, decided: Prediction, names: Array
) -> Iterator[Columns]:
    """The rows that a draw decided, and those that would fare otherwise in another group."""
    if rows.task != "binary":
        return
    chance = decided.decision if decided.chance is None else decided.chance
    drawn = np.flatnonzero((chance > 1e-9) & (chance < 1 - 1e-9))
    sentences = [f"favourable with the chance {each:.3g}" for each in chance[drawn]]
    yield _table(drawn, DRAW, sentences, np.nan)
    differs = np.zeros(len(rows), bool)
    for code in range(len(rows.group_names)):
        other = predictor.predict(_in_group(rows, code))
        differs |= ~np.isclose(other.decision if other.chance is None else other.chance, chance)
    yield _table(np.flatnonzero(differs), GROUP_RULE, names[differs], np.nan)


def _in_group(rows: Rows, code: int) -> Rows:
    """Everyone in one group. As `code` counts up, each group and each side gets its turn."""

    def codes(names: tuple[str, ...]) -> Array:
        return np.full(len(rows), code if code == UNKNOWN else code % len(names))

    side = np.full(len(rows), NEITHER if code == UNKNOWN else code % 2, np.int8)
    groupings = tuple(replace(each, codes=codes(each.names), side=side) for each in rows.groupings)
    return replace(rows, group=codes(rows.group_names), side=side, groupings=groupings)


def _by_batch(encoder: Encoder, scorers: list[Predictor], rows: Rows, new: Any) -> Iterator[_Batch]:
    scorer, innermost = scorers[0], scorers[-1]
    column = innermost.column if isinstance(innermost, ExistingPrediction) else None
    model = encoder.reader.models.get(column) if column else None
    if column and not model:
        # What lies behind a column of scores is unknown, so it is the only reason.
        scores = _output(scorer.predict(rows))[:, None]
        yield _Batch(np.arange(len(rows)), rows.table[[column]], scores, 0.0)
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

        yield _Batch(
            positions, shown.iloc[: len(positions)], *_parts(scorers, swaps, len(positions))
        )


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
