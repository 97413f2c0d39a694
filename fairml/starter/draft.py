"""Tries the answers on the data, and settles what the model must add so that it runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairml.data import Data, Dataset, Protected, Split, load, split
from fairml.data.values import count_codes, is_number
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading import Source
from fairml.reading.layout import FEW_VALUES
from fairml.spec.clauses import SmallGroups
from fairml.spec.dataset import DEFAULT_SPLIT
from fairml.starter.answers import Answers
from fairml.starter.profile import Profile, telling_features

SMALL_GROUP = 30

IDENTIFIERS = "Identifiers and free text tell rows apart and predict nothing."
UNUSABLE = "Dates, empty columns and text with too many values make no features as they stand."
TELLING = "Each of these alone nearly gives the label. Keep one only if it is known beforehand."


@dataclass(frozen=True)
class Draft:
    dataset: Dataset
    answers: Answers
    # The dropped columns, by the reason for dropping them.
    drops: dict[str, list[str]]
    ignore_below: SmallGroups | None
    maybe_categorical: Sequence[str] = ()


def draft(
    source: Source,
    missing: Sequence[str],
    profile: Profile,
    answers: Answers,
) -> Draft:
    dataset = Dataset(
        name=profile.path.name.partition(".")[0],
        sources=[source],
        columns=profile.given_names,
        missing=missing,
        label=answers.label,
        protected=answers.protected,
        split=Split(*DEFAULT_SPLIT.stages, order="stratified"),
    )
    roles = [one.column for one in (answers.label, answers.prediction, *answers.protected) if one]
    if twice := [name for name in roles if roles.count(name) > 1]:
        raise FairMLError(f"{quoted(twice[0])} is given two roles. A column can have one.")
    if not answers.stages:
        data = load(dataset, roles)
        if answers.prediction and answers.prediction.favorable:
            data.passes(answers.prediction.column, answers.prediction.favorable)
        small = _has_small_groups(data, answers.protected, SMALL_GROUP)
        return Draft(dataset, answers, {}, SmallGroups(rows=SMALL_GROUP) if small else None)
    others = [column for column in profile.columns if column.name not in roles]
    drops = {IDENTIFIERS: [column.name for column in others if column.kind == "identifier"]}
    drops |= {column.fault: [column.name] for column in others if column.fault}
    data = load(replace(dataset, drop=[name for names in drops.values() for name in names]))
    used = {feature.partition("[")[0] for feature in data.features} | set(data.features)
    drops[UNUSABLE] = [name for name in data.roles.features if name not in used]
    drops[TELLING] = telling_features(data)
    if len(drops[TELLING]) == len(data.features):
        raise FairMLError(
            f"{profile.path} has no column left to predict the label from. "
            "To audit the file as it is, use --stages none."
        )
    # A share, since a number of rows would apply to each part and set aside far larger groups.
    share = float(f"{SMALL_GROUP / len(data):.1g}")
    small = _has_small_groups(data, answers.protected[:1], share * len(data))
    ignored = SmallGroups(share=share) if small else None
    split(data, 0, [(answers.protected[0].column,)], ignored)
    drops = {reason: names for reason, names in drops.items() if names}
    coded = [name for name in _coded(data) if name not in drops.get(TELLING, ())]
    return Draft(dataset, answers, drops, ignored, coded)


def _has_small_groups(data: Data, judged: Sequence[Protected], least: float) -> bool:
    """Whether some groups are under `least` rows, and a comparison is left without them."""
    found = False
    for protected in judged:
        grouping = data.grouping((protected.column,))
        large = count_codes(grouping.codes, len(grouping.names)) >= least
        if len(set(np.flatnonzero(large) if grouping.sides is None else grouping.sides[large])) < 2:
            return False
        found |= not large.all()
    return found


def _coded(data: Data) -> list[str]:
    """The number features that have so few whole values that they may be categories."""
    numbers = (name for name in data.features if is_number(data.table[name]))
    values = ((name, data.table[name].dropna().unique()) for name in numbers)
    return [name for name, seen in values if 2 < len(seen) <= FEW_VALUES and not (seen % 1).any()]
