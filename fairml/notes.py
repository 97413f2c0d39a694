"""What methods and analyses tell the reader, besides their predictions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from fairml.predictors import Prediction, Predictor
from fairml.results import Conflict, TradeOffPoint
from fairml.rows import Rows

if TYPE_CHECKING:
    from fairml.models import FittedModel


@dataclass(frozen=True, eq=False)
class Table:
    """A titled table for the report. `bars` names a number column to draw as bars."""

    title: str
    frame: pd.DataFrame
    text: str = ""
    bars: str | None = None
    # For a report that draws some tables in a way of their own: "gap_drivers".
    kind: str | None = None


@dataclass
class Notes:
    """What one step of a chain left behind."""

    stage: str = ""
    # Sentences shown wherever the variant is, by code.
    flags: dict[str, str] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    # Row-level listings by name. Each becomes a CSV file, and never enters the report.
    listings: dict[str, pd.DataFrame] = field(default_factory=dict)
    trade_off: list[TradeOffPoint] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    # Whether the method looked at what the study asks for, so that its fit depends on that.
    read_goal: bool = False
    read_threshold: bool = False


@dataclass(frozen=True, eq=False)
class Subject:
    """What an analysis looks at: labelled held-out rows and the decisions made on them."""

    rows: Rows
    prediction: Prediction
    # These three are absent in an audit.
    train: Rows | None = None
    predictor: Predictor | None = None
    # Turns a table shaped like `rows.table` into rows for `predictor`.
    encode: Callable[[pd.DataFrame], Rows] | None = None
    # Where the decisions are those of a `model`: that model, and its input for `rows`.
    model: "FittedModel | None" = None
    raw: pd.DataFrame | None = None
    # Where some rows have no label: the same for all rows, which selection rates are about.
    everyone: "Subject | None" = None
