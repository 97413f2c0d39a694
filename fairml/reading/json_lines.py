"""Reads a file with a JSON object on each line."""

import codecs
import json
import re
from pathlib import Path

import pyarrow as pa
from pyarrow import json as arrow_json

from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.files import JSON_LINES_SUFFIXES, opened
from fairml.reading.table import arrow_copy

_BLOCK_BYTES = 1 << 24
# Python's own `json` writes a missing number as NaN, which is not JSON.
_NAN = re.compile(rb'("(?:[^"\\]++|\\.)*+")|NaN')
_KINDS = {bool: "true or false", int: "a number", float: "a number", str: "text"}


def read_json_lines(path: Path) -> pa.Table:
    """A key may first occur on any line, so even the header takes the whole file."""
    with opened(path) as file:
        content = file.read().removeprefix(codecs.BOM_UTF8)
    if b"NaN" in content:
        content = _NAN.sub(lambda found: found[1] or b"null", content)
    try:
        options = arrow_json.ReadOptions(block_size=_BLOCK_BYTES)
        table = arrow_json.read_json(arrow_copy(content), options)
        table.validate(full=True)
    except pa.ArrowException:
        _refuse_faulty_line(path, content)
        raise
    if len(table) == 1 and JSON_LINES_SUFFIXES.isdisjoint(path.suffixes):
        raise FairMLError(f"{path} is a JSON document, and has no object on each line.")
    # The fields of an inner object become columns such as applicant.sex.
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return table


def _refuse_faulty_line(path: Path, content: bytes) -> None:
    """Arrow does not say on which line a fault is."""
    kinds: dict[str, str] = {}
    for number, line in enumerate(content.splitlines(), 1):
        place = f"{path}, line {number}"
        try:
            row = json.loads(line.decode().strip() or "{}", parse_constant=int)
        except UnicodeError:
            raise FairMLError(f"{place} is not UTF-8 text, as JSON must be.") from None
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise FairMLError(f"{place} is not one whole JSON object.")
        for key, value in row.items():
            if (kind := _KINDS.get(type(value))) and kinds.setdefault(key, kind) != kind:
                raise FairMLError(
                    f"{place}, column {quoted(key)}: it holds {kind}, and {kinds[key]} above. "
                    "Write one kind of value in each column, and null for none."
                )
