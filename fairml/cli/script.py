"""The command line of a generated script, and saving from a notebook."""

import shlex
from pathlib import Path
from typing import Any

import click

from fairml import runtime
from fairml.cli.artifacts import run_files
from fairml.cli.faults import reporting_faults
from fairml.cli.options import default_output, run_options
from fairml.cli.output import output_folder
from fairml.cli.terminal import finish_run, showing_progress


def main(project: runtime.Project, file: str) -> None:
    """Run the project that the script at `file` declares, as its command line asks."""
    script = Path(file).resolve()

    @click.command(help="Run this script's studies, and write the results and the report.")
    @run_options
    def command(output: Path | None, overwrite: bool, **effort: Any) -> None:
        output = output or default_output(script)
        with reporting_faults():
            with (
                output_folder(output, overwrite) as folder,
                showing_progress(**effort) as options,
            ):
                run = runtime.run(project, options, script.read_text(encoding="utf-8"))
                refit = shlex.join(["python", str(script), "-o", str(output.resolve())])
                folder.publish(run_files(run, refit))
            finish_run(run.results, output)

    command()


def save(run: runtime.Run, folder: str | Path, overwrite: bool = False) -> Path:
    """Write a run's results, report and selected variants. Returns the report's path."""
    with output_folder(Path(folder), overwrite) as output:
        output.publish(run_files(run, refit="the notebook that saved it"))
    return Path(folder, "report.html")
