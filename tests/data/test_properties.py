"""Any file and any expression give rows or a FairMLError, and both text readers agree."""

import contextlib
from unittest import mock

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fairml.data import Encoder, Protected, load
from fairml.errors import FairMLError
from fairml.reading import text_batches as delimited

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


def outcome(read, content):
    try:
        return read(content, only=["b"], categorical=["b"]).table
    except FairMLError:
        return None


@seeded
@given(st.lists(rows, max_size=3), st.sampled_from(",;\t"))
def test_arrow_reads_what_python_reads(read, lines, separator):
    content = "\n".join(map(separator.join, ["abc", *["xyz"] * 501, *lines, "xyz"]))
    quick = outcome(read, content)
    with mock.patch.object(delimited, "_blocks", side_effect=delimited._IrregularError):
        slow = outcome(read, content)
    # Arrow forgives text after a closing quote.
    if slow is not None or '"' not in content:
        assert (quick is None and slow is None) or quick.equals(slow)


@seeded
@given(st.lists(rows, max_size=6), st.sampled_from(",;\t "), st.binary(max_size=3))
def test_no_file_gives_a_traceback(read, write, lines, separator, noise):
    content = "\n".join(map(separator.join, ["abc", *lines])).encode() + noise
    with contextlib.suppress(FairMLError):
        data = read(content, protected=[Protected("a")])
        encoder = Encoder.fit(data, pd.RangeIndex(len(data)).to_numpy(), ("a",))
        assert len(encoder.read(write(content))) == len(data)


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
