"""`fairml compare`."""

from pathlib import Path
from typing import Any

import click

from fairml.cli.options import MODEL, default_output, options_of, refit_command, run_options


@click.command("compare")
@MODEL
@run_options
def command(
    model: Path, data: dict[str, Path], output: Path | None, overwrite: bool, **effort: Any
) -> None:
    """Run a model on every backend, compare them, and select across them."""
    from fairml.api.folder import output_folder
    from fairml.api.planning import Given
    from fairml.api.scripts import scripts_for_all
    from fairml.cli.terminal import caution, finish

    output = output or default_output(model)
    scripts = scripts_for_all(model, output, Given(data), caution)

    from rich.console import Console

    from fairml.api.comparing import compare_scripts
    from fairml.report import print_comparison

    refit = refit_command(["fairml", "compare", str(model.resolve())], data, output)
    with output_folder(output, overwrite) as folder:
        folder.check({f"{each.backend}/{each.path.name}": each.text.encode() for each in scripts})
        compared = compare_scripts(scripts, options_of(**effort))
        files = compared.files(refit)
        folder.publish(files)
    print_comparison(compared.comparison, Console())
    finish(compared, output, files)
