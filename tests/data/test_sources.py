"""Several files in one dataset: joins, copies, and types that hold for all of them."""

import shutil

import openpyxl
import pandas as pd
import pytest

from fairml.data import load
from fairml.data.batches import open_tables, read_streamed, streamed_schema
from fairml.data.roles import Roles
from fairml.errors import FairMLError
from fairml.spec import Dataset, Protected, Source

DECISIONS = "id,hired\n1,yes\n2,no\n3,yes\n,no\n1,no\n"


@pytest.fixture
def join(write):
    def join(people, rows=DECISIONS, **clauses):
        sources = [Source(write(rows)), Source(write(people, "people.csv"), join_on="id")]
        return Dataset(name="d", sources=sources, **clauses)

    return join


def streamed(dataset, columns):
    tables = open_tables(dataset)
    roles = Roles.of(dataset, tables[0].columns, columns, features=False)
    schema = streamed_schema(dataset, roles, tables)
    return [batch for table in tables for batch in read_streamed(dataset, schema, table)]


def values(column):
    return [None if pd.isna(value) else value for value in column]


def test_a_join_keeps_every_row_and_counts_those_without_a_match(join):
    dataset = join("ID;sex;pay\n 2 ;f;1,5\n1.0;m;2.000\n;x;3\n;y;4\n9;f;5\n")
    (batch,) = streamed(dataset, ["hired", "sex", "pay"])
    assert values(batch.frame["sex"]) == ["m", "f", None, None, "m"]
    assert values(batch.frame["pay"]) == [2000, 1.5, None, None, 2000]
    assert batch.unmatched == {"people.csv": 2}
    assert values(batch.table.raw(["hired", "sex"])["sex"]) == ["m", "f", None, None, "m"]
    assert load(dataset).features == ("hired", "sex", "pay")


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ("id,sex\n1,f\n2,m\n1,m\n", r'people.csv, line 4, column "id": the key "1" .*line 2'),
        ("who,sex\n1,f\n", 'people.csv has no column "id"'),
        ("id,pay\n9,1\n2,2\n1,3\n3,tbd\n", 'people.csv, line 5, column "pay": "tbd"'),
        ("id,hired\n2,yes\n", r'rows.csv, line 3, column "hired": .*people.csv has a column'),
    ],
)
def test_faults_of_a_join_name_the_file_that_has_them(join, people, message):
    with pytest.raises(FairMLError, match=message):
        load(join(people))


def test_a_pattern_that_matches_a_copy_is_refused(write, tmp_path):
    rows = "id,g\n" + "".join(f"{n},a\n" for n in range(60))
    dataset = Dataset(name="d", sources=[Source(tmp_path / "export*.csv")])
    shutil.copy(write(rows, "export.csv"), tmp_path / "export (1).csv")
    with pytest.raises(FairMLError, match=r"export \(1\).csv and .*export.csv, which is a copy"):
        open_tables(dataset)
    write(rows.replace(",", ";") + "60;b\n", "export (1).csv")
    with pytest.raises(FairMLError, match="begins with the same 50 rows"):
        open_tables(dataset)


def test_files_that_are_alike_by_nature_are_no_copies(write, tmp_path):
    for month, content in enumerate(["", "", "f,no\n" * 70, "f,no\n" * 80]):
        write("sex,hired\n" + content, f"{month}.csv")
    assert len(load(Dataset(name="d", sources=[Source(tmp_path / "*.csv")]))) == 150


def test_a_sheet_has_one_identity_however_it_is_named(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    for sheet in (book.active, book.create_sheet("Later")):
        sheet.append(["g", "n"])
        sheet.append([sheet.title, 1])
    book.save(path)
    sources = [Source(path, sheet=sheet) for sheet in ("Later", "later ", 2, 1)]
    found = [open_tables(Dataset(name="d", sources=[source]))[0].identity for source in sources]
    assert found[0] == found[1] == found[2] != found[3]
    with pytest.raises(FairMLError, match="twice"):
        open_tables(Dataset(name="d", sources=sources[1:3]))


def test_streamed_types_come_from_every_file(write, tmp_path):
    write("g,n\n1,1\n2,1\n", "1.csv")
    write("g,n\n" + "a,1\nb,2\n1,3\n" * 5, "2.csv")
    dataset = Dataset(name="d", sources=[Source(tmp_path / "*.csv")], protected=[Protected("g")])
    first, second = streamed(dataset, [])
    assert [*first.frame["g"], *second.frame["g"][:3]] == ["1", "2", "a", "b", "1"]


def test_a_marker_for_one_column_leaves_the_others_alone(read):
    content = "sex,race,town\n3,3,3\n1,5,x\n2,3,y\n2,5,z\n"
    table = read(content, missing_in={"SEX": ["3"], "town": ["X"]}).table
    assert values(table["sex"]) == [None, 1, 2, 2]
    assert values(table["race"]) == [3, 5, 3, 5]
    assert values(table["town"]) == ["3", None, "y", "z"]
    with pytest.raises(FairMLError, match='no column "sexx"'):
        read(content, missing_in={"sexx": ["3"]})
