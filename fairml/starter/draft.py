"""Tries the answers on the data, and settles what the model must add so that it runs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fairml.data import Data, label_leaks, load, load_for, split
from fairml.data.placeholders import placeholders_in
from fairml.data.values import is_number, key_of
from fairml.errors import FairMLError
from fairml.names import listed, quoted
from fairml.reading.layout import FEW_VALUES
from fairml.spec import (
    Audit,
    Condition,
    Dataset,
    Decisions,
    Label,
    Over,
    SmallGroups,
    Source,
    Split,
    Text,
)
from fairml.spec.dataset import DEFAULT_SPLIT
from fairml.starter.answers import Answers
from fairml.starter.left_out import small_groups, uneven_decisions
from fairml.starter.patterns import find_dates, periods_for
from fairml.starter.profile import Profile
from fairml.starter.suspects import Suspects, find_suspects

UNWANTED = "These are not to be learnt from."
IDENTIFIERS = "Identifiers and free text tell rows apart and predict nothing."
UNUSABLE = "Dates, empty columns and text with too many values make no features as they stand."
COPIES = "Each of these is a protected column under another name."
TELLING = "Each of these alone nearly gives the label. Keep one only if it is known beforehand."


@dataclass(frozen=True, kw_only=True)
class Draft:
    dataset: Dataset
    answers: Answers
    ignore_below: SmallGroups | None
    # Why the rows without a decision are not left out unasked.
    uneven_decisions: str | None = None
    # The dropped columns, by the reason for dropping them.
    drops: dict[str, list[str]] = field(default_factory=dict)
    maybe_categorical: Sequence[str] = ()
    # What an audit could be followed by, over time.
    periods: Over | None = None
    # The share of the rarest class, and the standard deviation of a continuous label.
    rarest_share: float = 1
    spread: float = 0

    @property
    def remarks(self) -> Iterator[str]:
        """What was taken for granted, and changes who is counted."""
        dataset, label = self.dataset, self.dataset.label
        if dataset.frequency:
            yield f"Each line stands for as many people as {quoted(dataset.frequency)} says."
        if label and label.out_of:
            total = " + ".join(map(quoted, self.answers.summed or [label.out_of]))
            yield f"{quoted(label.column)} counts the favoured people, out of {total}."
        for column, markers in dataset.missing_in.items():
            yield f"In {quoted(column)}, {listed(markers)} counts as no outcome."
        for column in dataset.filtered_on:
            if self.uneven_decisions:
                yield f"{self.uneven_decisions} Settle that in the model before you run it."
            else:
                yield f"Rows with no decision in {quoted(column)} are left out."


def draft(
    source: Source,
    missing: Sequence[str],
    profile: Profile,
    answers: Answers,
    known_beforehand: Callable[[Suspects], Sequence[str]],
) -> Draft:
    dataset = _dataset(source, missing, profile, answers)
    roles = [one.column for one in (answers.label, answers.prediction, *answers.protected) if one]
    total = answers.label.out_of if answers.label else None
    roles += filter(None, [answers.frequency, total, answers.unit])
    roles += answers.texts
    if twice := [name for name in roles if roles.count(name) > 1]:
        raise FairMLError(f"{quoted(twice[0])} is given two roles. A column can have one.")
    if answers.stages:
        return _experiment(dataset, profile, answers, roles, known_beforehand)
    audit = Audit(
        name="",
        dataset=dataset,
        protect=[(one.column,) for one in answers.protected],
        metrics=(),
        predictions=[answers.prediction] if answers.prediction else [],
        controls=answers.controls,
        over=answers.over,
    )
    ignored, uneven = small_groups(load_for(audit, features=False), answers.prediction), None
    for decided in dataset.filtered_on:
        everyone = replace(audit, dataset=replace(dataset, keep=None))
        uneven = uneven_decisions(load_for(everyone, features=False), decided)
    return Draft(
        dataset=dataset,
        answers=answers,
        ignore_below=ignored,
        uneven_decisions=uneven,
        periods=next(map(periods_for, find_dates(profile)), None),
    )


def _dataset(source: Source, missing: Sequence[str], profile: Profile, answers: Answers) -> Dataset:
    pending = {}
    outcomes: list[Label | Decisions | None] = [answers.label, answers.prediction]
    for outcome in filter(None, outcomes):
        column, test = profile.column(outcome.column).data, outcome.favorable
        named = set(map(key_of, test.named)) if isinstance(test, Condition) else set()
        if column is not None and (found := placeholders_in(column, named, outcome=True)):
            pending[outcome.column] = found
    dataset = Dataset(
        name=profile.path.name.partition(".")[0],
        sources=[source],
        columns=profile.given_names,
        missing=missing,
        missing_in=pending,
        label=answers.label,
        protected=answers.protected,
        frequency=answers.frequency,
        unit=answers.unit,
        texts=[Text(name) for name in answers.texts],
        split=Split(*DEFAULT_SPLIT.stages, order="stratified"),
    )
    if answers.label and (parts := list(answers.summed)):
        total = str(answers.label.out_of)
        dataset = replace(
            dataset,
            prepare=lambda table: table.assign(**{total: table[parts].sum(axis=1, skipna=False)}),
            derived={total: parts},
            numbers=parts,
        )
    decided = answers.prediction and answers.prediction.column
    if decided and (decided in pending or profile.column(decided).missing):
        dataset = replace(dataset, keep=lambda table: table[decided].notna(), filtered_on=[decided])
    return dataset


def _experiment(
    dataset: Dataset,
    profile: Profile,
    answers: Answers,
    roles: Sequence[str],
    known_beforehand: Callable[[Suspects], Sequence[str]],
) -> Draft:
    taken = {*roles, *answers.drop, *answers.keep}
    others = [column for column in profile.columns if column.name not in taken]
    drops = {UNWANTED: list(answers.drop)}
    counted = dataset.frequency or (dataset.label and dataset.label.out_of)
    unread = (
        c for c in others if c.kind in ("identifier", "prose") and (c.names_rows or not counted)
    )
    drops[IDENTIFIERS] = [column.name for column in unread]
    drops |= {column.fault: [column.name] for column in others if column.fault}
    data = load(replace(dataset, drop=[name for names in drops.values() for name in names]))
    used = {feature.partition("[")[0] for feature in data.features} | set(data.features)
    unused = [name for name in data.roles.features if name not in used]
    drops[UNUSABLE] = [name for name in unused if name not in data.copies]
    drops[COPIES] = [name for name in unused if name in data.copies]
    leaks = label_leaks(data)
    drops[TELLING] = [name for name in leaks if name not in answers.keep]
    features = [name for name in data.features if name not in drops[TELLING]]
    if not features:
        raise FairMLError(
            f"{profile.path} has no column left to predict the label from. "
            "To audit the file as it is, use --stages none."
        )
    plain = set(data.roles.features) - {*answers.texts, *answers.keep}
    # A line that stands for many people would let the quick model see its own test rows.
    if not counted and (found := find_suspects(data, [n for n in features if n in plain])):
        kept = known_beforehand(found)
        reason = f"These may be recorded after the outcome. {found.evidence} "
        reason += "Keep those that are known beforehand."
        drops[reason] = [name for name in found.columns if name not in kept]
    drops = {reason: names for reason, names in drops.items() if names}
    dropped = {name for names in drops.values() for name in names}
    data = replace(data, features=tuple(name for name in features if name not in dropped))
    ignored = small_groups(data)
    split(data, 0, [(one.column,) for one in answers.protected], ignored)
    assert data.label is not None
    label = data.label[data.labelled]
    return Draft(
        dataset=replace(dataset, reveal=[name for name in leaks if name in answers.keep]),
        answers=answers,
        ignore_below=ignored,
        drops=drops,
        maybe_categorical=_coded(data),
        rarest_share=np.bincount(label).min() / len(label) if data.classes else 1,
        spread=float(label.std()),
    )


def _coded(data: Data) -> list[str]:
    """The number features that have so few whole values that they may be categories."""
    numbers = (name for name in data.features if is_number(data.table[name]))
    values = ((name, data.table[name].dropna().unique()) for name in numbers)
    return [name for name, seen in values if 2 < len(seen) <= FEW_VALUES and not (seen % 1).any()]
