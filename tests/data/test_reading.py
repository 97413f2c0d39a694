"""Files as people save them give the clean file's rows, or an error that names the place."""

import gzip
import subprocess
import sys
import unicodedata
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairml.data import load
from fairml.errors import FairMLError
from fairml.names import select
from fairml.reading import inspect, locate
from fairml.reading import text_batches as delimited
from fairml.spec import Compare, Dataset, Label, OneOf, Protected, Source

CLEAN = "region,score,town\nEU,0.9,Köln\nNA,-0.25,Nîmes\nEU,1500.5,Köln\nNone,,São Paulo\n"
ROWS = [
    ["EU", 0.9, "Köln"],
    ["NA", -0.25, "Nîmes"],
    ["EU", 1500.5, "Köln"],
    ["None", None, "São Paulo"],
]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
STAFF = "dept,sex,pay\n" + "".join(f"Sales,{'fm'[n % 2]},{100 + n}\n" for n in range(12))
FILLER = "EU,0.5,Bonn\n" * 30_000


def rows_of(data, columns=("region", "score", "town")):
    table = pd.DataFrame({name: data.column(name) for name in columns}).astype(object)
    return table.where(table.notna(), None).to_numpy().tolist()


def with_row(row):
    return CLEAN.replace("EU,1500.5", f"{row}\nEU,1500.5")


VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1500", "1.500"),
    "thousands spaces": EUROPEAN.replace("1500", "1\u00a0500"),
    "thousands commas": CLEAN.replace("1500.5", '"1,500.5"'),
    "currency": CLEAN.replace("1500.5", '"$1,500.50"').replace("-0.25", "($0.25)"),
    "percentages": CLEAN.replace("0.9", "90%")
    .replace("-0.25", "-25 %")
    .replace("1500.5", "150050%"),
    "european percentages": EUROPEAN.replace("0,9", "90,0%")
    .replace("-0,25", "(25%)")
    .replace("1500,5", "150.050%"),
    "trailing minus": CLEAN.replace("-0.25", "0.25-"),
    "typographic minus": CLEAN.replace("-", "−"),
    "exponent": CLEAN.replace("0.9", "9E-1"),
    "marker": CLEAN.replace(",,", ",n/a,"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty row": with_row(""),
    "row of spaces": with_row("   "),
    "row of separators": with_row(",,") + ",,\n,,\n",
    "title": "Applicants 2026,,\n\n" + CLEAN,
    "notes": "Exported,2026-01-01\nBy,the desk\n" + CLEAN,
    "two-row header": "Who,,Where\n\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "header case": CLEAN.replace("region,score", " REGION ,Score"),
    "value spaces": CLEAN.replace("EU,0.9", " EU ,0.9 "),
    "spaces before quotes": CLEAN.replace(",", ", ").replace("Nîmes", '"Nîmes"'),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator once": CLEAN.replace("Nîmes", "Nîmes,"),
    "equal repeated column": "region,score,town,region\n"
    + "".join(f"{line},{line.split(',')[0]}\n" for line in CLEAN.splitlines()[1:]),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_everyday_variants_read_as_the_clean_file(read, name):
    data = read(VARIANTS[name])
    assert rows_of(data) == ROWS
    assert data.counts["read"] == 4


FAULTS = {
    "stray word": (CLEAN.replace("-0.25", "0.7x"), 'line 3, column "score": "0.7x" is not a'),
    "line after a title": ("Title\n\n" + with_row("\nEU,soon,Bonn"), 'line 7, column "score"'),
    "line after a line break": (with_row('EU,1,"a\nb"\nEU,?!,c'), 'line 6, column "score"'),
    "infinity": (CLEAN.replace("0.9", "inf"), 'line 2, column "score": "inf" is infinite'),
    "two marks": (EUROPEAN.replace("0,9", "0.9"), "does not have the decimal mark"),
    "two currencies": (with_row("EU,$1,a\nEU,€1,a"), "line 5.*another currency"),
    "thousand or not": ("a;n\nx;1.234\ny;12.500\n", 'line 2, column "n": "1.234" may have'),
    "quoted thousand or not": ('a,n\nx,"1,234"\ny,7\n', 'line 2, column "n": "1,234" may have'),
    "units": ("a,n\n" + "".join(f"x,{n % 30} kg\n" for n in range(99)), '"0 kg" is not a number'),
    "totals": (CLEAN + "Total,1501.15,\n", 'line 6: the row marked "Total"'),
    "totals far down": (CLEAN + FILLER + "Grand total,1,\n,,\n", "line 30006: the row marked"),
    "totals on top": (CLEAN.replace("EU,0.9", "Total,,\nEU,0.9"), "line 2: the row marked"),
    "averages": ("sex,pay\n" + "f,1\nm,2\n" * 9 + "Average,1.5\n", 'line 20: the row marked "Av'),
    "averages by name": (STAFF + "Average pay,,105.5\n", 'line 14: the row marked "Average pay"'),
    "averages above other figures": (STAFF + "Mean,,105.5\nMax,,111\n", "line 14: the row marked"),
    "averages without a word": (
        "g,n\n" + "a,1\nb,1\nc,2\n" * 6 + ",1.33333333\n",
        "line 20.*1.33333333 is the mean",
    ),
    "a percentage without its sign": ("a,n\nx,50%\ny,0\nz,45\n", 'line 4.*"45" stands among'),
    "utf-16 without its mark": (CLEAN.encode("utf-16-le"), 'encoding = "utf-16-le"'),
    "subtotals": (STAFF + "Sales Total,,9\n" + STAFF[13:], 'line 14: the row marked "Sales T'),
    "repeated subtotals": (STAFF + ("Subtotal,,9\n" + STAFF[13:]) * 2, "line 14: the row marked"),
    "subtotals without a word": (STAFF + ",,1266\n" + STAFF[13:], "line 14.*1266 is the sum"),
    "a header among numbers": (STAFF + STAFF, 'line 14, column "pay": "pay" repeats the header'),
    "a word among percentages": (
        "g,n\n" + "".join(f"a,{n}%\n" for n in range(30)) * 3 + "b,tbd\n",
        'line 92, column "n": "tbd" is not a number',
    ),
    "an endless line": (CLEAN + "x" * (1 << 24), "line 6 is over 16,777,216 characters"),
    "a huge cell": (CLEAN + "x" * (1 << 21) + ",1,1\n", "line 6: a cell is over 1,048,576"),
    "a flood of empty rows": ("\n" * 10_001 + CLEAN, "starts with 10,000 empty rows"),
    "totals without a word": ("g,n\n" + "a,1\nb,2\n" * 6 + ",18\n", "line 14.*18 is the sum"),
    "short row": (with_row("EU,1"), "line 4 has 2 cells, but there are 3"),
    "long row": (with_row("EU,1,5,Bonn"), "line 4 has 4 cells, but there are 3"),
    "long row far down": (CLEAN + FILLER + "EU,1,5,Bonn\n", "line 30006 has 4 cells"),
    "open quote far down": (CLEAN + FILLER + 'EU,1,"Bo\nEU,2,x\n', "line 30006: a quotation"),
    "ditto marks": (CLEAN + FILLER + 'EU,1,"\nEU,2,"\n', "line 30006: a quotation"),
    "different repeated column": ("a,n,A\nx,1,x\ny,2,z\n", 'line 3, column "a".*"y".*"z"'),
    "repeated header": ("a,b\nx,y\na,b\nx,z\n", "line 3.*repeats the header"),
    "empty": ("", "is empty"),
    "only blank rows": ("\n,,\n", "is empty"),
    "only a header": ("a,b\n", "has no rows"),
    "not text": (bytes(500), "is in an unknown format"),
    "endless line": ("x" * 300_000, "is not a table"),
    "broken gzip": (gzip.compress((CLEAN + FILLER).encode())[:-200], "cannot be read"),
    "broken parquet": (b"PAR1 and no more", "cannot be read as Parquet"),
    "broken workbook": (b"PK\x03\x04 and no more", "cannot be read: File is not a zip"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_ambiguous_and_broken_files_are_refused_by_place(read, name):
    content, message = FAULTS[name]
    with pytest.raises(FairMLError, match=message) as refusal:
        read(content)
    assert "rows.csv" in str(refusal.value)


@pytest.mark.parametrize(("mark", "number"), [(".", 1.234), (",", 1234)])
def test_the_decimal_option_settles_a_number(read, mark, number):
    assert read("a;n\nx;1.234\n", {"decimal": mark}).table["n"][0] == number


def test_amounts_and_percentages_are_exact(read):
    data = read('pay,share\n"£30,123",62.7%\n"£1,23,456",0.1%\n')
    assert rows_of(data, ["pay", "share"]) == [[30123, 0.627], [123456, 0.001]]
    assert read('a,pay\nx,"£30,123"\n').table["pay"][0] == 30123


def test_a_rating_called_average_is_no_row_of_averages(read):
    assert len(read("rating,pay\n" + "good,1\naverage,2\n" * 9)) == 18
    assert len(read("rating,pay\n" + "good,1\n" * 600 + "average,2\n" * 9)) == 609
    assert len(read("rating,n\ngood,10\npoor,30\naverage,20\n")) == 3


def test_a_space_at_the_end_of_a_line_may_stand_before_an_empty_cell(read):
    data = read("x 1 \n  y   2\nz \n", {"separator": " "}, columns="gn")
    assert rows_of(data, "gn") == [["x", 1], ["y", 2], ["z", None]]


def test_a_separator_of_several_bytes(read):
    assert rows_of(read('g§n\n"a§b"§1\n', {"separator": "§"}), "gn") == [["a§b", 1]]


def test_other_columns_settle_the_decimal_mark(read):
    assert read("share;n\n0,5;1.234\n").table["n"][0] == 1234
    assert read("share;n\n0.5;1.234\n").table["n"][0] == 1.234


def test_a_code_page_is_never_guessed(read):
    content = ("region,score,town\n" + FILLER + "EU,1,España\n").encode("cp1252")
    with pytest.raises(FairMLError, match=r'line 30002 is not UTF-8.*"España".*= "cp1252"'):
        read(content, only=["score"])
    assert read(content, {"encoding": "cp1252"}).table["town"].iloc[-1] == "España"
    assert read(content, {"encoding": "cp1250"}).table["town"].iloc[-1] == "Espańa"
    with pytest.raises(FairMLError, match="is UTF-8 text, and cp1252 would garble"):
        read(CLEAN, {"encoding": "cp1252"})


@pytest.mark.parametrize("block", [100, 101, 777, 5000, 1 << 20])
@pytest.mark.parametrize("odd", ["  \nEU,7,x", 'EU,7,"two\nlines"', 'EU,7, "a,b"', "EU,7,x,"])
def test_irregular_rows_far_down_lose_no_row_and_repeat_none(read, monkeypatch, block, odd):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block)
    many = "".join(f'"EU",{n},x\n' for n in range(510))
    data = read(f"region,score,town\n{many},,\n,,kept\n{many}{odd}\n{many}", only=["score"])
    expected = [*range(510), np.nan, *range(510), 7, *range(510)]
    np.testing.assert_array_equal(data.table["score"], expected)


def test_a_block_may_end_inside_a_quoted_cell(read, monkeypatch):
    head = "region,score,town\n" + "EU,1,x\n" * 510 + 'EU,2,"a'
    monkeypatch.setattr(delimited, "BLOCK_BYTES", len(head))
    assert read(head + '\nb"\nEU,3,c\n').table["town"][-2:].tolist() == ["a b", "c"]


def test_unused_columns_cause_no_errors(read):
    content = "g,n,m,m\na,1,1,2\nb,2,1,2\na,oops,1,2\n"
    assert list(read(content, only=["g"]).table) == ["g"]
    assert read(content, drop=["n", "m"]).features == ("g",)


def test_declared_markers_are_missing_in_every_kind_of_column(read):
    data = read("g,n\n?,1\nb,-999.0\nc,Unknown\nc,2\n", missing=["?", "-999", "unknown"])
    assert rows_of(data, "gn") == [[None, 1], ["b", None], ["c", None], ["c", 2]]


def test_categorical_lets_numbers_and_words_mix(read):
    data = read("kids,zip\n1,01234\n1.0,1234\n5+,1234\n", categorical=["kids", "zip"])
    assert rows_of(data, ["kids", "zip"]) == [["1", "01234"], ["1", "1234"], ["5+", "1234"]]


def test_a_value_called_total_is_no_totals_row(read):
    assert len(read("loss,n\ntotal,1\npartial,2\ntotal,3\n")) == 3
    assert len(read(STAFF + "Total loss,f,5\nTotal loss,,7\n" + STAFF[13:])) == 26


def test_a_flood_of_empty_rows_is_not_held_and_hides_no_row(read, write):
    content = STAFF + ",,\n" * 10_001 + STAFF[13:]
    assert not inspect(write(content)).complete
    assert len(read(content)) == 24


def test_long_identifiers_are_not_rounded_together(read):
    data = read("who,n\n9007199254740992,1\n9007199254740993,2\n", unit="who")
    assert data.unit.tolist() == [0, 1]


def test_files_without_a_header(read):
    assert rows_of(read("a note\nx 1\ny  2\n", {"skip": 1}, columns="gn"), "gn") == [
        ["x", 1],
        ["y", 2],
    ]
    assert len(read("|a note\nx, 1\ny, 2\n", {"separator": ","}, columns="gn")) == 2
    assert len(read("G,N\nx,1\ny,2\n", columns="gn")) == 2
    with pytest.raises(FairMLError, match="line 1 looks like a header"):
        read("group,count\nx,1\ny,2\n", columns="gn")


def test_files_are_appended_by_column_name_whatever_their_format(write, tmp_path):
    write("g,n\na,1\n", "in [2026]/1.csv")
    write("N;G\n2,5;A\n3;b\n", "in [2026]/2.csv")
    pq.write_table(pa.table({"n": [4], "g": ["a"]}), tmp_path / "3.parquet")
    sources = [Source(tmp_path / "in [2026]/*.csv"), Source(tmp_path / "3.parquet")]
    data = load(Dataset(name="d", sources=sources))
    assert rows_of(data, "gn") == [["a", 1], ["a", 2.5], ["b", 3], ["a", 4]]
    assert data.place(2).endswith("2.csv, line 3")
    with pytest.raises(FairMLError, match="twice"):
        load(Dataset(name="d", sources=[*sources, sources[1]]))


def test_parquet_types(read, tmp_path):
    table = {
        "ok": [True, False, None],
        "g": pa.array(["b", "a", "b"]).dictionary_encode(),
        "p": pa.array([0.7, 0.69, 0.71], pa.float32()),
        "emb": [[1.0, 2.0], None, [3.0, 4.0]],
        "record": [{"x": 1}] * 3,
    }
    pq.write_table(pa.table(table), tmp_path / "t.parquet")
    data = read(tmp_path / "t.parquet", label=Label("ok", OneOf(1)))
    assert data.label.tolist() == [1, 0]
    assert data.features == ("g", "p", "emb[0]", "emb[1]")
    assert rows_of(data, ["g", "emb[1]"]) == [["b", 2], ["a", None]]
    assert data.passes("p", Compare(">=", 0.7)).tolist() == [True, False]
    assert '"record"' in data.warnings[0]


def test_lists_of_different_lengths_are_refused(read, tmp_path):
    pq.write_table(pa.table({"emb": [[1.0, 2.0], [3.0]]}), tmp_path / "t.parquet")
    with pytest.raises(FairMLError, match=r"row 2.*1 numbers, and others 2"):
        read(tmp_path / "t.parquet")


def workbook(path, rows, merge=None, **others):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if merge:
        book.active.merge_cells(merge)
    for name, more in others.items():
        sheet = book.create_sheet(name, 0)
        for row in more:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_a_title_notes_and_merged_cells(read, tmp_path):
    rows = [[], [None, "Title"], [None, "g", "n", "day"]]
    rows += [[None, "a", 1.234, datetime(2024, 2, 1)], [None, None, 2, None], [None, "b", 3, None]]
    path = workbook(tmp_path / "t.xlsx", rows, "B4:B5", Notes=[["Read me"]])
    data = read(path, {"decimal": ","}, only=["g", "n", "day"])
    assert rows_of(data, "gn") == [["a", 1.234], ["a", 2], ["b", 3]]
    assert data.table["day"][0] == datetime(2024, 2, 1)
    assert data.place(2).endswith("t.xlsx, row 6")


def test_workbook_faults(read, tmp_path):
    rows = [["g", "n"], ["a", 1], ["b", "#DIV/0!"], ["c", 2]]
    path = workbook(tmp_path / "t.xlsx", rows, Old=rows[:2])
    with pytest.raises(FairMLError, match='has the sheets "Old", "Sheet"'):
        read(path)
    assert len(read(path, {"sheet": "old"})) == 1
    with pytest.raises(FairMLError, match='row 3, column "n": "#DIV/0!"'):
        read(path, {"sheet": 2})


@pytest.mark.parametrize(
    "spellings",
    [
        ("2024-01-31", "2024-02-01"),
        ("2024/01/31", "2024/2/1"),
        ("31/01/2024", "01/02/2024"),
        ("1/31/2024", "2/1/2024"),
        ("31.01.2024", "01.02.2024"),
        ("31 Jan 2024", '"February 1, 2024"'),
        ("20240131", "20240201"),
        ("45322", "45323"),
        ("2024-01-31T01:00:00+01:00", "2024-02-01T00:00:00Z"),
    ],
)
def test_date_spellings(read, spellings):
    data = read("n,day\n1,{}\n2,{}\n3,\n".format(*spellings), only=["day"], dates=["day"])
    assert rows_of(data, ["day"]) == [[datetime(2024, 1, 31)], [datetime(2024, 2, 1)], [None]]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("01/02/2024", "03/04/2024"), 'line 2.*"01/02/2024" may have its day or its month first'),
        (("31/01/2024", "01/31/2024"), 'line 3.*"01/31/2024" is not a date'),
        (("31/01/24", "30/01/24"), "four-digit year"),
        (("2024-01-31", "2024-02-30"), 'line 3.*"2024-02-30" is not a date'),
    ],
)
def test_unclear_dates_are_refused_only_when_used(read, cells, message):
    content = "n,day\n1,{}\n2,{}\n".format(*cells)
    assert read(content).features == ("n",)
    with pytest.raises(FairMLError, match=message):
        read(content, only=["day"])


def test_the_date_order_option(read):
    data = read("day\n01/02/2024\n", {"date_order": "dmy"}, only=["day"])
    assert data.table["day"][0] == datetime(2024, 2, 1)


def test_a_replaced_file_is_read_in_its_own_dialect(write):
    dataset = Dataset(name="d", sources=[Source(write(CLEAN))], protected=[Protected("region")])
    load(dataset)
    write(("Title\n" + EUROPEAN).encode("utf-16"))
    assert rows_of(load(dataset)) == ROWS


def test_the_layout_offers_values_but_no_identifiers(write):
    rows = "".join(f"Person {n},{('b', 'a', 'A', 'a')[n % 4]}\n" for n in range(40))
    layout = inspect(write("who,g\n" + rows))
    assert (layout.values("G"), layout.values("who"), layout.complete) == (["a", "b"], [], True)


def test_missing_files_and_patterns(tmp_path):
    with pytest.raises(FairMLError, match="There is no file"):
        locate("*.csv", tmp_path)
    with pytest.raises(FairMLError, match="is a folder"):
        locate(".", tmp_path)
    assert select("EMB_*", ["emb_0", "Emb_1", "member_2"]) == ["emb_0", "Emb_1"]
    assert select("a*" * 40 + "b", ["a" * 200]) == []


def test_inspecting_text_imports_no_array_library(write):
    code = (
        "import sys, pathlib, fairml.reading as s; s.inspect(pathlib.Path(sys.argv[1]));"
        "assert not {'numpy', 'pandas', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, write(CLEAN)], check=True)
