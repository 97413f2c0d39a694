"""`fairml init`."""

import io
import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fairml import example
from fairml.cli.layout import LAYOUT, advising_options, layout_options
from fairml.errors import FairMLError
from fairml.files import write_all
from fairml.reading import file_name, is_url
from fairml.spec import Source

if TYPE_CHECKING:
    from fairml.starter.profile import Profile

_MOST_SHOWN = 60


@click.command("init")
@click.argument("data", required=False)
@click.option(
    "--example", "demo", is_flag=True, help="Write the demo into the folder DATA, or here."
)
@click.option("--label", metavar="COLUMN", help="The outcome.")
@click.option(
    "--favorable",
    "--favourable",
    metavar="TEST",
    help='Its favourable values, a comparison such as ">= 10", multiclass or continuous.',
)
@click.option(
    "--protected",
    metavar="COLUMN",
    multiple=True,
    help='With its privileged side, if any: sex=male, "age>=25", region. Repeat for more.',
)
@click.option("--harm", metavar="HARM", help="selection (default), opportunity or errors.")
@click.option(
    "--stages",
    metavar="LIST",
    help="What may change: any of data, training and decisions; or none, for an audit. "
    "The default is data,training.",
)
@click.option(
    "--prediction",
    metavar="TEST",
    help='Decisions to audit: hired=yes, "score>=0.5", "score=top 10%"; or just the column, for a '
    "multiclass or continuous label.",
)
@click.option(
    "--frequency", metavar="COLUMN", help="How many people each line stands for, or none."
)
@click.option(
    "--out-of",
    metavar="COLUMN",
    help="Where the label counts the favoured: all the people, or a sum such as hired+rejected.",
)
@click.option("--controls", metavar="LIST", help="Legitimate reasons for a gap, to allow for.")
@click.option("--over", metavar="COLUMN", help="The date or period to follow an audit's gap by.")
@click.option("--text", metavar="LIST", help="Columns of free text to learn from, or none.")
@click.option("--unit", metavar="COLUMN", help="Whose each row is, where people have several.")
@click.option("--drop", metavar="LIST", help="Columns not to learn from.")
@click.option("--keep", metavar="LIST", help="Columns to learn from, however well they predict.")
@click.option("--columns", metavar="LIST", help="Names for a file without a header.")
@click.option("--missing", metavar="TEXT", multiple=True, help="A marker of missing values.")
@layout_options
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="The model to write. The default is named after DATA, in this folder.",
)
@click.option("--overwrite", is_flag=True, help="Replace files that exist.")
def command(
    data: str | None, demo: bool, output: Path | None, overwrite: bool, **options: Any
) -> None:
    """Write a first model for the file DATA.

    It asks about whatever the options leave open.
    """
    if demo:
        model = _write_example(Path(data or output or "."), overwrite)
    elif data is None:
        raise click.UsageError("Name a data file, or use --example.")
    else:
        model = output or Path(_stem(data) + ".fairml")
        if model.is_dir():
            model /= _stem(data) + ".fairml"
        if model.suffix != ".fairml":
            raise FairMLError(f"The name of the model must end in .fairml, unlike {model}.")
        if model.exists() and not overwrite:
            raise FairMLError(f"{model} exists. Use -o for another name, or --overwrite.")
        with advising_options():
            _write_starter(data, model, options)
    click.echo(f"Wrote {model}. Next: fairml run {shlex.quote(str(model))}")


def _stem(data: str) -> str:
    name = file_name(data) if is_url(data) else Path(data).name
    return name.partition(".")[0].strip("*?_- ") or "model"


def _write_example(folder: Path, overwrite: bool) -> Path:
    from fairml.example.loans import write

    table = io.BytesIO()
    write(table, example.SAMPLE_ROWS)
    files = {
        folder / example.DATA_NAME: table.getvalue(),
        folder / example.MODEL_NAME: example.model_text().encode(),
    }
    for path, content in files.items():
        if path.exists() and not overwrite and path.read_bytes() != content:
            raise FairMLError(f"{path} exists and differs. Use another folder, or --overwrite.")
    write_all(files)
    return folder / example.MODEL_NAME


def _write_starter(data: str, model: Path, options: dict[str, Any]) -> None:
    from fairml.language.rendering import printable
    from fairml.names import listed
    from fairml.plan import plan_text
    from fairml.reading.delimited import EncodingError
    from fairml.starter.asking import Asker, ask_encoding
    from fairml.starter.draft import draft
    from fairml.starter.profile import Profile
    from fairml.starter.questions import Given, Interview
    from fairml.starter.writing import model_text

    source = Source(data, **{name: options.pop(name) for name in LAYOUT})
    names = [name.strip() for name in (options.pop("columns") or "").split(",") if name.strip()]
    missing = options.pop("missing")
    try:
        profile = Profile.of(source, names, missing)
    except EncodingError as error:
        if source.encoding:
            raise
        source = replace(source, encoding=ask_encoding(error))
        profile = Profile.of(source, names, missing)
    interview = Interview(profile, Asker(sys.stdin.isatty(), lambda: _show(profile)))
    answers = interview.answers(Given(**options))
    drafted = draft(source, missing, profile, answers, interview.known_beforehand)
    text = model_text(drafted, _location(data, model), model.name)
    plan_text(text, model.resolve())
    write_all({model: text})
    if profile.given_names and not names:
        click.echo(f"{data} has no header, so its columns are called column_1 and so on.")
    for remark in drafted.remarks:
        click.echo(printable(remark))
    for reason, dropped in drafted.drops.items():
        click.echo(printable(f"Dropped {listed(dropped)}. {reason}"))


def _location(data: str, model: Path) -> str:
    """The data as seen from the model, unless it was given in full."""
    if is_url(data) or Path(data).expanduser().is_absolute():
        return data.replace("\\", "/")
    return Path(os.path.relpath(Path.cwd().resolve() / data, model.resolve().parent)).as_posix()


def _show(profile: "Profile") -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from fairml.language.rendering import printable

    table = Table("Column", "Holds", "Missing", "Values", box=None, pad_edge=False)
    for column in profile.columns[:_MOST_SHOWN]:
        cells = (
            column.name,
            column.kind.replace("prose", "text"),
            f"{column.missing or ''}",
            column.summary,
        )
        table.add_row(*(Text(printable(cell)) for cell in cells))
    if (more := len(profile.columns) - _MOST_SHOWN) > 0:
        table.add_row(f"and {more:,} more")
    click.echo(printable(f"{profile.path}: {profile.rows:,} rows looked at"))
    Console().print(table)
