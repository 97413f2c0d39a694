"""From a model and what the caller gives beside it, to a checked plan."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairml.errors import FairMLError
from fairml.language import Checked, Inputs, check_file, check_text
from fairml.reading.files import DATA_SUFFIXES

# A model's path, or its text.
ModelSource = str | os.PathLike[str]


@dataclass(frozen=True)
class Given:
    """Tables or files by dataset, and fitted models by name."""

    data: Mapping[str, Any] = field(default_factory=dict)
    models: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, example in (("data", '{"loans": table}'), ("models", '{"prod": pipeline}')):
            if not isinstance(getattr(self, name), Mapping):
                raise FairMLError(
                    f"`{name}` goes by the model's own names, as in {name}={example}."
                )

    def inputs(self, complete: bool) -> Inputs:
        data = {name: _path_or_header(name, each) for name, each in self.data.items()}
        return Inputs(data, list(self.models), complete)


def checked(model: ModelSource, given: Given, complete: bool = True) -> Checked:
    """Paths in a model's text start from the current folder."""
    if isinstance(model, str) and _is_text(model):
        return check_text(model, "model.fairml", given.inputs(complete))
    if Path(model).suffix.lower() in DATA_SUFFIXES:
        raise FairMLError(
            f"{model} is data, and this command takes a model. "
            f"Write one with: {shlex.join(['fairml', 'init', str(model)])}"
        )
    return check_file(Path(model), given.inputs(complete))


def _is_text(model: str) -> bool:
    return "\n" in model or ("{" in model and not model.endswith(".fairml"))


def _path_or_header(name: str, given: Any) -> Path | tuple[str, ...]:
    if isinstance(given, str | os.PathLike):
        return Path(given)
    # Only a caller with a table pays for importing pandas before the check.
    from fairml.reading.memory import MemoryTable

    return MemoryTable(given, f"Table {name}").columns
