"""`fairml run`."""

from pathlib import Path
from typing import Any

import click

from fairml.cli.options import MODEL, default_output, run_options


@click.command("run")
@MODEL
@click.option(
    "-b",
    "--backend",
    metavar="NAME",
    help="aif360 or fairlearn.  [default: the first that has every method]",
)
@run_options
def command(
    model: Path, backend: str | None, output: Path | None, overwrite: bool, **effort: Any
) -> None:
    """Run a model on one backend, and write the results and the report."""
    from fairml.cli.running import run_script, script_for
    from fairml.cli.terminal import finish_run, showing_progress

    output = output or default_output(model)
    script = script_for(model, backend, output)
    with showing_progress(**effort) as options:
        results = run_script(script, options, overwrite)
    finish_run(results, output)
