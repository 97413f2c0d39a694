"""`fairml check`."""

import json
from pathlib import Path
from typing import Any

import click

from fairml.cli.faults import FAULT
from fairml.generators.support import diagnostics_of
from fairml.language import Diagnostic, check_file
from fairml.language.rendering import printable, render_all

_COLOURS = {"error": "red", "warning": "yellow", "margin": "blue", "fix": "green"}


@click.command("check")
@click.argument("models", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="json gives one list of diagnostics, for other programs.",
)
def command(models: tuple[Path, ...], output_format: str) -> None:
    """Show every mistake in the MODELS.

    Reads only the first rows of their data, and runs and downloads nothing.
    """
    records: list[dict[str, Any]] = []
    for path in models:
        diagnostics = diagnostics_of(check_file(path))
        records += [diagnostic.as_record() for diagnostic in diagnostics]
        if output_format == "text":
            if diagnostics:
                click.echo(render_all(diagnostics, _paint) + "\n")
            click.echo(f"{printable(str(path))}: {_tally(diagnostics)}")
    if output_format == "json":
        click.echo(json.dumps(records, indent=2))
    if any(record["severity"] == "error" for record in records):
        raise click.exceptions.Exit(FAULT)


def _paint(text: str, role: str) -> str:
    return click.style(text, fg=_COLOURS.get(role), bold=True)


def _tally(diagnostics: list[Diagnostic]) -> str:
    severities = [diagnostic.severity for diagnostic in diagnostics]
    counts = [(severities.count(severity), severity) for severity in ("error", "warning")]
    return ", ".join(f"{n} {word}{'s' * (n > 1)}" for n, word in counts if n) or "no mistakes"
