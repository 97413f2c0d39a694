"""New rows come back one for one, whatever form they take."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fairml.data import load
from fairml.data.keys import row_identifier, row_keys
from fairml.data.new_rows import NewRowsReader
from fairml.errors import FairMLError
from fairml.spec import Dataset, Model, Source, Text

TRAINING = "id,town,pay\n1,Bonn,1\n2,Bonn,2\n3,Rome,3\n"
NEW = pd.DataFrame({"town": ["Rome", None, "Bonn", None], "pay": [5, None, 7, None]})
ROWS = [["Rome", 5], [None, None], ["Bonn", 7], [None, None]]


@pytest.fixture
def reader(write):
    def reader(columns=("town", "pay"), sources=(), content=TRAINING, **clauses):
        dataset = Dataset(name="d", sources=[Source(write(content)), *sources], **clauses)
        return NewRowsReader.like(load(dataset, also=columns), columns)

    return reader


def rows_of(table, columns=("town", "pay")):
    table = table[list(columns)].astype(object)
    return table.where(table.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "save"),
    [("t.csv", NEW.to_csv), ("t.parquet", NEW.to_parquet), ("t.xlsx", NEW[:3].to_excel)],
)
def test_a_row_of_empty_cells_in_a_file_is_a_row(reader, tmp_path, name, save):
    save(tmp_path / name, index=False)
    assert rows_of(reader(drop=["id"]).read(tmp_path / name)) == ROWS[: 3 if "xls" in name else 4]


def test_an_empty_line_is_a_row_only_where_there_is_one_column(reader, write):
    both, one = reader(drop=["id"]), reader(["pay"], features=["pay"])
    assert rows_of(both.read(write("town,pay\nRome,5\n\n,\n  \nBonn,7\n,\n", "t.csv"))) == ROWS
    assert rows_of(one.read(write("pay\n5\n\n7\n", "t.csv")), ["pay"]) == [[5], [None], [7]]
    with pytest.raises(FairMLError, match='line 5, column "pay"'):
        both.read(write("town,pay\n,\n\n,\nRome,tbd\n", "t.csv"))


@pytest.mark.parametrize(
    "new", [NEW, pl.from_pandas(NEW), NEW.to_dict("list"), NEW.to_dict("records")]
)
def test_tables_and_records(reader, new):
    assert rows_of(reader(drop=["id"]).read(new)) == ROWS


def test_a_dict_is_one_row_and_is_read_as_a_file_is(reader):
    assert rows_of(reader(drop=["id"]).read({" Town": "Rome ", "PAY": "£1,200"})) == [
        ["Rome", 1200]
    ]
    with pytest.raises(FairMLError, match='The table has no column "pay"'):
        reader(drop=["id"]).read({"town": "Rome"})


def test_joined_columns_are_looked_up_unless_the_rows_bring_them(reader, write):
    people = write("id,age\n1,30\n2,40\n3,50\n", "people.csv")
    joining = reader(["age"], [Source(people, join_on="id")], features=["age"])
    new = joining.open({"id": [3, 9, 1]})
    assert rows_of(joining.read(new), ["age"]) == [[50], [None], [30]]
    assert new.unmatched == {"people.csv": 1}
    people.unlink()
    assert rows_of(joining.read({"id": 3, "age": 20}), ["age"]) == [[20]]


def test_a_model_gives_its_column_for_new_rows(reader):
    doubling = reader(
        ["twice"], models=[Model("twice", fitted=lambda t: t["pay"] * 2)], features=[]
    )
    assert doubling.read([{"pay": 4}, {"pay": 0.5}])["twice"].tolist() == [8, 1]
    assert doubling.dataset.models[0].fitted is None


def test_free_text_stays_as_it_is_written(reader):
    prose = reader(["town"], texts=[Text("town")], features=["town"], missing=["n/a"])
    table = prose.read({"town": ["Two  Lines\nof it", " ", "N/A", "12"]})
    assert rows_of(table, ["town"]) == [["Two  Lines\nof it"], [None], [None], ["12"]]


def test_a_draw_follows_the_identifier_and_else_the_contents_and_order():
    table = pd.DataFrame({"id": ["a", "b", "a", None, None], "pay": [1.0, 1, 2, 1, 1]})
    keys = row_keys(table, ["id", "pay"], identifier="id")
    assert keys[0] == keys[2] == row_keys(table[2:3][["id"]], ["id", "pay"], identifier="id")[0]
    assert len(set(keys)) == 4
    np.testing.assert_array_equal(row_keys(table[3:], ["id", "pay"], identifier="id"), keys[3:])


def test_a_number_that_many_rows_share_is_not_drawn_by():
    table = pd.DataFrame({"branch_no": np.arange(100) % 7, "id": np.arange(100)})
    assert row_identifier(table, ["branch_no", "id"]) == "id"
    assert row_identifier(table, ["branch_no"]) is None
