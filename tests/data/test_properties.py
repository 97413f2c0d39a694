"""Any file and any expression give rows or a FairMLError."""

import contextlib

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fairml.data import Encoder, load
from fairml.errors import FairMLError
from fairml.names import tidy
from fairml.reading.records import checked_records
from fairml.reading.sources import open_source
from fairml.spec import Protected, Source

seeded = settings(
    max_examples=120,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
CELLS = ["", " ", "1", "2.5", "1,5", "1.234", "NA", "x", "é", "2024-01-31", "3/4/2024", "inf"]
CELLS += ['"', '"a,b"', '"a\nb"', ' "q"', '""', 'a"b', "\x00", "Total", "\r", "\u00a0"]
rows = st.lists(st.sampled_from(CELLS), min_size=3, max_size=3) | st.lists(
    st.sampled_from(CELLS), max_size=4
)


@seeded
@given(st.lists(rows, max_size=3), st.sampled_from(",;\t "), st.booleans())
def test_arrow_reads_the_rows_that_python_finds(write, lines, separator, keep_empty):
    """Errors find their lines with Python's reader, so the two must count rows alike."""
    content = "\n".join(map(separator.join, ["abc", *["xyz"] * 501, *lines, "xyz"]))
    (table,) = open_source(Source(write(content)), keep_empty=keep_empty)
    try:
        expected = [cells[1] for cells in checked_records(table.layout, keep_empty)]
    except FairMLError:
        # Arrow forgives text after a closing quote.
        if '"' not in content:
            with pytest.raises(FairMLError):
                table.whole(["b"])
        return
    found = table.whole(["b"])["b"].to_pylist()
    assert [tidy(cell or "") for cell in found] == list(map(tidy, expected))


@seeded
@given(st.lists(rows, max_size=6), st.sampled_from(",;\t "), st.binary(max_size=3))
def test_no_file_gives_a_traceback(read, write, lines, separator, noise):
    content = "\n".join(map(separator.join, ["abc", *lines])).encode() + noise
    with contextlib.suppress(FairMLError):
        data = read(content, protected=[Protected("a")])
        encoder = Encoder.fit(data, pd.RangeIndex(len(data)).to_numpy(), [("a",)])
        assert len(encoder.read(write(content))) >= len(data)


atoms = st.sampled_from(
    ["x", "x", "t", "d", "0", "-2", "true", "none", '"u"', 'date("2024-01-01")']
)
FORMS = [f"({{}} {op} {{}})" for op in ["+", "-", "*", "/", "<", "==", "!=", "and", "or"]]
FORMS += ["(not {})", "(-{})", "({} is missing)", "({} in [0, 1])", "({} in {}..{})", "abs({})"]
FORMS += ["log({})", "min({}, {})", "bin({}, [1])", "(if {} then {} else {})"]
expressions = st.recursive(
    atoms,
    lambda part: st.builds(str.format, st.sampled_from(FORMS), part, part, part),
    max_leaves=9,
)


@seeded
@given(expressions)
def test_no_expression_gives_a_traceback(declare, expression):
    content = "g,x,t,d\na,0,u,2024-01-01\nb,,,\nb,1,v,2024-02-01\n"
    with contextlib.suppress(FairMLError):
        assert len(load(declare(content, f"derive new = {expression}"), ["new"]).table["new"]) == 3
