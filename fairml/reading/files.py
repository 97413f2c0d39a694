"""Where a source's files are, and their bytes."""

import bz2
import glob
import gzip
import hashlib
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, cast
from urllib.parse import unquote, urlsplit

from fairml.errors import FairMLError
from fairml.folders import cache_folder
from fairml.names import listed, quoted

# The usual names of data files. Reading goes by a file's content, whatever its name.
TEXT_SUFFIXES = {".csv", ".tsv", ".data"}
JSON_LINES_SUFFIXES = {".jsonl", ".ndjson"}
DATA_SUFFIXES = {
    *TEXT_SUFFIXES,
    *JSON_LINES_SUFFIXES,
    *(".parquet", ".feather", ".arrow", ".arff", ".xlsx", ".xls"),
    *(".dta", ".sav", ".zsav", ".sas7bdat", ".xpt", ".gz", ".bz2", ".xz", ".zip"),
}
ZIP = b"PK\x03\x04"

_BZIP2 = re.compile(rb"BZh[1-9]1AY&SY")
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
_NO_PARTITION_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def sha256(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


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
    """The files of a path or glob, from `folder`; or a URL's local copy, if it has one yet.

    A folder of Parquet files is one table, and so is found as itself.
    """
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
        if path.is_dir():
            if not partitions(path):
                raise FairMLError(f'{path} is a folder. Name its files, as in "{path.name}/*.csv".')
            found = [path]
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


def partitions(folder: Path) -> dict[Path, dict[str, str | None]]:
    """The Parquet files under a folder, each with the values that its `name=value` folders give."""
    if (folder / "_delta_log").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        raise FairMLError(
            f"{folder} is a Delta or Iceberg table, whose files include deleted rows. "
            "Export it as Parquet, or pass it as a table from Python."
        )
    found = {}
    for parent, folders, names in os.walk(folder):
        # Writers keep their logs and unfinished files under names that start like this.
        folders[:] = (name for name in folders if "=" in name or not name.startswith((".", "_")))
        pairs = (step.partition("=") for step in Path(parent).relative_to(folder).parts)
        values = {
            unquote(name): None if value == _NO_PARTITION_VALUE else unquote(value)
            for name, sign, value in pairs
            if sign
        }
        for path in (Path(parent, name) for name in names if not name.startswith((".", "_"))):
            if path.suffix in (".parquet", ".parq", ".pq") or (values and not path.suffix):
                found[path] = values
    return dict(sorted(found.items()))


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The bytes of a file, unpacked if it is compressed or is a zip of one table."""
    try:
        with ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(path.open("rb"))
            start = file.read(10)
            file.seek(0)
            if start.startswith(b"\x1f\x8b"):
                file = cast("IO[bytes]", stack.enter_context(gzip.open(file)))
            elif _BZIP2.match(start):
                file = stack.enter_context(bz2.open(file))
            elif start.startswith(b"\xfd7zXZ"):
                file = stack.enter_context(lzma.open(file))
            elif start.startswith(ZIP):
                archive = stack.enter_context(zipfile.ZipFile(file))
                file.seek(0)
                if _OFFICE_MEMBERS.isdisjoint(archive.namelist()):
                    file = stack.enter_context(_only_table(path, archive))
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise FairMLError(f"{path} cannot be read: {str(error).rstrip('.')}.") from error


def _only_table(path: Path, archive: zipfile.ZipFile) -> IO[bytes]:
    """Notes may lie beside it, and macOS adds hidden files."""
    members = (member.filename for member in archive.infolist() if not member.is_dir())
    names = [name for name in members if not PurePosixPath(name).name.startswith(".")]
    notes = [name for name in names if PurePosixPath(name).suffix.lower() not in DATA_SUFFIXES]
    tables = [name for name in names if name not in notes] or notes
    if len(tables) != 1:
        raise FairMLError(
            f"{path} holds {listed(tables) if tables else 'no file'}, and not one table. "
            "Unpack it, and name the files to read."
        )
    try:
        return archive.open(tables[0])
    except (RuntimeError, NotImplementedError) as error:
        raise FairMLError(
            f"{path} has a password, or an unusual compression. Unpack it first."
        ) from error
