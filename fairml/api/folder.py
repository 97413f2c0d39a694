"""An output folder: replaced as a whole, by one run at a time, and never over a user's edit."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from fairml.errors import FairMLError
from fairml.files import write_all

# The hashes of the files that FairML wrote here, which tell them from the user's own.
HASHES = ".fairml-files.json"
LOCK = ".fairml.lock"


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    overwrite: bool

    def check(self, files: Mapping[str, bytes | None]) -> None:
        """Refuse if writing these files, whose contents may not be known yet, loses anything."""
        ours = self.written()
        for name, content in files.items():
            path = self.path / name
            if path.is_dir():
                raise FairMLError(f"{path} is a folder, where a file of results must go.")
            kept = [*ours.get(name, ()), *([] if content is None else [_hash(content)])]
            if path.exists() and not self.overwrite and _hash(path.read_bytes()) not in kept:
                fault = "was edited since FairML wrote it" if name in ours else "is not FairML's"
                raise FairMLError(
                    f"{path} {fault}, and this run would replace it. Move it, choose another "
                    "folder with -o, or pass --overwrite."
                )

    def publish(self, files: Mapping[str, bytes]) -> None:
        """Put these files in place of the last run's."""
        self.check(files)
        old, new = self.written(), {name: [_hash(content)] for name, content in files.items()}
        # Until the last file is in, the list holds old and new, in case of a hard kill.
        both = {name: old.get(name, []) + new.get(name, []) for name in old | new}
        contents = {self.path / name: content for name, content in files.items()}
        write_all({self.path / HASHES: json.dumps(both), **contents})
        self._remove((name, old[name]) for name in old if name not in new)
        write_all({self.path / HASHES: json.dumps(new)})

    def _remove(self, stale: Iterable[tuple[str, list[str]]]) -> None:
        for name, hashes in stale:
            path = self.path / name
            inside = path.resolve().is_relative_to(self.path.resolve())
            if inside and path.is_file() and _hash(path.read_bytes()) in hashes:
                path.unlink()
                with suppress(OSError):
                    for folder in Path(name).parents[:-1]:
                        (self.path / folder).rmdir()

    def written(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads((self.path / HASHES).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}


@contextmanager
def output_folder(path: Path, overwrite: bool = False) -> Iterator[OutputFolder]:
    """Hold the folder for one run. What would stop the results from landing is said at once."""
    made = not path.exists()
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / LOCK, blocking=False).acquire()
    except Timeout:
        raise FairMLError(
            f"Another run is writing to {path}. Wait for it, or choose another folder with -o."
        ) from None
    folder = OutputFolder(path, overwrite)
    before = folder.written()
    try:
        with lock:
            folder.check(dict.fromkeys([*before, "results.json", "report.html"]))
            yield folder
    except BaseException as error:
        if before and folder.written() == before:
            error.add_note(f"Nothing was written: what {path} holds is from an earlier run.")
        elif made and not folder.written():
            with suppress(OSError):
                (path / LOCK).unlink(missing_ok=True)
                path.rmdir()
        raise


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
