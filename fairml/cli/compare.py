"""`fairml compare`."""

from pathlib import Path
from typing import Any

import click

from fairml.cli.options import MODEL, default_output, run_options


@click.command("compare")
@MODEL
@run_options
def command(model: Path, output: Path | None, overwrite: bool, **effort: Any) -> None:
    """Run a model on every backend, compare them, and select across them."""
    from fairml.cli.running import checked_plan, scripts_for
    from fairml.cli.terminal import finish, showing_progress
    from fairml.generators.backends import all_backends

    output = output or default_output(model)
    places = [(backend, output / name) for name, backend in all_backends().items()]
    scripts = scripts_for(checked_plan(model), places)

    from rich.console import Console

    from fairml.cli.comparing import compare_scripts
    from fairml.report import print_comparison

    with showing_progress(**effort) as options:
        results, comparison = compare_scripts(scripts, output, options, overwrite)
    print_comparison(comparison, Console())
    finish(results.values(), comparison.passed, output)
