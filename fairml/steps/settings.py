"""An estimator's settings by label and by column, in the terms of the encoded rows."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairml.data.values import key_of
from fairml.errors import FairMLError
from fairml.names import fold, listed, quoted
from fairml.rows import Feature
from fairml.spec import ByColumn, ByLabel, Step

# The code of each value of the label.
LabelCodes = Mapping[Any, int]


def encoded_settings(step: Step, labels: LabelCodes, columns: Sequence[Feature]) -> dict[str, Any]:
    settings = dict(step.arguments)
    for name, value in step.arguments.items():
        if isinstance(value, ByLabel):
            settings[name] = _by_code(f"{name} of {step.name}", value, labels)
        elif isinstance(value, ByColumn):
            settings[name] = _by_feature(f"{name} of {step.name}", value, columns)
    return settings


def _by_code(setting: str, given: ByLabel, labels: LabelCodes) -> dict[int, float]:
    code_of = {key_of(value): code for value, code in labels.items()}
    weights: dict[int, float] = {}
    for value, weight in given.values.items():
        if (code := code_of.get(key_of(value))) is None:
            raise FairMLError(
                f"{setting} names {quoted(str(value))}, which is no value of the label. "
                f"It can name {listed(list(map(str, labels)))}."
            )
        if weights.setdefault(code, weight) != weight:
            raise FairMLError(
                f"{setting} gives {quoted(str(value))} another weight than a value with the same "
                "outcome. Give them one."
            )
    return dict.fromkeys(labels.values(), 1.0) | weights


def _by_feature(setting: str, given: ByColumn, columns: Sequence[Feature]) -> tuple[float, ...]:
    values: list[float] = [0] * len(columns)
    for name, value in given.values.items():
        found = [i for i, each in enumerate(columns) if fold(each.source) == fold(name)]
        if len(found) != 1 or columns[found[0]].name != columns[found[0]].source:
            raise FairMLError(
                f"{setting} names {quoted(name)}, which does not reach the classifier as one "
                "numeric feature."
            )
        values[found[0]] = int(value) if value == int(value) else value
    return tuple(values)
