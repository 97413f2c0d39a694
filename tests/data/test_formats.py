"""Every format, and every kind of table in memory, gives the same rows."""

import bz2
import gzip
import lzma
import pickle
import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from fairml.data import load
from fairml.errors import FairMLError
from fairml.reading import inspect
from fairml.reading.sources import open_source
from fairml.spec import Dataset, Protected, Source

TABLE = pd.DataFrame({"sex": ["f", "m", None, "m"], "pay": [1.5, np.nan, 3.0, 4.0]})
ROWS = [["f", 1.5], ["m", None], [None, 3], ["m", 4]]
CSV = TABLE.to_csv(index=False).encode()
CODED = TABLE.assign(sex=[1, 2, np.nan, 2])
LABELS = {"sex": {1: "f", 2: "m"}}
ARFF = (
    "% Pay\n\n@RELATION pay\n@attribute sex {f,m}\n@attribute 'pay' numeric\n@data\n"
    "f,1.5\n'm', ?\n% A note\n?,3\nm,4\n"
)


def rows_of(data, columns=("sex", "pay")):
    table = pd.DataFrame({name: data.column(name) for name in columns}).astype(object)
    return table.where(table.notna(), None).to_numpy().tolist()


def zipped(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)


WRITERS = {
    "Parquet": TABLE.to_parquet,
    "Parquet with bytes": lambda path: pq.write_table(
        pa.table({"sex": [b"f", b"m", None, b"m"], "pay": TABLE["pay"]}), path
    ),
    "Feather": TABLE.to_feather,
    "Feather from Polars": lambda path: pl.from_pandas(TABLE).write_ipc(path),
    "Arrow stream": lambda path: pl.from_pandas(TABLE).write_ipc_stream(path),
    "JSON lines": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "ARFF": lambda path: path.write_text(ARFF),
    "Stata": lambda path: pyreadstat.write_dta(CODED, path, variable_value_labels=LABELS),
    "Stata from pandas": lambda path: TABLE.astype({"sex": "category"}).to_stata(
        path, write_index=False
    ),
    "SPSS": lambda path: pyreadstat.write_sav(CODED, path, variable_value_labels=LABELS),
    "SAS transport": lambda path: pyreadstat.write_xport(TABLE, path),
    "bzip2": lambda path: path.write_bytes(bz2.compress(CSV)),
    "xz": lambda path: path.write_bytes(lzma.compress(CSV)),
    "zip": lambda path: zipped(path, pay_csv=CSV, README_md="Notes", _DS="x"),
    "zip of Parquet": lambda path: zipped(path, pay_parquet=TABLE.to_parquet()),
    "gzip of JSON lines": lambda path: path.write_bytes(
        gzip.compress(TABLE.to_json(orient="records", lines=True).encode())
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_is_known_by_its_content(read, tmp_path, name):
    WRITERS[name](path := tmp_path / "export")
    assert rows_of(read(path)) == ROWS
    layout = inspect(path)
    assert (layout.columns, layout.values("sex")) == (("sex", "pay"), ["m", "f"])


def test_a_code_with_a_label_among_plain_numbers_is_not_taken_for_an_amount(read, tmp_path):
    table, path = pd.DataFrame({"age": [30, 41, 52, 99], "n": 1}), tmp_path / "t.sav"
    pyreadstat.write_sav(table, path, variable_value_labels={"age": {99: "Refused"}})
    with pytest.raises(FairMLError, match='row 4, column "age": "Refused" is not a number'):
        read(path)
    assert rows_of(read(path, missing=["Refused"]), ["age"]) == [[30], [41], [52], [None]]


def test_json_lines_take_nan_and_name_the_line_of_a_fault(read, write):
    lines = '{"sex": "NaN", "pay": NaN}\n\n{"sex": "f", "pay": 2}\n'
    assert rows_of(read(write(lines, "t.jsonl"))) == [["NaN", None], ["f", 2]]
    with pytest.raises(FairMLError, match='line 4, column "pay": it holds text, and a number'):
        read(write(lines + '{"pay": "n/a"}', "t.jsonl"))
    with pytest.raises(FairMLError, match="line 1 is not one whole JSON object"):
        read(write("// Export\n" + lines, "t.jsonl"))


def test_json_lines_may_nest_and_may_bring_a_key_late(read, write):
    lines = '{"who": {"sex": "f"}}\n' * 600 + '{"who": {"sex": "m"}, "pay": 2}\n'
    data = read(write(lines, "t.jsonl"))
    assert rows_of(data, ["who.sex", "pay"])[-2:] == [["f", None], ["m", 2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.7\n", "is a PDF document"),
        (b"SQLite format 3\x00", "is an SQLite database"),
        (pickle.dumps(TABLE), "is a Python pickle"),
        (b'[{"sex": "f"}]', "is a JSON document"),
        (gzip.compress(b"X\n\x00\x00\x00\x03"), "is an R data file"),
        (bytes(range(256)) * 4, "is in an unknown format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_named_with_no_advice_about_encodings(read, content, message):
    with pytest.raises(FairMLError, match=message) as refusal:
        read(content)
    assert "encoding" not in str(refusal.value).rpartition("/")[2]


@pytest.mark.parametrize(
    "content",
    [
        "root:x:0:0:SECRET:/root:/bin/bash\nbin:x:1:1:a,b:/bin:/bin/sh\n",
        "TOKEN=SECRET\nUSER=me\nHOME=/\n",
        "Dear SECRET, thank you.\nIt was good, and kind, of you.\nYours\nAnn\n",
        "machine a login b password SECRET\n",
        '{"SECRET": "a", "b": 1}\n',
        "SECRET £,b\nc\n".encode("cp1252"),
    ],
)
def test_a_file_that_is_no_table_is_never_quoted(write, content):
    with pytest.raises(FairMLError) as refusal:
        inspect(write(content, "notes"))
    assert "SECRET" not in str(refusal.value)


def test_a_zip_of_two_tables_is_refused(read, tmp_path):
    zipped(tmp_path / "t.zip", a_csv=CSV, b_csv=CSV)
    with pytest.raises(FairMLError, match=r'holds "a.csv", "b.csv", and not one table'):
        read(tmp_path / "t.zip")


def test_a_folder_of_partitions_gives_its_columns(read, tmp_path):
    table = pd.DataFrame({"year": [2024, 2024, 2025], "town": ["A/B c", None, "d"], "pay": 1})
    table.to_parquet(folder := tmp_path / "pay", partition_cols=["year", "town"])
    (folder / "_SUCCESS").touch()
    expected = [[2024, "A/B c", 1], [2024, None, 1], [2025, "d", 1]]
    assert rows_of(read(folder), ["year", "town", "pay"]) == expected
    assert inspect(folder).columns == ("pay", "year", "town")
    (folder / "_delta_log").mkdir()
    with pytest.raises(FairMLError, match="include deleted rows"):
        read(folder)


def test_an_index_can_be_named_and_is_otherwise_no_feature(read, tmp_path):
    table = TABLE.set_axis(pd.Index([7, 3, 9, 4], name="applicant"))
    table.to_parquet(path := tmp_path / "t.parquet")
    assert read(path).features == load(Dataset(name="d", table=table)).features == ("sex", "pay")
    assert rows_of(read(path, only=["applicant"]), ["applicant"]) == [[7], [3], [9], [4]]


def test_row_names_as_r_writes_them(read):
    data = read('"sex" "pay"\n"7" "f" 1.5\n"3" "m" NA\n"9" "" 3\n"4" "m" 4\n')
    assert (rows_of(data), data.features) == (ROWS, ("sex", "pay"))


def test_a_marker_that_is_a_date_holds_for_stored_dates(read, tmp_path):
    days = pa.array([datetime(2024, 1, 31), datetime(9999, 12, 31, 23, 59)])
    pq.write_table(pa.table({"day": days, "date": days.cast(pa.date32())}), tmp_path / "t.parquet")
    data = read(tmp_path / "t.parquet", only=["day", "date"], missing=["9999-12-31"])
    assert rows_of(data, ["day", "date"]) == [[datetime(2024, 1, 31)] * 2, [None, None]]


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: table.astype({"sex": "category", "pay": "Float32"}),
        lambda table: table.astype(object).set_axis([9, 9, 2, 1]),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        pa.Table.from_pandas,
        pl.from_pandas,
        lambda table: pl.from_pandas(table).cast({"sex": pl.Categorical}),
        lambda table: table.to_dict("list"),
        lambda table: table.to_dict("records"),
    ],
)
def test_a_table_in_memory_is_read_and_left_as_it_is(convert):
    table = convert(TABLE.copy())
    before = repr(table)
    data = load(Dataset(name="d", table=table, protected=[Protected("sex")]))
    assert (rows_of(data), repr(table), data.files) == (ROWS, before, [])
    assert data.place(1) == 'Table "d", row 2'


def test_faults_of_a_table_in_memory():
    with pytest.raises(FairMLError, match='"d", row 3, column "pay": "soon" is not a number'):
        load(Dataset(name="d", table=pd.DataFrame({"pay": [1, 2.5, "soon"]})))
    with pytest.raises(FairMLError, match=r"LazyFrame.*collect"):
        load(Dataset(name="d", table=pl.from_pandas(TABLE).lazy()))
    with pytest.raises(FairMLError, match="--data d=FILE"):
        load(Dataset(name="d"))


def test_raw_columns_are_those_that_pandas_reads(write):
    path = write("n,gaps,x,flag,code,town\n1,1,0.5,True,007,NA\n2,,n/a,False,?, Bonn\n")
    (table,) = open_source(Source(path))
    pd.testing.assert_frame_equal(table.raw(table.columns), pd.read_csv(path))
