"""The command line of a generated script."""

from pathlib import Path
from typing import Any

import click

from fairml.api.folder import output_folder
from fairml.api.runs import Run, run
from fairml.cli.faults import reporting_faults
from fairml.cli.options import default_output, options_of, refit_command, run_options
from fairml.cli.terminal import finish_run
from fairml.engine.project import Project
from fairml.process.collector import collect_seldom

# The documented way to save the result of `fm.run`, besides its method.
save = Run.save


def main(project: Project, file: str) -> None:
    """Run the project that the script at `file` declares, as its command line asks."""
    script = Path(file).resolve()
    collect_seldom()

    @click.command(help="Run this script's studies, and write the results and the report.")
    @run_options
    def command(data: dict[str, Path], output: Path | None, overwrite: bool, **effort: Any) -> None:
        output = output or default_output(script)
        with reporting_faults():
            with output_folder(output, overwrite) as folder:
                text = script.read_text(encoding="utf-8")
                finished = run(project.using(data), options_of(**effort), text)
                files = finished.files(refit_command(["python", str(script)], data, output))
                folder.publish(files)
            finish_run(finished, output, files)

    command()
