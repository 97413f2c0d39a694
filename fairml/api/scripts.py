"""The one way from a model to its results: generate the script, and run that very script."""

import linecache
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairml.api.planning import Given, ModelSource, checked
from fairml.api.progress import showing_progress
from fairml.errors import FairMLError
from fairml.fits.options import Options
from fairml.generators import backends, generate, support
from fairml.language.rendering import render_all
from fairml.plan import Plan, plan_of

if TYPE_CHECKING:
    from fairml.api.runs import Run
    from fairml.engine.project import Project
    from fairml.fits.workers import Workers

# It is given each warning, laid out as the command prints it.
Warn = Callable[[str], None]


@dataclass(frozen=True)
class Script:
    plan: Plan
    backend: str
    path: Path
    text: str
    given: Given

    def run(self, options: Options) -> "Run":
        from fairml.fits.workers import workers

        with showing_progress(options) as shown, workers(shown) as pool:
            return self.run_with(shown, pool)

    def run_with(self, options: Options, workers: "Workers") -> "Run":
        from fairml.api.head_start import start_workers

        start_workers(self.plan, self.text, workers)

        from fairml.api.runs import Run
        from fairml.engine.project_run import ProjectRun

        tables = {name: self.given.data[key] for name, key in self.plan.tables.items()}
        declared = {model.name for dataset in self.plan.datasets for model in dataset.models}
        models = {name: model for name, model in self.given.models.items() if name in declared}
        project = self._project().using(tables, models)
        output = ProjectRun(project, options, self.text).finish(workers)
        output.results["provenance"]["model"]["text"] = self.plan.text
        return Run(output, {self.path.name: self.text.encode()})

    def _project(self) -> "Project":
        """It runs from memory, since it reaches its folder only together with its results."""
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
        return namespace["PROJECT"]


def script_for(
    model: ModelSource,
    backend: str | None,
    folder: Path | None,
    given: Given | None = None,
    warn: Warn = lambda text: None,
) -> Script:
    """The script for one backend, as it will stand in `folder`. None suits any folder."""
    given = given or Given()
    plan = _plan(model, given, warn)
    chosen = backends.backend_named(backend) if backend else support.default_backend(plan)
    return _scripts(plan, [(chosen, folder)], given, warn)[0]


def scripts_for_all(
    model: ModelSource, folder: Path | None, given: Given, warn: Warn
) -> list[Script]:
    """A script for each backend, each in a subfolder of its name."""
    places = [(each, folder and folder / name) for name, each in backends.all_backends().items()]
    return _scripts(_plan(model, given, warn), places, given, warn)


def _plan(model: ModelSource, given: Given, warn: Warn) -> Plan:
    plan = plan_of(checked(model, given))
    generate.require_a_study(plan)
    if plan.warnings:
        warn(render_all(plan.warnings))
    return plan


def _scripts(
    plan: Plan, places: Sequence[tuple[backends.Backend, Path | None]], given: Given, warn: Warn
) -> list[Script]:
    """Every check that needs no work done comes first."""
    support.require_a_mitigation([backend for backend, _ in places], plan)
    missing = [s for backend, _ in places for s in support.missing_extras(backend, plan)]
    if missing:
        raise FairMLError("\n".join(dict.fromkeys(missing)))
    for backend, _ in places:
        for sentence in generate.unsupported_warnings(plan, backend):
            warn(f"warning: {sentence}")
    # A script in the root folder names its data by absolute paths.
    root = Path(Path.cwd().anchor)
    return [
        Script(plan, backend.name, *generate.generate_script(plan, backend, folder or root), given)
        for backend, folder in places
    ]


def _failed_import(error: Exception) -> str | None:
    """The library in whose own import the error arose."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    modules = [frame.f_globals for frame in frames if frame.f_code.co_name == "<module>"]
    package = modules[-1]["__name__"].partition(".")[0] if modules else None
    return None if package in ("fairml", "generated_script") else package
