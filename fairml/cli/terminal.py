"""What a run shows while it works and when it is done."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from fairml.cli.faults import FAULT, MET, NOT_MET
from fairml.results import Results

if TYPE_CHECKING:
    from fairml.fits.options import Options


@contextmanager
def showing_progress(
    jobs: int | None, no_cache: bool, scheduler: str | None
) -> Iterator["Options"]:
    """The options of a run, with a progress bar where there is a terminal to draw it on."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    from fairml.fits.options import Options

    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Reading", total=None)

        def progress(study: str, done: int, total: int) -> None:
            bar.update(task, description=f"Fitting {study}", completed=done, total=total)

        yield Options(jobs, not no_cache, scheduler, progress)


def warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        click.echo(f"warning: {sentence}", err=True)


def finish_run(results: Results, folder: Path) -> NoReturn:
    from rich.console import Console

    from fairml.report import print_results

    print_results(results, Console())
    finish([results], results["passed"], folder)


def finish(runs: Iterable[Results], passed: bool | None, folder: Path) -> NoReturn:
    """Name the report and the next step, and end with the status that the runs earned."""
    from fairml.saving.saved import FOLDER, MANIFEST

    click.echo(f"\nReport: {folder / 'report.html'}")
    saved = sorted(path.parent.name for path in folder.glob(f"{FOLDER}/*/{MANIFEST}"))
    if saved and passed is not False:
        which = f" --study {'|'.join(saved)}" * (len(saved) > 1)
        click.echo(f"To decide on new rows: fairml predict {shlex.quote(str(folder))} DATA{which}")
    failed = any(
        any(variant["status"] == "failed" for variant in results["variants"])
        or any(study.get("failures") for study in results["studies"])
        for results in runs
    )
    sys.exit(FAULT if failed else NOT_MET if passed is False else MET)
