"""Finds the files of a source, downloading them when it must, and checks their checksums."""

import logging
from pathlib import Path
from urllib.parse import urlsplit

from fairml.errors import FairMLError
from fairml.reading.delimited import HEAD_BYTES
from fairml.reading.files import File, download_folder, file_name, is_url, locate
from fairml.reading.formats import is_web_page
from fairml.spec.source import Source

TIMEOUT_SECONDS = 30
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def fetch(source: Source) -> list[File]:
    location = source.location
    expected = source.sha256 and source.sha256.lower().removeprefix("sha256:")
    files = [File(path) for path in locate(location)]
    if is_url(location):
        url = str(location)
        cached = bool(files) and files[0].path.parent == download_folder(url)
        # A cached copy with another checksum is out of date, and no fault of the user's.
        if not files or (cached and expected and files[0].sha256 != expected):
            return [File(_download(url, expected))]
    for file in files:
        if expected and file.path.is_dir():
            raise FairMLError(f"{file.path} is a folder, and `sha256` is for one file.")
        if expected and file.sha256 != expected:
            raise FairMLError(
                f"{file.path} is not the file that the model expects: its SHA-256 is "
                f"{file.sha256}, not {expected}."
            )
    return files


def _download(url: str, sha256: str | None) -> Path:
    import pooch

    name, address = file_name(url), urlsplit(url)
    if address.scheme != "https" and address.hostname not in _LOOPBACK and not sha256:
        raise FairMLError(f"{url} is not encrypted. Use https, or give the file's sha256.")
    pooch.get_logger().setLevel(logging.ERROR)
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    folder = download_folder(url)
    try:
        known = sha256 and f"sha256:{sha256}"
        return _checked(Path(pooch.retrieve(url, known, name, folder, downloader=downloader)), url)
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP status {status}" if status else error.strerror or type(error).__name__
        raise FairMLError(
            f"{url} could not be downloaded ({cause}). Fetch it yourself, and put it as {name} in "
            f"the folder that FAIRML_DATA names, or in {folder}."
        ) from error
    except ValueError as error:
        raise FairMLError(
            f"The download of {url} does not have the SHA-256 {sha256}, so it was discarded."
        ) from error
    finally:
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def _checked(path: Path, url: str) -> Path:
    """A sign-in page comes with status 200, and would stand in for the data from then on."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if head and not is_web_page(head):
        return path
    path.unlink()
    raise FairMLError(
        f"{url} gave {'a web page' if head else 'an empty file'}, so it was discarded. "
        "Give the address of the data file itself."
    )
