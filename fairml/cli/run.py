"""`fairml run`."""

from pathlib import Path
from typing import Any

import click

from fairml.cli.options import MODEL, default_output, options_of, refit_command, run_options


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
    model: Path,
    backend: str | None,
    data: dict[str, Path],
    output: Path | None,
    overwrite: bool,
    **effort: Any,
) -> None:
    """Run a model on one backend, and write the results and the report."""
    from fairml.api.folder import output_folder
    from fairml.api.planning import Given
    from fairml.api.scripts import script_for
    from fairml.cli.terminal import caution, finish_run

    output = output or default_output(model)
    script = script_for(model, backend, output, Given(data), caution)
    again = ["fairml", "run", str(model.resolve()), "--backend", script.backend]
    with output_folder(output, overwrite) as folder:
        folder.check({script.path.name: script.text.encode()})
        run = script.run(options_of(**effort))
        files = run.files(refit_command(again, data, output))
        folder.publish(files)
    finish_run(run, output, files)
