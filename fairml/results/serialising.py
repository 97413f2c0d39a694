"""Results as JSON, written and read in this one place."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairml.errors import FairMLError
from fairml.results.stored import completed
from fairml.results.whole import FORMAT, Results


def json_bytes(document: Mapping[str, Any]) -> bytes:
    """JSON with one record to a line, which reads and diffs well and is quick to write."""
    compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode

    def laid_out(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(map(compact, value)) + "\n  ]"
        return compact(value)

    fields = ",\n".join(f"  {compact(key)}: {laid_out(value)}" for key, value in document.items())
    return f"{{\n{fields}\n}}\n".encode()


def read_results(path: str | Path) -> Results:
    """A stored `results.json`, with the fields that were added since it was written."""
    try:
        stored = json.loads(Path(path).read_bytes())
        if stored["format"] != FORMAT:
            raise FairMLError(f"{path} has format {stored['format']}, which needs a newer FairML.")
        return completed(stored)
    except (ValueError, KeyError, TypeError) as error:
        raise FairMLError(f"{path} is not the results of a run: {error!r}.") from error
