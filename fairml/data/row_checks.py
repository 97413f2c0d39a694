"""What one row can show to be wrong. Each check yields its findings as sentences."""

from collections.abc import Iterator, Sequence

import pandas as pd

from fairml.data.expressions import ValueTest
from fairml.data.origins import Origins
from fairml.data.preparing import Prepared
from fairml.data.values import column_of, in_model
from fairml.names import quoted
from fairml.rows import Array
from fairml.spec import Condition


def unsettled_blanks(
    verdicts: pd.Series, prepared: Prepared, excluding: Sequence[str], origins: Origins, clause: str
) -> Iterator[str]:
    """A blank that `!=` or `not in` leaves undecided would be set aside with what it excludes."""
    undecided = verdicts.isna().to_numpy()
    for name in excluding if undecided.any() else ():
        if (blank := undecided & column_of(prepared.table, name).isna().to_numpy()).any():
            yield (
                f"{origins.place(int(blank.argmax()))}, column {quoted(name)}: the value is blank, "
                f"and `{clause}` does not say whether a blank differs from what it excludes. To "
                f"keep such rows, add `or {in_model(name)} is missing` to that test. To leave them "
                f"out, add `and {in_model(name)} is not missing`."
            )


def unknown_outcomes(
    prepared: Prepared,
    name: str,
    favorable: object,
    rows: Array,
    filters: Sequence[ValueTest],
    origins: Origins,
) -> Iterator[str]:
    """A label or decision that is not known would count as an unfavourable one."""
    conditions = [favorable] if isinstance(favorable, Condition) else []
    known, words = prepared.known(name, conditions, filters, outcome=True)
    if not words:
        return
    lost = rows & (known.isna() & column_of(prepared.written, name).notna()).to_numpy()
    label = prepared.dataset.label
    for source, word in words:
        if (faulty := lost & (source == word).to_numpy()).any():
            column = str(source.name)
            fix = f"where {in_model(column)} != {quoted(word)}"
            if label and name == label.column and column in prepared.stored:
                fix = f"missing {quoted(word)} in {in_model(column)}"
            yield (
                f"{origins.place(int(faulty.argmax()))}, column {quoted(column)}: {quoted(word)} "
                "says that the outcome is not known, and it would count as one. To treat it as "
                f"none, write: {fix}. If it is an outcome, name it in a `derive` or in "
                f"`favorable`, as in favorable != {quoted(word)}."
            )
