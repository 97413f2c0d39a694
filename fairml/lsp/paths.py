"""Completes the paths of data files, fitted models and imports."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fairml.language.constants import read_path, write_text
from fairml.language.discovery import FOREIGN
from fairml.lsp.cursor import Cursor
from fairml.lsp.suggestions import Kind, Suggestion
from fairml.reading.files import DATA_SUFFIXES

NOT_DATA = {".fairml", ".py", ".ipynb", ".md", ".html", ".toml"}
MODEL_SUFFIXES = {".joblib", ".pkl", ".pickle", ".onnx", ".json", ".ubj", ".bst", ".txt", ".lgb"}
MOST_ENTRIES = 2_000


def paths(cursor: Cursor) -> Iterator[Suggestion]:
    """The files and folders inside the folder that has been typed so far."""
    typed = read_path(cursor.typed + '"') if cursor.typed[:1] in ('"', "'") else ""
    folder = typed[: typed.rfind("/") + 1]
    own = cursor.document.path
    try:
        with os.scandir(own.parent / Path(folder).expanduser()) as listing:
            entries = {Path(entry): entry.is_dir() for entry in islice(listing, MOST_ENTRIES)}
    except (OSError, ValueError, RuntimeError):
        return
    for path in sorted(entries, key=lambda p: (p.suffix not in DATA_SUFFIXES, p.name.casefold())):
        if path.name[0] == "." or path.name in FOREIGN or not path.name.isprintable():
            continue
        fits = {
            "import": path.suffix == ".fairml" and path != own,
            "source": path.suffix not in NOT_DATA,
            "model": path.suffix in MODEL_SUFFIXES,
        }
        if entries[path]:
            label = write_text(f"{folder}{path.name}/")
            snippet = re.sub(r"[$}\\]", r"\\\g<0>", label[:-1]) + '$0"'
            yield Suggestion(label, Kind.Folder, snippet=snippet, leads_on=True)
        elif fits.get(cursor.keyword):
            yield Suggestion(write_text(folder + path.name), Kind.File)
