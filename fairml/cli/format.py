"""`fairml format`."""

import sys
from pathlib import Path

import click

from fairml.cli.faults import FAULT, NOT_MET
from fairml.errors import FairMLError
from fairml.files import write_all
from fairml.language.discovery import models_under
from fairml.language.formatter import format_document
from fairml.language.imports import read_document
from fairml.language.limits import MODEL_CHARACTERS
from fairml.language.rendering import printable
from fairml.language.spans import Document


@click.command()
@click.argument("models", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--check", is_flag=True, help="Change nothing; exit with 1 if a file would change.")
def command(models: tuple[Path, ...], check: bool) -> None:
    """Lay out models, or those in folders, in the standard style."""
    changed, failed = False, False
    for path in (file for model in models for file in _files(model)):
        try:
            document = _with_own_line_ends(path)
            text = format_document(document)
        except FairMLError as error:
            click.echo(str(error) if error.rendered else f"error: {error}", err=True)
            failed = True
            continue
        if text != document.text:
            if not check:
                # Resolved, so that a symbolic link stays one.
                write_all({path.resolve(): text})
            click.echo(f"{'Would format' if check else 'Formatted'} {printable(str(path))}")
            changed = True
    sys.exit(FAULT if failed else NOT_MET if check and changed else 0)


def _files(model: Path) -> list[Path]:
    return list(models_under(model)) if model.is_dir() else [model]


def _with_own_line_ends(path: Path) -> Document:
    text = read_document(path).text
    with path.open("rb") as file:
        is_windows = file.readline(MODEL_CHARACTERS).endswith(b"\r\n")
    return Document(path, text.replace("\n", "\r\n") if is_windows else text)
