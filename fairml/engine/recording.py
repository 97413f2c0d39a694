"""The records of one variant in one round."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from fairml.engine.details import detail_table
from fairml.fits.fitting import Fit
from fairml.fits.variants import Variant
from fairml.measure import Measured
from fairml.notes import Notes
from fairml.predictors import Prediction
from fairml.results import DetailRecord, Tables, VariantRecord, empty_tables, flag, keys_of


@dataclass(eq=False)
class Judged:
    """A variant at one setting of the threshold, or its training labels."""

    variant: Variant
    record: VariantRecord
    # Its own records, the one above included.
    tables: Tables = field(default_factory=empty_tables)
    # By split.
    predictions: Mapping[str, Prediction] = field(default_factory=dict)
    measured: dict[str, Measured] = field(default_factory=dict)
    # Which of the variant's fits it is, and the cut-off that is applied to that fit's scores.
    fit_number: int = 0
    cutoff: float | None = None
    # Row-level listings by name.
    listings: dict[str, pd.DataFrame] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.tables["variants"].append(self.record)

    def note_status(self, fit: Fit | None) -> bool:
        """Whether there is a fit to measure."""
        if fit is None:
            self.record["status"] = "unsupported"
            self.record["reason"] = "This backend does not have the method."
        elif fit.failure:
            self.record["status"] = "failed"
            self.record["reason"] = fit.failure
        return self.record["status"] == "ok"

    def add_flags(self, notes: Iterable[Notes]) -> None:
        for left in notes:
            for code, sentence in left.flags.items():
                flag(self.record, code, sentence)

    def add_details(self, notes: Iterable[Notes]) -> None:
        keys, tables = keys_of(self.record), self.tables
        for left in notes:
            tables["details"] += [
                DetailRecord(**keys, split=None, **detail_table(table)) for table in left.tables
            ]
            tables["trade_offs"] += [{**keys, **point} for point in left.trade_off]
            tables["conflicts"] += [{**keys, **conflict} for conflict in left.conflicts]
            self.listings |= left.listings
