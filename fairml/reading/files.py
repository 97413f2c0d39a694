"""Where a source's files are."""

import glob
import gzip
import hashlib
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import unquote, urlsplit

from fairml.errors import FairMLError
from fairml.folders import cache_folder
from fairml.names import quoted

# The usual names of data files. Reading goes by a file's content, whatever its name.
DATA_SUFFIXES = {".csv", ".tsv", ".data", ".parquet", ".xlsx", ".gz"}
Format = Literal["text", "parquet", "workbook"]

_GZIP = b"\x1f\x8b"
_SIGNATURES: dict[bytes, Format] = {
    b"PAR1": "parquet",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
}


def is_url(location: str | Path) -> bool:
    return isinstance(location, str) and location.lower().startswith(("https://", "http://"))


def file_name(url: str) -> str:
    """The name under which a URL's file is looked up."""
    try:
        path = urlsplit(url).path
    except ValueError as error:
        raise FairMLError(f"{quoted(url)} is not a valid address: {error}.") from error
    name = PurePosixPath(unquote(path).replace("\\", "/")).name
    if name in ("", "..") or not name.isprintable():
        raise FairMLError(f"The address {quoted(url)} does not end in a file name.")
    return name


def download_folder(url: str) -> Path:
    """Each address has a folder of its own, since many files are called data.csv."""
    return cache_folder() / "data" / hashlib.sha256(url.encode()).hexdigest()[:16]


def locate(location: str | Path, folder: Path = Path()) -> list[Path]:
    """The files of a path or glob, from `folder`; or a URL's local copy, if it has one yet."""
    if is_url(location):
        url = str(location)
        own = os.environ.get("FAIRML_DATA")
        folders = [Path(own), download_folder(url)] if own else [download_folder(url)]
        copies = (place / file_name(url) for place in folders)
        return [copy for copy in copies if copy.is_file()][:1]
    try:
        path = folder / Path(str(location).replace("\\", "/")).expanduser()
        if ".." in path.parts:
            path = path.parent.resolve() / path.name
        found = [path] if path.is_file() else _matches(path)
        if not found and path.is_dir():
            raise FairMLError(f'{path} is a folder. Name its files, as in "{path.name}/*.csv".')
    except (OSError, ValueError, RuntimeError) as error:
        raise FairMLError(f"{quoted(str(location))} cannot be opened: {error}.") from error
    if not found:
        raise FairMLError(f"There is no file {path}.")
    return found


def _matches(pattern: Path) -> list[Path]:
    # A folder that exists is taken literally, even with brackets in its name.
    root = next(parent for parent in (*pattern.parents, pattern) if parent.is_dir())
    names = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return sorted(root / name for name in names if (root / name).is_file())


def is_compressed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == _GZIP


@contextmanager
def opened(path: Path) -> Iterator[BufferedIOBase]:
    """The bytes of a file, unpacked if it is gzip."""
    try:
        with gzip.open(path) if is_compressed(path) else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise FairMLError(f"{path} cannot be read: {error}.") from error


def format_of(path: Path) -> Format:
    """By content, since exports often carry the wrong extension."""
    with opened(path) as file:
        return _SIGNATURES.get(file.read(4), "text")
