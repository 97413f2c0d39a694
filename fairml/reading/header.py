"""Finds the header among the titles and notes that exports put above a table."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fairml.errors import FairMLError
from fairml.names import fold, tidy
from fairml.reading.delimited import Record, is_blank
from fairml.reading.numbers import is_number, is_word

MOST_TITLE_ROWS = 30


def find_header(records: Sequence[Record]) -> int:
    """The position of the first record that is as full as the rows under it."""
    rows = [cells for _, cells in records]
    filled = [position for position, cells in enumerate(rows) if not is_blank(cells)]
    counts = sorted(_filled(rows[position]) for position in filled)
    usual = counts[len(counts) * 3 // 4]
    # An index column, and a few more in a wide table, may go without a name.
    enough = usual if usual <= 2 else max(2, usual * 3 // 4)
    leading = [p for p in filled[:MOST_TITLE_ROWS] if _filled(rows[p]) >= enough] or filled[:1]
    first = leading[0]
    if usual == 2 and first > 0 and _names_all_but_index(rows[first - 1], rows[first]):
        return first - 1
    # Notes can be as full as a narrow table. Names then stand lower, over the number columns.
    numeric = _number_columns([rows[p] for p in filled[len(filled) // 2 :]])
    for position in leading[1:]:
        above, cells = rows[position - 1], rows[position]
        set_apart = is_blank(above) or _filled(above) < _filled(cells)
        if not _heads(cells, numeric) or _folded(cells) == _folded(rows[first]):
            continue
        notes = not any(_looks_like_data(rows[p], numeric, cells) for p in range(first, position))
        if set_apart and notes and all(map(is_word, filter(str.strip, cells))):
            return position
    return first


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _folded(cells: Sequence[str]) -> list[str]:
    return [fold(cell) for cell in cells]


def _names_all_but_index(cells: Sequence[str], below: Sequence[str]) -> bool:
    return len(cells) == 2 and not cells[0].strip() and is_word(cells[1]) and is_number(below[0])


def _number_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    some = rows[:10]
    numbers = Counter(i for row in some for i, cell in enumerate(row[:50]) if is_number(cell))
    return [column for column, count in numbers.items() if count * 2 > len(some)]


def _heads(cells: Sequence[str], numeric: Sequence[int]) -> bool:
    """Whether a row has words over all the number columns."""
    over = [cells[column] for column in numeric if column < len(cells) and cells[column].strip()]
    return bool(over) and all(map(is_word, over))


def _looks_like_data(cells: Sequence[str], numeric: Sequence[int], header: Sequence[str]) -> bool:
    full = len(cells) == len(header) and not cells[0].rstrip().endswith(":")
    return full and any(is_number(cells[column]) for column in numeric if column < len(cells))


def header_names(cells: Sequence[str]) -> tuple[str, ...]:
    return tuple(tidy(cell) or f"column {position}" for position, cell in enumerate(cells, 1))


def first_data_row(path: Path, records: Sequence[Record], columns: Sequence[str]) -> int:
    """The position of the first record of data, in a file whose columns the model names."""
    rows = [cells for _, cells in records]
    least = min(2, len(columns))
    first = next((p for p, row in enumerate(rows) if len(row) >= least and not is_blank(row)), 0)
    if _folded(rows[first])[: len(columns)] == _folded(columns):
        return first + 1
    below = rows[first + 1 :]
    recurs = any(
        a.strip() and a == b for row in below for a, b in zip(rows[first], row, strict=False)
    )
    if not recurs and _heads(rows[first], _number_columns(below)):
        line = records[first][0]
        raise FairMLError(
            f"{path}, line {line} looks like a header, but the model gives `columns`. "
            f'Remove that clause, or leave the line out with source "…"(skip = {line}).'
        )
    return first
