"""The files of a finished run, by their paths in its output folder."""

import json
from typing import Any

from fairml.engine.project import Run
from fairml.engine.spreadsheets import records_csv
from fairml.report import html_report
from fairml.results import TABLES


def run_files(run: Run, refit: str) -> dict[str, bytes]:
    """`results.json` comes last, so that whoever waits for it finds the rest in place."""
    results = run.results
    files = {f"tables/{name}.csv": records_csv(results[name]) for name in TABLES if results[name]}
    files |= run.listings
    for selected in run.selected.values():
        files |= selected.files(results["backend"], refit)
    files["report.html"] = html_report(results).encode()
    files["results.json"] = json_bytes(results)
    return files


def json_bytes(document: dict[str, Any]) -> bytes:
    """JSON with one record to a line, which reads and diffs well and is quick to write."""

    def compact(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def laid_out(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(map(compact, value)) + "\n  ]"
        return compact(value)

    fields = ",\n".join(f"  {compact(key)}: {laid_out(value)}" for key, value in document.items())
    return f"{{\n{fields}\n}}\n".encode()
