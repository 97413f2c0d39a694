"""Refuses a table of counts whose `Total` or `All` lines count the other lines' people again."""

import pandas as pd
import pyarrow as pa

from fairml.errors import FairMLError
from fairml.names import fold, quoted
from fairml.reading.table import Table, is_string
from fairml.reading.totals import names_a_margin
from fairml.spec.dataset import Dataset

_HEAD_ROWS = 20_000
# Published counts may be rounded, or withheld where they are small.
_TOLERANCE = 0.02


def refuse_margins(dataset: Dataset, table: Table) -> None:
    """Any column may hold the mark, also one that the study does not read."""
    label = dataset.label
    counted = label.column if label and label.out_of else dataset.frequency
    if counted is None or not table.has(counted):
        return
    names = [name for name in table.columns if len(table.positions(name)) == 1]
    head = table.head(list(dict.fromkeys([counted, *names])), _HEAD_ROWS).columns
    written = head[counted].to_pandas().astype(str)
    counts = pd.to_numeric(written.str.replace(r"[,\s]", "", regex=True), errors="coerce")
    texts = {
        name: head[name].to_pandas().astype(object)
        for name in names
        if is_string(head[name].type) or pa.types.is_dictionary(head[name].type)
    }
    marks = pd.DataFrame(
        {
            name: cells.isin([cell for cell in cells.dropna().unique() if names_a_margin(cell)])
            for name, cells in texts.items()
        }
    )
    # The model has its own say about the columns that a `where` reads.
    filtered = {fold(name) for name in dataset.filtered_on}
    for name in reversed(list(dataset.derived)):
        if fold(name) in filtered:
            filtered |= set(map(fold, dataset.derived[name]))
    settled = [name for name in marks if fold(name) in filtered]
    left = ~marks[settled].any(axis=1)
    for name in marks:
        marked = marks[name] & left
        if not marked.any() or texts[name][~marks[name]].nunique() < 2:
            continue
        # A grand total is marked in every column, and the other margins in one each.
        others = counts[~marks.any(axis=1)].sum()
        sums = counts[marked].sum(), counts[marked & (marks.sum(axis=1) == 1)].sum()
        if others and any(abs(total - others) <= _TOLERANCE * others for total in sums):
            row = int(marked.argmax())
            mark = texts[name][row]
            raise FairMLError(
                f"{table.place(row)}, column {quoted(name)}: the lines marked {quoted(mark)} add "
                "up the others, so everyone would count twice. Delete them, or leave them out: "
                f"where `{name}` != {quoted(mark)}."
            )
