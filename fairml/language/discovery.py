"""Finds the models in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

# Folders of other people's files. Those whose names start with a dot are passed over too.
FOREIGN = {"node_modules", "site-packages"}


def models_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in FOREIGN)
        yield from (Path(parent, name) for name in sorted(files) if name.endswith(".fairml"))
