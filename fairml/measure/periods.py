"""The order of the periods of `over`, which says which one a requirement judges."""

import math
import re
from collections.abc import Mapping
from typing import Any

from fairml.errors import FairMLError
from fairml.names import listed, quoted
from fairml.spec.study import Study

_DIGITS = re.compile(r"\d+")


def in_order(names: Mapping[Any, str], study: Study) -> tuple[list[Any], Any]:
    """The periods' keys, that of the undated rows last, and the latest; None if there is none."""
    keys = sorted(key for key in names if key is not None)
    undated = [None] * (None in names)
    if undated and not keys and study.over:
        raise FairMLError(f"No row has a value of {quoted(study.over.column)}, which `over` reads.")
    if study.over is None or study.over.period or all(math.isfinite(key[0][0]) for key in keys):
        return keys + undated, keys[-1] if keys else None
    # Text such as "wave 9" or "2026-Q1" has an order. "March" and "03/2026" sort in a wrong one.
    numbers = {key: _DIGITS.findall(names[key]) for key in keys}
    alike = len({_DIGITS.sub("0", names[key].casefold()) for key in keys}) == 1
    if alike and all(len(each) < 2 or len(each[0]) == len("2026") for each in numbers.values()):
        keys.sort(key=lambda key: tuple(map(int, numbers[key])))
        return keys + undated, keys[-1]
    if study.requirements:
        column = study.over.column
        raise FairMLError(
            f"`require` judges the latest period, but the values of {quoted(column)} have no "
            f"order: {listed(names[key] for key in keys)}. Give a date, as in "
            f"`over month(applied)`, or number them with `derive`. To judge every one of them, "
            f"write the metric with `(within = {column})`."
        )
    return keys + undated, None
