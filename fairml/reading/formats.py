"""Tells a file's format by its first bytes, since exports often carry the wrong extension."""

import re
from pathlib import Path
from typing import Literal

from fairml.errors import FairMLError
from fairml.reading.files import JSON_LINES_SUFFIXES, opened

Format = Literal[
    "text", "workbook", "Parquet", "Feather", "JSON lines", "ARFF", "Stata", "SPSS", "SAS", "XPORT"
]
SUPPORTED = "CSV, TSV, xlsx, Parquet, Feather, JSON lines, ARFF, Stata, SPSS and SAS files"

_HEAD_BYTES = 1 << 18
_START = rb"(\xef\xbb\xbf)?\s*"
_WEB_PAGE = _START + rb"(?i:<(!doctype html|html|table)[\s>])"
_SIGNATURES: dict[Format, bytes] = {
    "Parquet": rb"PAR1",
    "workbook": rb"PK\x03\x04(?!(?s:.{26})mimetype)|\xd0\xcf\x11\xe0",
    "Feather": rb"ARROW1|\xff\xff\xff\xff",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SPSS": rb"\$FL[23]",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "XPORT": rb"HEADER RECORD\*{7}LIB",
    "ARFF": _START + rb"(%[^\n]*+\s*+)*+(?i:@relation)\s",
    # A first line that is a whole object, or that is longer than the head.
    "JSON lines": _START + rb'\{\s*"[^\n]*(\}\s*\n|\Z)',
}
_UNSUPPORTED = {
    "a web page": _WEB_PAGE,
    "an XML document": _START + rb"<\?xml",
    "a JSON document": _START + rb'(\{\s*"|\[\s*[\[{])',
    "an OpenDocument file": rb"PK\x03\x04",
    "a PDF document": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "an SQLite database": rb"SQLite format 3",
    "a DuckDB database": rb"(?s:.{8})DUCK",
    "an Access database": rb"\x00\x01\x00\x00Standard (Jet|ACE)",
    "an HDF5 file": rb"\x89HDF",
    "a NumPy file": rb"\x93NUMPY",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "an R data file": rb"RD[XA]\d\n|X\n\x00\x00",
    "an ORC file": rb"ORC[\x00-\x08\x0b\x0c\x0e-\x1f]|ORC\n[\x00-\x08]",
    "an Avro file": rb"Obj\x01",
    "a Feather file of version 1": rb"FEA1",
    "a Zstandard archive": rb"\x28\xb5\x2f\xfd",
    "a 7z or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "a tar archive": rb"(?s:.{257})ustar",
    "a Git LFS pointer, and not the file itself": rb"version https://git-lfs",
}


def is_web_page(head: bytes) -> bool:
    return bool(re.match(_WEB_PAGE, head))


def format_of(path: Path) -> Format:
    if path.is_dir():
        return "Parquet"
    with opened(path) as file:
        head = file.read(_HEAD_BYTES)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return name
    for description, signature in _UNSUPPORTED.items():
        if re.match(signature, head):
            raise unsupported(path, f"is {description}")
    return "JSON lines" if path.suffix in JSON_LINES_SUFFIXES and head.strip() else "text"


def unsupported(path: Path, verdict: str) -> FairMLError:
    return FairMLError(f"{path} {verdict}. FairML reads {SUPPORTED}.")
