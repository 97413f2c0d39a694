"""The files of a finished run, by their paths in its output folder."""

from fairml.engine.project import Run
from fairml.engine.spreadsheets import records_csv
from fairml.report import html_report
from fairml.results import TABLES, json_bytes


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
