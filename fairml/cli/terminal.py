"""What the command shows when a run is done."""

import shlex
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from fairml.cli.faults import FAULT, MET, NOT_MET
from fairml.files import safe_name

if TYPE_CHECKING:
    from fairml.api.runs import Finished, Run


def caution(text: str) -> None:
    click.echo(text, err=True)


def warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        caution(f"warning: {sentence}")


def finish_run(run: "Run", folder: Path, files: Collection[str]) -> NoReturn:
    from rich.console import Console

    from fairml.report import print_results

    print_results(run.results, Console())
    finish(run, folder, files)


def finish(finished: "Finished", folder: Path, files: Collection[str]) -> NoReturn:
    """Name the report and the next step, and end with the status that the run earned."""
    click.echo(f"\nReport: {folder / 'report.html'}")
    for page in files:
        if page.endswith(".html") and "/" not in page and page != "report.html":
            click.echo(f"Also written: {folder / page}")
    saved = sorted(map(safe_name, finished.chosen()))
    if saved and finished.passed is not False:
        which = f" --study {'|'.join(saved)}" * (len(saved) > 1)
        click.echo(f"To decide on new rows: fairml predict {shlex.quote(str(folder))} DATA{which}")
    sys.exit(FAULT if finished.failures else NOT_MET if finished.passed is False else MET)
