"""Tries the answers on the data, and settles what the model must add so that it runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairml.errors import FairMLError
from fairml.runtime.data import Data, Dataset, Split, load, split
from fairml.runtime.data.dataset import DEFAULT_SPLIT
from fairml.runtime.data.values import count_codes
from fairml.runtime.study import SmallGroups
from fairml.sources import Source
from fairml.sources.names import quoted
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
    ignore_small_groups: bool


def draft(
    source: Source,
    columns: Sequence[str],
    missing: Sequence[str],
    profile: Profile,
    answers: Answers,
) -> Draft:
    dataset = Dataset(
        name=profile.path.name.partition(".")[0],
        sources=[source],
        columns=columns,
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
        return Draft(dataset, answers, {}, _has_small_groups(data))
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
    small = _has_small_groups(data)
    first = (answers.protected[0].column,)
    split(data, 0, [first], SmallGroups(rows=SMALL_GROUP) if small else None)
    return Draft(dataset, answers, {why: names for why, names in drops.items() if names}, small)


def _has_small_groups(data: Data) -> bool:
    """Whether some are too small to judge, while two or more are not."""
    groupings = [data.grouping((one.column,)) for one in data.dataset.protected]
    sizes = [count_codes(grouping.codes, len(grouping.names)) for grouping in groupings]
    large = [int((counts >= SMALL_GROUP).sum()) for counts in sizes]
    return min(large) >= 2 and sum(large) < sum(map(len, sizes))
