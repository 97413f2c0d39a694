"""Opens the tables that sources name."""

from collections.abc import Hashable, Sequence

from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.download import fetch
from fairml.reading.extended import JoinedTable, Lookup
from fairml.reading.file_table import FileTable
from fairml.reading.files import File, partitions
from fairml.reading.table import Table
from fairml.spec.source import Source

# So many varied rows are not the same in two files by chance.
_COMPARED_ROWS = 50


def open_source(
    source: Source, header: Sequence[str] = (), keep_empty: bool = False
) -> list[FileTable]:
    """A table for each file. `header` names the columns of files that do not."""
    tables = []
    for file in fetch(source):
        if file.path.is_dir():
            found = partitions(file.path).items()
            tables += [FileTable(File(path), source, (), values) for path, values in found]
        else:
            tables.append(FileTable(file, source, header, keep_empty=keep_empty))
    return tables


def joined_with(tables: Sequence[Table], source: Source) -> list[Table]:
    """The tables with the columns of a source that has `join_on`."""
    key = str(source.join_on)
    lookup = Lookup(open_source(source), key)
    for table in (*tables, *lookup.tables):
        table.positions(key)
    return [JoinedTable(table, lookup) for table in tables]


def refuse_copies(tables: Sequence[FileTable], dataset: str) -> None:
    """A pattern may match a second download of a file, or a later export of the same rows."""
    alike: dict[Hashable, list[FileTable]] = {}
    for table in tables if len(tables) > 1 else ():
        rows = tuple(tuple(map(str.strip, row)) for row in table.layout.sample[:_COMPARED_ROWS])
        varied = len(rows) == _COMPARED_ROWS and len(set(rows)) * 2 > len(rows)
        for other in alike.setdefault(rows, []) if rows else ():
            if (same := other.identity == table.identity) or varied:
                raise _copy(other, table, dataset, same)
        alike.setdefault(rows, []).append(table)


def _copy(first: FileTable, second: FileTable, dataset: str, same: bool) -> FairMLError:
    start = f"The dataset {quoted(dataset)} reads {first.name}"
    harm = "would count twice, and could be both trained and tested on."
    if first.file.path.samefile(second.file.path) and first.layout.sheet == second.layout.sheet:
        return FairMLError(f"{start} twice, so each of its rows {harm} Name it once.")
    what = "is a copy of it" if same else f"begins with the same {_COMPARED_ROWS} rows"
    return FairMLError(
        f"{start} and {second.name}, which {what}. Those people {harm} "
        "Delete one of the files, or narrow the `source`."
    )
