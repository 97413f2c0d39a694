"""The earlier way to stream, until audits use `stream`."""

from dataclasses import dataclass
from typing import Any

from fairml.data import loading
from fairml.data.batches import read_streamed, streamed_schema
from fairml.data.census import Census
from fairml.data.purpose import Purpose
from fairml.data.selecting import count_people, select
from fairml.data.values import loosely as loosely


class Ledger(Census):
    @classmethod
    def merged(cls, ledgers: Any) -> Any:
        return cls.total(ledgers)

    def check(self, dataset: Any) -> None:
        loading.refuse(loading.faults_in_values(self, dataset, Purpose(), "The file"))
        loading.refuse(loading.faults_in_people(self, dataset, Purpose()))


@dataclass
class FileTask:
    table: Any
    given: Any

    @property
    def file(self) -> Any:
        return self.table.files[0]

    def batches(self, ledger: Any) -> Any:
        ledger.files += self.table.files
        for batch in read_streamed(self.given[0], self.given[3], self.table):
            data = select(batch, *self.given)
            ledger.update(data.census)
            ledger.update(count_people(data, self.given[1]))
            yield data


def file_tasks(dataset: Any, columns: Any = ()) -> list[FileTask]:
    purpose = Purpose(columns=columns, features=False)
    dataset, tables, roles = loading.opened(dataset, purpose)
    schema = streamed_schema(dataset, roles, tables)
    return [FileTask(table, (dataset, purpose, roles, schema)) for table in tables]
