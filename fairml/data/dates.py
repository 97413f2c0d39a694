"""Turns the cells of a date column into days."""

import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fairml.data.numbers import encoded, first_row
from fairml.data.values import DAY_ZERO, days_of, recode
from fairml.names import fold, quoted, tidy
from fairml.reading.numbers import MISSING_MARKERS
from fairml.reading.table import ArrowBatch
from fairml.rows import Array

_TIME = r"(?P<time>(,? |t)\d{1,2}:\d\d.{0,22})?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d{1,2}\1\d{1,2}" + _TIME)
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)" + _TIME)
_WORDED = re.compile(
    rf"([a-z]{{3,9}},? )?(\d{{1,2}}[a-z.]{{0,2}}[- ]{_MONTH}|{_MONTH} \d{{1,2}}[a-z]{{0,2}})"
    rf",?[- ](?P<year>\d{{4}}|\d\d){_TIME}"
)
_COMPACT = re.compile(r"(19|20)\d{6}")
# Spreadsheets' day numbers from 1927 on. Smaller numbers are more likely years.
_SERIAL = re.compile(r"[1-7]\d{4}(\.\d+)?")


def looks_like_date(key: str) -> bool:
    return any(form.fullmatch(key) for form in (_YEAR_FIRST, _YEAR_LAST, _WORDED))


@dataclass
class DateReader:
    """It reads one column of one table, and remembers whether the day comes first."""

    name: str
    order: str | None
    markers: Collection[str]

    def read(self, batch: ArrowBatch) -> Array:
        days = self._days(batch)
        # A marker such as 9999-12-31 is itself a date, however a cell spells or stores it.
        dates = [_days(key, self.order) for key in self.markers if looks_like_date(key)]
        for day in filter(None, dates):
            days = np.where((days == day) | (np.floor(days) == day), np.nan, days)
        return days

    def _days(self, batch: ArrowBatch) -> Array:
        values = batch.columns[self.name]
        if not pa.types.is_temporal(values.type):
            values = values.cast(pa.string())
        try:
            moments = values.cast(pa.timestamp("us"), safe=False).to_numpy(zero_copy_only=False)
        except pa.ArrowException:
            return self._spelt(batch, values.cast(pa.string()))
        return (moments - DAY_ZERO.to_datetime64()) / np.timedelta64(1, "D")

    def _spelt(self, batch: ArrowBatch, values: pa.Array) -> Array:
        codes, dictionary = encoded(values)
        texts = dictionary.to_pylist()
        keys = {
            code: key
            for code, key in enumerate(map(fold, texts))
            if key not in MISSING_MARKERS and key not in self.markers
        }

        def refuse(faulty: list[int], problem: str) -> None:
            if (row := first_row(codes, faulty)) is not None:
                raise batch.error(row, self.name, f"{quoted(tidy(texts[codes[row]]))} {problem}")

        pairs = {code: found for code, key in keys.items() if (found := _YEAR_LAST.fullmatch(key))}
        certain = (
            "dmy" if int(found[1]) > 12 else "mdy"
            for found in pairs.values()
            if max(int(found[1]), int(found[3])) > 12
        )
        order = self.order or next(certain, None)
        if order is None:
            refuse(
                [code for code, found in pairs.items() if int(found[1]) != int(found[3])],
                "may have its day or its month first. "
                'Say which, as in source "…"(date_order = "dmy") or "mdy".',
            )
        else:
            self.order = order
        days = {code: _days(key, order) for code, key in keys.items()}
        refuse(
            [code for code, day in days.items() if day is None],
            "is not a date with a four-digit year"
            + {"dmy": " and its day first", "mdy": " and its month first", None: ""}[order]
            + ". Correct it, or declare it with `missing`.",
        )
        return recode(codes, [days.get(c, np.nan) for c in range(len(texts))], np.nan, np.float64)


def _days(key: str, order: str | None) -> float | None:
    if _SERIAL.fullmatch(key):
        return float(key)
    if found := _YEAR_LAST.fullmatch(key):
        day, month = (found[1], found[3]) if order == "dmy" else (found[3], found[1])
        key = f"{found[4]}-{month}-{day}{found['time'] or ''}"
    worded = _WORDED.fullmatch(key)
    if _YEAR_FIRST.fullmatch(key):
        # The parser would take a month over 12 for the day.
        if int(re.split(r"[-/.]", key)[1]) > 12:
            return None
    elif not _COMPACT.fullmatch(key) and not (worded and len(worded["year"]) == 4):
        return None
    return _parsed(key)


def _parsed(key: str) -> float | None:
    from dateutil.parser import parse

    try:
        with warnings.catch_warnings(action="error"):
            return days_of(parse(key.upper()))
    except (ValueError, OverflowError, Warning):
        return None
