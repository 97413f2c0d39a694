"""The options that `fairml run`, `fairml compare` and a generated script share."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from fairml.fits.options import Options


def _files_by_dataset(context: Any, option: Any, pairs: Sequence[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for pair in pairs:
        name, _, path = pair.partition("=")
        if not (name and path):
            raise click.BadParameter(f"{pair!r} must name a dataset and a file: loans=march.csv")
        if name in files:
            raise click.BadParameter(f"{name} is given twice. For several files, quote a glob.")
        files[name] = Path(path).expanduser()
    return files


MODEL = click.argument("model", type=click.Path(dir_okay=False, path_type=Path))
RUN_OPTIONS = (
    click.option(
        "--data",
        multiple=True,
        metavar="DATASET=FILE",
        callback=_files_by_dataset,
        help="Read this dataset from this file, in place of its sources.",
    ),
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
        help="Processes that fit at once.  [default: every core, for work that repays it]",
    ),
    click.option("--no-cache", is_flag=True, help="Neither use nor keep cached fits."),
    click.option("--scheduler", metavar="ADDRESS", help="Send the work to this Dask scheduler."),
    click.option("--overwrite", is_flag=True, help="Replace files in the folder that were edited."),
)


def run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(RUN_OPTIONS):
        command = option(command)
    return command


def options_of(jobs: int | None, no_cache: bool, scheduler: str | None) -> Options:
    return Options(jobs, not no_cache, scheduler)


def refit_command(command: Sequence[str], data: Mapping[str, Path], output: Path) -> str:
    """The command with the options that make the same folder again, from anywhere."""
    given = [
        word for name, path in data.items() for word in ("--data", f"{name}={path.absolute()}")
    ]
    return shlex.join([*command, *given, "-o", str(output.resolve())])


def default_output(source: Path) -> Path:
    return Path(f"{source.stem}_results")
