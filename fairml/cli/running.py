"""From a model to a finished run: generate the script, and run that very script."""

import linecache
import shlex
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fairml.cli.output import output_folder
from fairml.cli.terminal import warn
from fairml.errors import FairMLError
from fairml.generators import backends, generate, support
from fairml.plan import Plan, plan_file
from fairml.reading.files import DATA_SUFFIXES
from fairml.results import Results

if TYPE_CHECKING:
    from fairml.runtime import Options, Run


@dataclass(frozen=True)
class Script:
    plan: Plan
    backend: str
    path: Path
    text: str

    def run(self, options: "Options") -> "Run":
        """Run it from memory, since it reaches its folder only together with its results."""
        from fairml import runtime

        file = str(self.path.resolve())
        linecache.cache[file] = (len(self.text), None, self.text.splitlines(keepends=True), file)
        namespace: dict[str, Any] = {"__name__": "generated_script", "__file__": file}
        try:
            exec(compile(self.text, file, "exec"), namespace)
        except Exception as error:
            if library := _failed_import(error):
                raise FairMLError(
                    f"{library} is installed but cannot be imported ({error}). That usually means "
                    "that it does not support the installed version of another library, such as "
                    "NumPy. Install versions that go together, or uninstall it."
                ) from error
            raise
        run = runtime.run(namespace["PROJECT"], options, self.text)
        run.results["provenance"]["model"]["text"] = self.plan.text
        return run


def _failed_import(error: Exception) -> str | None:
    """The library in whose own import the error arose."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    modules = [frame.f_globals for frame in frames if frame.f_code.co_name == "<module>"]
    package = modules[-1]["__name__"].partition(".")[0] if modules else None
    return None if package in ("fairml", "generated_script") else package


def checked_plan(model: Path) -> Plan:
    if model.suffix.lower() in DATA_SUFFIXES:
        raise FairMLError(
            f"{model} is data, and this command takes a model. "
            f"Write one with: {shlex.join(['fairml', 'init', str(model)])}"
        )
    plan = plan_file(model)
    generate.require_a_study(plan)
    if plan.warnings:
        from fairml.language.rendering import render_all

        click.echo(render_all(plan.warnings), err=True)
    return plan


def scripts_for(plan: Plan, places: Sequence[tuple[backends.Backend, Path]]) -> list[Script]:
    """A script for each backend in its folder, after every check that needs no work done."""
    support.require_a_mitigation([backend for backend, _ in places], plan)
    missing = [s for backend, _ in places for s in support.missing_extras(backend, plan)]
    if missing:
        raise FairMLError("\n".join(dict.fromkeys(missing)))
    for backend, _ in places:
        warn(generate.unsupported_warnings(plan, backend))
    return [
        Script(plan, backend.name, *generate.generate_script(plan, backend, folder))
        for backend, folder in places
    ]


def refit_command(command: str, plan: Plan, output: Path, *options: str) -> str:
    model = str(plan.path.resolve())
    return shlex.join(["fairml", command, model, *options, "-o", str(output.resolve())])


def script_for(model: Path, backend: str | None, output: Path) -> Script:
    plan = checked_plan(model)
    chosen = backends.backend_named(backend) if backend else support.default_backend(plan)
    return scripts_for(plan, [(chosen, output)])[0]


def run_script(script: Script, options: "Options", overwrite: bool = False) -> Results:
    from fairml.cli.artifacts import run_files

    output = script.path.parent
    own = {script.path.name: script.text.encode()}
    with output_folder(output, overwrite) as folder:
        folder.check(own)
        run = script.run(options)
        refit = refit_command("run", script.plan, output, "--backend", script.backend)
        folder.publish(own | run_files(run, refit))
    return run.results
