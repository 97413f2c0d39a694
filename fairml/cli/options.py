"""The options that `fairml run`, `fairml compare` and a generated script share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

MODEL = click.argument("model", type=click.Path(dir_okay=False, path_type=Path))
RUN_OPTIONS = (
    click.option(
        "-o",
        "--output",
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder for the results.  [default: NAME_results]",
    ),
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(min=1),
        help="Worker processes.  [default: every core, for work that repays it]",
    ),
    click.option("--no-cache", is_flag=True, help="Neither use nor keep cached fits."),
    click.option("--scheduler", metavar="ADDRESS", help="Send the work to this Dask scheduler."),
    click.option("--overwrite", is_flag=True, help="Replace files in the folder that were edited."),
)


def run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(RUN_OPTIONS):
        command = option(command)
    return command


def default_output(source: Path) -> Path:
    return Path(f"{source.stem}_results")
