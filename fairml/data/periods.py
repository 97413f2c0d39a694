"""The periods of `over`, as groups."""

import numpy as np
import pandas as pd

from fairml.data.groups import MOST_GROUPS, Grouping
from fairml.data.values import dates_of, distinct, is_date, is_number, numbers_of, recode
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.rows import UNKNOWN


def periods_of(column: pd.Series, period: str) -> Grouping:
    """Names such as 2026-W09, 2026-03, 2026-Q1 and 2026, which sort in time."""
    name = str(column.name)
    if not (is_date(column) or is_number(column)):
        raise FairMLError(f"`over {period}(...)` needs dates, and {quoted(name)} holds text.")
    codes, days = distinct(pd.Series(np.floor(numbers_of(column) + 1e-7)))
    names = [_name(day, period) for day in pd.DatetimeIndex(dates_of(np.array(days, float)))]
    place = {text: index for index, text in enumerate(sorted(set(names)))}
    if len(place) > MOST_GROUPS:
        raise FairMLError(
            f"{quoted(name)} spans more than {MOST_GROUPS:,} {period}s. Take a longer period, or "
            "leave the oldest rows out with `where`."
        )
    codes = recode(codes, [place[text] for text in names], UNKNOWN, np.intp)
    return Grouping(name, codes, tuple(place), None, tuple(((0.0, text),) for text in place))


def _name(day: pd.Timestamp, period: str) -> str:
    if period == "week":
        year, week, _ = day.isocalendar()
        return f"{year:04}-W{week:02}"
    within = {"month": f"-{day.month:02}", "quarter": f"-Q{day.quarter}", "year": ""}
    return f"{day.year:04}{within[period]}"
