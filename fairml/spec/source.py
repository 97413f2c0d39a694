"""Where a dataset's rows come from."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Literal

PartName = Literal["train", "validation", "test"]


@dataclass(frozen=True)
class Source:
    """A path, glob or URL. Options left out are worked out from the file each time it is read."""

    location: str | Path
    _: KW_ONLY
    part: PartName | None = None
    skip: int | None = None
    separator: str | None = None
    decimal: str | None = None
    # "dmy" or "mdy", for dates such as 01/02/2024.
    date_order: str | None = None
    encoding: str | None = None
    # A name, or a position from 1.
    sheet: str | int | None = None
    sha256: str | None = None
    # The key by which this file's columns are added to the rows of the other sources.
    join_on: str | None = None
