"""Writing files whole or not at all."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path


def write_all(files: Mapping[Path, str | bytes]) -> None:
    """Write each file beside its place, and move them in, in order, once all are complete."""
    staged = {path: path.with_name(f".{path.name}.{os.getpid()}.part") for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path].write_bytes(content.encode() if isinstance(content, str) else content)
            if path.exists():
                shutil.copymode(path, staged[path])
        _move_in(staged)
    finally:
        for part in staged.values():
            if part.exists():
                part.unlink()


def _move_in(staged: dict[Path, Path]) -> None:
    try:
        for path, part in staged.items():
            part.replace(path)
    except KeyboardInterrupt:
        # Some are new already, so finishing is the only way left to keep them of a piece.
        _move_in({path: part for path, part in staged.items() if part.exists()})
        raise


def safe_name(text: str) -> str:
    """A user's name as one file name that cannot lead out of its folder."""
    return re.sub(r"[^\w-]", lambda found: f"%{ord(found[0]):02X}", text)
