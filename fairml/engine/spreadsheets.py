"""Tables as CSV files that a spreadsheet opens without running anything."""

import csv
import io
import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from fairml.data import Data

# Without the byte order mark Excel misreads every letter outside ASCII.
ENCODING = "utf-8-sig"
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
MAY_BE_FORMULA = r"^[^0-9A-Za-z]"
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    safe = frame.rename(columns=_as_text)
    for position, kind in enumerate(safe.dtypes):
        if pd.api.types.is_numeric_dtype(kind) or pd.api.types.is_datetime64_dtype(kind):
            continue
        column = safe.iloc[:, position]
        # Most text columns hold no formula, and one vectorised pass shows it.
        if not isinstance(kind, pd.StringDtype) or column.str.contains(MAY_BE_FORMULA).any():
            safe.isetitem(position, column.astype(object).map(_as_text))
    return safe.to_csv(index=False).encode(ENCODING)


def records_csv(records: Sequence[Mapping[str, Any]]) -> bytes:
    names = list({name: None for record in records for name in record})
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=os.linesep)
    writer.writerow(names)
    writer.writerows([_as_text(record.get(name)) for name in names] for record in records)
    return text.getvalue().encode(ENCODING)


def listing_files(
    listings: Mapping[tuple[str, str], pd.DataFrame], data: "Data"
) -> dict[str, bytes]:
    """One file for each kind of listing. A row names its variant and its place in the data."""
    by_name: dict[str, list[pd.DataFrame]] = {}
    for (name, variant), listing in listings.items():
        places = [data.place(position) for position in listing.index]
        lead = pd.DataFrame({"variant": variant, "place": places}, index=range(len(places)))
        rest = listing.reset_index(drop=True).rename(columns={c: f"{c}_" for c in lead})
        by_name.setdefault(name, []).append(pd.concat([lead, rest], axis=1))
    return {name: csv_bytes(pd.concat(frames)) for name, frames in by_name.items()}


def _as_text(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and FORMULA.match(value) and not NUMBER.fullmatch(value):
        return f"'{value}"
    return value
